from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import generics, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from foundation.ui.api import validated
from labelling.training import snapshots
from records.accounts.access import staff
from records.accounts.models import Role
from records.gallery.access import get_gallery
from records.gallery.models import Gallery, Subject
from records.gallery.vectors import batches
from retrieval.searches import noise, searches, serializers
from retrieval.searches.access import SEARCHERS, candidates_of, get_search, shown_candidates, visible_searches
from retrieval.searches.explanation import Explanation, phrases_of
from retrieval.searches.models import Search
from retrieval.searches.probes import ANSWERS
from retrieval.searches.replay import replay
from semface_core.attributes import KEYS
from semface_core.errors import RefusedInputError
from semface_core.search.evidence import Reason
from semface_core.search.testimony import Screen, Testimony, descriptor
from semface_core.words.reading import read


class SearchList(generics.ListAPIView):
    """The searches that you may see, newest first, without their rankings."""

    serializer_class = serializers.ListedSearchSerializer

    def get_queryset(self) -> QuerySet[Search]:
        return visible_searches(self.request).defer("probe", "parameters")


class NewSearch(APIView):
    @extend_schema(
        request=serializers.NewSearchSerializer, responses={201: serializers.SearchResultSerializer}
    )
    def post(self, request: Request, gallery_id: int) -> Response:
        """Rank a research gallery by answers gathered elsewhere. Casework is ranked from its interviews."""
        gallery = searches.require_research(get_gallery(request, gallery_id, *SEARCHERS))
        given = validated(serializers.NewSearchSerializer, request)
        witnesses = [_testimony(*each) for each in enumerate(given["witnesses"], start=1)]
        _require_references(gallery, {face for witness in witnesses for face in witness.reference_ids})
        origin = searches.Origin(
            gallery, staff(request), "api", _("Answers sent to the API"), where=given["where"]
        )
        search = searches.search_by_testimony(origin, witnesses, given["method"])
        return Response(serializers.SearchResultSerializer(search).data, status.HTTP_201_CREATED)


def _testimony(number: int, witness: dict[str, Any]) -> Testimony:
    """A later answer to the same question corrects the earlier one, as in an interview."""
    standing = {(each["attribute"], each["reference"]): each["answer"] for each in witness["answers"]}
    label = witness["name"] or _("Witness %(number)s") % {"number": number}
    return Testimony(
        label,
        statement=read(witness["statement"]) if witness["statement"] else None,
        descriptors={key: descriptor(key, answer) for key, answer in witness["descriptors"].items()},
        screens=[Screen(tuple(each["shown"]), tuple(each["picked"])) for each in witness["screens"]],
        comparisons=[(key, face, ANSWERS[answer]) for (key, face), answer in standing.items()],
    )


def _require_references(gallery: Gallery, subject_ids: set[int]) -> None:
    references = gallery.subjects.in_use().filter(role=Subject.Role.REFERENCE)
    for batch in batches(sorted(subject_ids)):
        if unknown := set(batch).difference(references.filter(pk__in=batch).values_list("pk", flat=True)):
            raise RefusedInputError(
                _("Subject %(id)s is not a reference face of this gallery.") % {"id": min(unknown)}
            )


class SearchDetail(APIView):
    @extend_schema(responses=serializers.SearchResultSerializer)
    def get(self, request: Request, search_id: int) -> Response:
        """A search and its ranking. A gap in the ranks is a candidate who has been erased."""
        return Response(
            serializers.SearchResultSerializer(get_search(request, search_id, "search.viewed")).data
        )


class CandidateDetail(APIView):
    @extend_schema(responses=serializers.CandidateFitSerializer)
    def get(self, request: Request, search_id: int, rank: int) -> Response:
        """How one candidate fits the description, and where its witnesses disagree."""
        search = get_search(request, search_id, "search.viewed", rank=rank)
        found = get_object_or_404(candidates_of(search), rank=rank, subject__is_restricted=False)
        fit: dict[str, Any] = {"lead": shown_candidates(search, [found])[0]}
        fit |= {
            part: []
            for part in ("attributes", "reasons", "phrases", "agreement_of_witnesses", "disagreements")
        }
        if explanation := Explanation.of(search):
            mean, sd = explanation.description.mean[0], explanation.description.sd[0]
            terms = dict(zip(explanation.reasons, explanation.terms([found.subject_id])[0], strict=True))
            fit |= {
                "reasons": [asdict(reason) | {"agreement": term} for reason, term in terms.items()],
                "phrases": phrases_of(search),
                "agreement_of_witnesses": explanation.agreement_of_witnesses,
                "disagreements": explanation.disputes,
                "attributes": [
                    {"attribute": KEYS[at], "described": mean[at], "described_sd": sd[at]}
                    | {"agreement": terms[Reason("attribute", KEYS[at])]}
                    for at in explanation.columns
                ],
            }
        return Response(serializers.CandidateFitSerializer(fit).data)


class ReplaySearch(APIView):
    @extend_schema(request=None, responses=serializers.ReplayResultSerializer)
    def post(self, request: Request, search_id: int) -> Response:
        """Compute the search again from what it pinned. The stored result does not change."""
        result = replay(get_search(request, search_id, "search.replayed"))
        return Response(serializers.ReplayResultSerializer(result).data)


class NoiseLevels(APIView):
    @extend_schema(responses=serializers.NoiseLevelsSerializer)
    def get(self, request: Request, gallery_id: int) -> Response:
        """The answer and memory noise that the gallery's searches assume."""
        gallery = get_gallery(request, gallery_id, Role.ADMINISTRATOR)
        levels, setting = noise.noise_in_force(snapshots.published(gallery).run), noise.adopted(gallery.pk)
        in_force = {
            "answer": dict(zip(KEYS, levels.answer, strict=True)),
            "memory": dict(zip(KEYS, levels.memory, strict=True)),
            "basis": setting.basis if setting else "",
        }
        return Response(serializers.NoiseLevelsSerializer(in_force).data)

    @extend_schema(request=serializers.NoiseLevelsSerializer, responses=serializers.NoiseLevelsSerializer)
    def put(self, request: Request, gallery_id: int) -> Response:
        """Adopt levels for later searches. Attributes that are left out return to their defaults."""
        gallery = get_gallery(request, gallery_id, Role.ADMINISTRATOR)
        given = validated(serializers.NoiseLevelsSerializer, request)
        setting = noise.adopt_noise(gallery, by=staff(request), **given)
        return Response(serializers.NoiseLevelsSerializer(setting).data)
