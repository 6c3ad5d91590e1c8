"""The API for staff."""

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from foundation.ui.api import validated
from labelling.training.models import Method
from records.accounts.access import staff
from records.accounts.models import User
from records.cases.fields import CaseRelation
from records.gallery.access import get_gallery
from records.gallery.filter_forms import WhereField
from retrieval.interviews import planning, ranking
from retrieval.interviews.access import INTERVIEWERS, get_interview, visible_interviews
from retrieval.interviews.models import TEXT_LENGTH, Interview, Witness, not_in_future
from retrieval.interviews.statements import search_with_statement
from retrieval.interviews.transcript import InterviewSerializer, TranscriptSerializer, transcript


class WitnessOfCaseSerializer(serializers.Serializer):
    gallery = serializers.IntegerField()
    case = CaseRelation()
    witness = serializers.SlugRelatedField(
        "pseudonym",
        queryset=Witness.objects.all(),
        default=None,
        help_text="Only for a witness who is already on record.",
    )
    repeat_reason = serializers.CharField(max_length=TEXT_LENGTH, allow_blank=True, default="")


class PlanInterviewSerializer(WitnessOfCaseSerializer):
    form = serializers.ChoiceField(Interview.LIVE_FORMS, default=Interview.Form.SHORT)
    interviewer = serializers.SlugRelatedField(
        "username", queryset=User.objects.filter(is_active=True), default=None, help_text="You, if left out."
    )


class WrittenStatementSerializer(WitnessOfCaseSerializer):
    words = serializers.CharField(max_length=TEXT_LENGTH)
    source = serializers.CharField(max_length=200)  # type: ignore[assignment]
    given_on = serializers.DateField(validators=[not_in_future])
    seen_on = serializers.DateField(default=None, allow_null=True)


class EnteredStatementSerializer(serializers.Serializer):
    interview = serializers.IntegerField(help_text="The statement is kept as a sealed interview.")
    search = serializers.IntegerField(
        allow_null=True, help_text="Null if you still have a witness to interview in the case."
    )


class WitnessLinkSerializer(serializers.Serializer):
    key = serializers.CharField(help_text="For the routes under /api/witness/. It is shown only this once.")
    url = serializers.URLField()
    expires_at = serializers.DateTimeField()


class AbandonSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=TEXT_LENGTH)


class RankInterviewSerializer(serializers.Serializer):
    method = serializers.ChoiceField(Method.choices, default=Method.BAYES)
    together_with = serializers.ListField(
        child=serializers.IntegerField(),
        max_length=ranking.MOST_COMPANIONS,
        default=list,
        help_text="The interviews of other witnesses who saw the same person.",
    )
    reason = serializers.CharField(max_length=TEXT_LENGTH, allow_blank=True, default="")
    where = WhereField()


class InterviewSearchSerializer(serializers.Serializer):
    search = serializers.IntegerField(help_text="Read its candidates from /api/searches/.")


class InterviewList(generics.ListAPIView):
    """Interviews on research galleries and in your cases, newest first."""

    serializer_class = InterviewSerializer

    def get_queryset(self) -> QuerySet[Interview]:
        return visible_interviews(staff(self.request, *INTERVIEWERS)).order_by("-pk")

    @extend_schema(request=PlanInterviewSerializer, responses={201: InterviewSerializer})
    def post(self, request: Request) -> Response:
        """Set up an interview."""
        user = staff(request, *INTERVIEWERS)
        plan = validated(PlanInterviewSerializer, request)
        plan["gallery"] = get_gallery(request, plan["gallery"])
        interview = planning.plan_interview(**plan, by=user)
        return Response(InterviewSerializer(interview).data, status.HTTP_201_CREATED)


class EnterStatement(APIView):
    @extend_schema(request=WrittenStatementSerializer, responses={201: EnteredStatementSerializer})
    def post(self, request: Request) -> Response:
        """Enter a witness's written statement, and search with it."""
        user = staff(request, *INTERVIEWERS)
        given = validated(WrittenStatementSerializer, request)
        given["gallery"] = get_gallery(request, given["gallery"])
        statement, search = search_with_statement(**given, by=user)
        return Response({"interview": statement.pk, "search": search and search.pk}, status.HTTP_201_CREATED)


class InterviewDetail(APIView):
    @extend_schema(responses=TranscriptSerializer)
    def get(self, request: Request, interview_id: int) -> Response:
        """The whole record: the description, every face shown, and every answer and correction."""
        interview = get_interview(request, interview_id)
        if interview.witness.is_restricted:
            raise PermissionDenied(_("This witness's data is restricted."))
        planning.record(interview, "viewed", staff(request))
        return Response(transcript(interview))


class WitnessLink(APIView):
    @extend_schema(request=None, responses=WitnessLinkSerializer)
    def post(self, request: Request, interview_id: int) -> Response:
        """Make a link to the witness's screen. Any earlier one stops working."""
        interview = get_interview(request, interview_id)
        key = planning.hand_over(interview, by=staff(request))
        url = request.build_absolute_uri(reverse("interviews:witness", args=[key]))
        return Response(
            WitnessLinkSerializer({"key": key, "url": url, "expires_at": interview.link_expires_at}).data
        )


class AbandonInterview(APIView):
    @extend_schema(request=AbandonSerializer, responses=InterviewSerializer)
    def post(self, request: Request, interview_id: int) -> Response:
        """End an interview without a seal. It stays on record, and is never ranked."""
        interview = get_interview(request, interview_id)
        planning.abandon(interview, **validated(AbandonSerializer, request), by=staff(request))
        return Response(InterviewSerializer(interview).data)


class RankInterview(APIView):
    @extend_schema(request=RankInterviewSerializer, responses={201: InterviewSearchSerializer})
    def post(self, request: Request, interview_id: int) -> Response:
        """Search the gallery with a sealed interview, alone or together with others."""
        first = get_interview(request, interview_id)
        options = validated(RankInterviewSerializer, request)
        others = [get_interview(request, number) for number in options.pop("together_with")]
        search = ranking.rank([first, *others], **options, by=staff(request))
        return Response({"search": search.pk}, status.HTTP_201_CREATED)
