"""The witness's screen as an API. The key of the link is the only credential."""

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from foundation.ui.api import validated
from foundation.ui.wording import WORDING
from retrieval.interviews import likenesses, plain, questions, replies, showing, witnessing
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


class AsOfSerializer(serializers.Serializer):
    as_of = serializers.DateTimeField(
        required=False,
        help_text="Comes with each question. Send it back, and an answer that was held up on its way "
        "cannot replace one that the witness has given since.",
    )


class PlainOptionSerializer(serializers.Serializer):
    value = serializers.CharField()
    words = serializers.CharField()
    swatch = serializers.CharField(help_text="A colour to show beside it, or empty.")


class PlainQuestionSerializer(AsOfSerializer):
    question = serializers.CharField()
    words = serializers.CharField()
    options = PlainOptionSerializer(many=True)
    answer = serializers.JSONField(allow_null=True)


class AskLikenessesSerializer(serializers.Serializer):
    again = serializers.IntegerField(required=False, help_text="To see an earlier screen, by its number.")


class LikenessSerializer(serializers.Serializer):
    face = serializers.IntegerField()
    portrait = serializers.CharField(help_text="A JPEG, as a data URL.")


class LikenessesSerializer(AsOfSerializer):
    number = serializers.IntegerField()
    question = serializers.CharField(help_text="Send the picks as the reply to this.")
    faces = LikenessSerializer(many=True)
    picked = serializers.ListField(child=serializers.IntegerField(), allow_null=True)


class WitnessReplySerializer(AsOfSerializer):
    key = serializers.UUIDField(help_text="Make a new one for each reply, and keep it when you send again.")
    question = serializers.ChoiceField(replies.QUESTIONS)
    value = serializers.JSONField(
        help_text="An option's value; for `marks`, also the witness's words. For `features`, a list of "
        'values. For likenesses, a list of faces, most alike first, or an empty one for "none of these".'
    )


class WitnessQuestionSerializer(AsOfSerializer, EarlierQuestionSerializer):
    wording = WordingSerializer()
    portrait = serializers.CharField(help_text="A JPEG, as a data URL.")
    answer = serializers.CharField(allow_null=True)
    done = serializers.IntegerField()
    at_most = serializers.IntegerField()


class WitnessAnswerSerializer(AsOfSerializer, EarlierQuestionSerializer):
    key = serializers.UUIDField(help_text="Make a new one for each answer, and keep it when you send again.")
    face = serializers.IntegerField(min_value=1, max_value=MOST_FACES, required=False)
    value = serializers.ChoiceField(Answer.Value.choices)


class ReadBackSerializer(serializers.Serializer):
    attribute = serializers.ChoiceField(
        KEYS, allow_null=True, help_text="Where the line sums up comparisons."
    )
    question = serializers.CharField(allow_null=True, help_text="Where it gives a reply.")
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


class PlainQuestions(WitnessView):
    @extend_schema(responses=PlainQuestionSerializer(many=True))
    def get(self, request: Request, key: str) -> Response:
        """The plain questions in order, then `features`, which is asked after the likenesses."""
        interview = interview_behind(key)
        showing.require_described(interview)
        given = CurrentAnswers.of(interview).replies
        unseen = plain.Option(plain.UNSEEN, plain.UNSEEN_WORDS, {})
        asked = [(each.key, each.words, [*each.options, unseen]) for each in plain.to_ask(given)]
        features = [plain.Option(value, words, {}) for value, words in replies.FEATURE_NAMES.items()]
        asked.append((replies.FEATURES, replies.FEATURES_WORDS, features))
        rows = [
            {"question": name, "words": words, "options": options, "answer": given.get(name)}
            | {"as_of": timezone.now()}
            for name, words, options in (asked if interview.has_four_steps else [])
        ]
        return Response(PlainQuestionSerializer(rows, many=True).data)


class AskLikenesses(WitnessView):
    @extend_schema(request=AskLikenessesSerializer, responses={200: LikenessesSerializer, 204: None})
    def post(self, request: Request, key: str) -> Response:
        """The next screen of faces to pick from, which is recorded as shown. 204 when there is none."""
        interview = interview_behind(key)
        answers, again = (
            CurrentAnswers.of(interview),
            validated(AskLikenessesSerializer, request).get("again"),
        )
        screen = (
            likenesses.ask_again(interview, answers, again)
            if again
            else likenesses.ask_next(interview, answers)
        )
        if screen is None:
            return Response(status=status.HTTP_204_NO_CONTENT)
        return Response(LikenessesSerializer(vars(screen) | {"as_of": timezone.now()}).data)


class Replies(WitnessView):
    @extend_schema(request=WitnessReplySerializer, responses={204: None})
    def post(self, request: Request, key: str) -> Response:
        """Give or correct a plain answer, the picks on a screen, or the features that are remembered."""
        witnessing.reply(interview_behind(key), **validated(WitnessReplySerializer, request))
        return Response(status=status.HTTP_204_NO_CONTENT)


class Ask(WitnessView):
    @extend_schema(request=AskSerializer, responses={200: WitnessQuestionSerializer, 204: None})
    def post(self, request: Request, key: str) -> Response:
        """The next comparison, whose face is recorded as shown. 204 when there is none."""
        interview = interview_behind(key)
        answers, again = CurrentAnswers.of(interview), validated(AskSerializer, request).get("again")
        question = (
            questions.ask_again(interview, answers, **again)
            if again
            else questions.ask_next(interview, answers)
        )
        if question is None:
            return Response(status=status.HTTP_204_NO_CONTENT)
        sent = {"wording": WORDING[question.attribute], "as_of": timezone.now()}
        return Response(WitnessQuestionSerializer(vars(question) | sent).data)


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
        showing.require_described(interview)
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
