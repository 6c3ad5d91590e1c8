"""Everything that an interview holds, as plain data: for the API, disclosure and access requests."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from retrieval.interviews.instructions import INSTRUCTIONS
from retrieval.interviews.models import (
    Answer,
    Description,
    Interview,
    LikenessScreen,
    ReferenceFace,
    Reply,
    Showing,
)
from semface_core.attributes import KEYS


class DescriptionSerializer(serializers.ModelSerializer):
    class Meta:
        model = Description
        exclude = ["interview"]
        read_only_fields = ["locked_at", "source", "given_on"]


class ReferenceFaceSerializer(serializers.ModelSerializer):
    class Meta:
        model = ReferenceFace
        fields = ["number", "subject"]


class ShowingSerializer(serializers.ModelSerializer):
    attribute = serializers.ChoiceField(KEYS)
    face = serializers.IntegerField(source="face.number")

    class Meta:
        model = Showing
        fields = ["face", "attribute", "at"]


class LoggedAnswerSerializer(serializers.ModelSerializer):
    attribute = serializers.ChoiceField(KEYS)
    face = serializers.IntegerField(source="face.number", allow_null=True)

    class Meta:
        model = Answer
        fields = ["attribute", "face", "value", "is_correction", "is_late", "at"]


class LoggedReplySerializer(serializers.ModelSerializer):
    class Meta:
        model = Reply
        fields = ["question", "value", "is_correction", "is_late", "at"]


class LikenessScreenSerializer(serializers.ModelSerializer):
    faces = serializers.ListField(child=serializers.IntegerField())

    class Meta:
        model = LikenessScreen
        fields = ["number", "faces", "at"]


class InterviewSerializer(serializers.ModelSerializer):
    witness = serializers.CharField(source="witness.pseudonym")
    witness_erased_at = serializers.DateTimeField(source="witness.erased_at", allow_null=True)
    interviewer = serializers.CharField(source="interviewer.username", allow_null=True)

    class Meta:
        model = Interview
        exclude = ["link_digest", "device_slot", "is_checking", "attributes", "searches"]


class TranscriptSerializer(InterviewSerializer):
    attributes = serializers.ListField(child=serializers.CharField())
    instructions = serializers.SerializerMethodField()
    description = DescriptionSerializer(allow_null=True)
    faces = ReferenceFaceSerializer(many=True)
    showings = serializers.SerializerMethodField()
    answers = serializers.SerializerMethodField()
    screens = LikenessScreenSerializer(many=True)
    replies = LoggedReplySerializer(many=True)
    confidence = serializers.CharField(source="confidence.words", allow_null=True)

    class Meta:
        model = Interview
        exclude = ["link_digest", "device_slot", "is_checking"]

    def get_instructions(self, interview: Interview) -> list[str]:
        return [] if interview.is_written else [*map(str, INSTRUCTIONS[interview.instructions_version])]

    @extend_schema_field(ShowingSerializer(many=True))
    def get_showings(self, interview: Interview) -> Any:
        return ShowingSerializer(interview.showings.select_related("face"), many=True).data

    @extend_schema_field(LoggedAnswerSerializer(many=True))
    def get_answers(self, interview: Interview) -> Any:
        return LoggedAnswerSerializer(interview.answers.select_related("face"), many=True).data


def transcript(interview: Interview) -> dict[str, Any]:
    """Ready for JSON. A face whose `subject` is null has been erased."""
    return dict(TranscriptSerializer(interview).data)
