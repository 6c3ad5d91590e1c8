from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from foundation.ui.api import validated
from records.accounts.access import staff
from records.cases.access import get_case
from records.cases.blindness import require_ranking_visible
from retrieval.reviews import reviews
from retrieval.reviews.access import get_candidate, view_reviewed, view_short_list
from retrieval.reviews.reviews import Seen
from retrieval.reviews.serializers import (
    JointSearchSerializer,
    LeadSerializer,
    ReviewedCandidateSerializer,
    ReviewSerializer,
    ShortListEntrySerializer,
)
from retrieval.searches import joint
from retrieval.searches.serializers import SearchResultSerializer


def _as_it_stands(request: Request, search_id: int, rank: int) -> Response:
    seen = Seen(get_candidate(request, search_id, rank), staff(request))
    return Response(ReviewedCandidateSerializer(seen).data, status.HTTP_201_CREATED)


class CaseReviews(APIView):
    @extend_schema(responses=ReviewedCandidateSerializer(many=True))
    def get(self, request: Request, case_id: int) -> Response:
        """The candidates of a case that have a review, with their leads."""
        candidates = view_reviewed(get_case(request, case_id), staff(request))
        return Response(ReviewedCandidateSerializer(candidates, many=True).data)


class ShortList(APIView):
    @extend_schema(responses=ShortListEntrySerializer(many=True))
    def get(self, request: Request, case_id: int) -> Response:
        """The people whom the case's searches put forward, leads first."""
        entries = view_short_list(get_case(request, case_id), staff(request))
        return Response(ShortListEntrySerializer(entries, many=True).data)


class JointSearches(APIView):
    @extend_schema(request=JointSearchSerializer, responses={201: SearchResultSerializer})
    def post(self, request: Request, case_id: int) -> Response:
        """Rank the gallery by the evidence of two of the case's searches: a witness's and a clip's."""
        case, given = get_case(request, case_id), validated(JointSearchSerializer, request)
        require_ranking_visible(case, staff(request))
        for name in ("witness_search", "clip_search"):
            given[name] = get_object_or_404(case.searches, pk=given[name])
        search = joint.rank_together(**given, by=staff(request))
        return Response(SearchResultSerializer(search).data, status.HTTP_201_CREATED)


class Reviews(APIView):
    @extend_schema(operation_id="candidate_reviews_retrieve", responses=ReviewedCandidateSerializer)
    def get(self, request: Request, search_id: int, rank: int) -> Response:
        """How far a candidate's review is."""
        candidate = get_candidate(request, search_id, rank)
        reviews.record(staff(request), "candidate.viewed", candidate)
        return Response(ReviewedCandidateSerializer(Seen(candidate, staff(request))).data)

    @extend_schema(request=ReviewSerializer, responses={201: ReviewedCandidateSerializer})
    def post(self, request: Request, search_id: int, rank: int) -> Response:
        """Give your review. It cannot be changed."""
        candidate = get_candidate(request, search_id, rank)
        given = validated(ReviewSerializer, request)
        reviews.review(candidate, **given, by=staff(request))
        return _as_it_stands(request, search_id, rank)


class Leads(APIView):
    @extend_schema(request=LeadSerializer, responses={201: ReviewedCandidateSerializer})
    def post(self, request: Request, search_id: int, rank: int) -> Response:
        """Record independent evidence for a candidate whom both reviewers would follow up."""
        candidate = get_candidate(request, search_id, rank)
        given = validated(LeadSerializer, request)
        reviews.record_lead(candidate, **given, by=staff(request))
        return _as_it_stands(request, search_id, rank)
