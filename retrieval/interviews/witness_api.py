"""The witness's screen as an API. The key of the link is the only credential."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from foundation.ui.api import validated
from foundation.ui.wording import WORDING
from retrieval.interviews import questions, witnessing
from retrieval.interviews.access import interview_behind
from retrieval.interviews.answers import CurrentAnswers
from retrieval.interviews.instructions import INSTRUCTIONS
from retrieval.interviews.models import TEXT_LENGTH, Answer, Interview
from retrieval.interviews.readback import read_back
from retrieval.interviews.transcript import DescriptionSerializer
from retrieval.interviews.witness_forms import MOST_FACES
from semface_core.attributes import KEYS


class WitnessStateSerializer(serializers.ModelSerializer):
    is_described = serializers.BooleanField()
    instructions = serializers.SerializerMethodField()

    class Meta:
        model = Interview
        fields = ["state", "form", "instructions", "is_described", "paused_at", "link_expires_at"]

    def get_instructions(self, interview: Interview) -> list[str]:
        return [str(line) for line in INSTRUCTIONS[interview.instructions_version]]


class EarlierQuestionSerializer(serializers.Serializer):
    attribute = serializers.ChoiceField(KEYS)
    face = serializers.IntegerField(min_value=1, max_value=MOST_FACES)


class AskSerializer(serializers.Serializer):
    again = EarlierQuestionSerializer(required=False, help_text="To see an answered question again.")


class WordingSerializer(serializers.Serializer):
    name = serializers.CharField()
    hint = serializers.CharField()
    less = serializers.CharField()
    more = serializers.CharField()


class WitnessQuestionSerializer(EarlierQuestionSerializer):
    wording = WordingSerializer()
    portrait = serializers.CharField(help_text="A JPEG, as a data URL.")
    answer = serializers.CharField(allow_null=True)
    done = serializers.IntegerField()
    at_most = serializers.IntegerField()


class WitnessAnswerSerializer(EarlierQuestionSerializer):
    key = serializers.UUIDField(help_text="Make a new one for each answer, and keep it when you send again.")
    face = serializers.IntegerField(min_value=1, max_value=MOST_FACES, required=False)
    value = serializers.ChoiceField(Answer.Value.choices)


class ReadBackSerializer(serializers.Serializer):
    attribute = serializers.ChoiceField(KEYS)
    name = serializers.CharField()
    words = serializers.CharField()


class PauseSerializer(serializers.Serializer):
    paused = serializers.BooleanField()


class SealSerializer(serializers.Serializer):
    confidence = serializers.CharField(max_length=TEXT_LENGTH, help_text="In the witness's own words.")


class WitnessView(APIView):
    authentication_classes = ()
    permission_classes = (AllowAny,)


def _state(interview: Interview) -> Response:
    return Response(WitnessStateSerializer(interview).data)


class State(WitnessView):
    @extend_schema(responses=WitnessStateSerializer)
    def get(self, request: Request, key: str) -> Response:
        """The instructions, and how far the interview has come."""
        return _state(interview_behind(key))


class Begin(WitnessView):
    @extend_schema(request=None, responses=WitnessStateSerializer)
    def post(self, request: Request, key: str) -> Response:
        """The witness has read the instructions."""
        interview = interview_behind(key)
        witnessing.begin(interview)
        return _state(interview)


class Describe(WitnessView):
    @extend_schema(request=DescriptionSerializer, responses=WitnessStateSerializer)
    def post(self, request: Request, key: str) -> Response:
        """Lock the first description and the viewing conditions. No face is sent before this."""
        interview = interview_behind(key)
        witnessing.lock_description(interview, **validated(DescriptionSerializer, request))
        return _state(interview)


class Ask(WitnessView):
    @extend_schema(request=AskSerializer, responses={200: WitnessQuestionSerializer, 204: None})
    def post(self, request: Request, key: str) -> Response:
        """The next question, whose face is recorded as shown. 204 when there is none."""
        interview = interview_behind(key)
        answers, again = CurrentAnswers.of(interview), validated(AskSerializer, request).get("again")
        question = (
            questions.ask_again(interview, answers, **again)
            if again
            else questions.ask_next(interview, answers)
        )
        if question is None:
            return Response(status=status.HTTP_204_NO_CONTENT)
        return Response(
            WitnessQuestionSerializer(vars(question) | {"wording": WORDING[question.attribute]}).data
        )


class Answers(WitnessView):
    @extend_schema(request=WitnessAnswerSerializer, responses={204: None})
    def post(self, request: Request, key: str) -> Response:
        """Answer or correct a question that was shown. `skip` and `restore` take no face."""
        witnessing.answer(interview_behind(key), **validated(WitnessAnswerSerializer, request))
        return Response(status=status.HTTP_204_NO_CONTENT)


class ReadBack(WitnessView):
    @extend_schema(responses=ReadBackSerializer(many=True))
    def get(self, request: Request, key: str) -> Response:
        """The answers so far, in words."""
        interview = interview_behind(key)
        questions.require_comparing(interview)
        return Response(
            ReadBackSerializer(read_back(interview, CurrentAnswers.of(interview)), many=True).data
        )


class Pause(WitnessView):
    @extend_schema(request=PauseSerializer, responses=WitnessStateSerializer)
    def post(self, request: Request, key: str) -> Response:
        """Pause or resume."""
        interview = interview_behind(key)
        witnessing.set_paused(interview, **validated(PauseSerializer, request))
        return _state(interview)


class Seal(WitnessView):
    @extend_schema(request=SealSerializer, responses=WitnessStateSerializer)
    def post(self, request: Request, key: str) -> Response:
        """End the interview. Nothing can be added afterwards."""
        interview = interview_behind(key)
        witnessing.seal(interview, **validated(SealSerializer, request))
        return _state(interview)
