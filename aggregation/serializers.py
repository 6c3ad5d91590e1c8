"""What the API takes and gives. The pages' buttons are checked by the same classes."""

from rest_framework import serializers

from aggregation.models import CLOCK_RANGE, REASON_LENGTH, Face, Lookup, Person, Placing, Shape, Video
from foundation.jobs.api import JobSerializer
from labelling.training.models import Method
from records.cases.fields import CaseRelation
from semface_core.vision.packs import DEFAULT_PACK, PACKS

MOST_CHOSEN = 900


class VideoUploadSerializer(serializers.Serializer):
    file = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True),
        min_length=1,
        help_text="A video or a still. Repeat it for several stills.",
    )
    shows_one_person = serializers.BooleanField(
        default=False, help_text="The main face of each still is theirs."
    )
    case = CaseRelation()
    pack = serializers.CharField(default=DEFAULT_PACK, help_text=", ".join(PACKS))


class VideoSerializer(serializers.ModelSerializer):
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Video
        fields = [
            *("id", "name", "case", "uploaded_at", "sha256", "width", "height", "pack", "job", "analysed_at"),
            *("model", "aggregator", "duration", "damage", "purged_at"),
            *("stills", "files", "shape", "deinterlace", "started_at", "breaks"),
        ]


class VideoPictureSerializer(serializers.Serializer):
    shape = serializers.ChoiceField(Shape.choices)
    deinterlace = serializers.BooleanField(default=False, help_text="Even frames not marked as interlaced.")


class VideoClockSerializer(serializers.Serializer):
    started_at = serializers.DateTimeField(allow_null=True, validators=CLOCK_RANGE)


class VideoPersonSerializer(serializers.ModelSerializer):
    appearances = serializers.ListField(child=serializers.ListField(child=serializers.FloatField()))
    flaw = serializers.CharField(
        help_text="Why they cannot be searched: small, unclear, turned, blurred or dropped"
    )
    job = JobSerializer(allow_null=True, help_text="Weighs the frames again after an edit.")

    class Meta:
        model = Person
        fields = ["number", "appearances", "searchable", "flaw", "is_kept", "job"]


class VideoFaceSerializer(serializers.ModelSerializer):
    box = serializers.ListField(
        child=serializers.FloatField(), help_text="Left, top, width, height, from 0 to 1"
    )
    flaw = serializers.CharField()

    class Meta:
        model = Face
        fields = ["id", "time", "start", "end", "box", "flaw", "is_dropped", "weight"]


class MergePeopleSerializer(serializers.Serializer):
    people = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=10**9), max_length=MOST_CHOSEN
    )


class ChosenFramesSerializer(serializers.Serializer):
    faces = serializers.ListField(child=serializers.UUIDField(), max_length=MOST_CHOSEN)


class KeepPersonSerializer(serializers.Serializer):
    is_kept = serializers.BooleanField()


class _SearchSerializer(serializers.Serializer):
    method = serializers.ChoiceField(Method.choices, default=Method.BAYES)
    reason = serializers.CharField(max_length=REASON_LENGTH, default="", allow_blank=True)


class NewLookupSerializer(_SearchSerializer):
    gallery = serializers.IntegerField(min_value=1, max_value=10**9)
    by_signature = serializers.BooleanField(default=False, help_text="Otherwise by face recognition.")
    nearest = serializers.BooleanField(
        default=False, help_text="List the 20 nearest faces, close or not. It needs a reason."
    )


class NewDescriptionRankingSerializer(_SearchSerializer):
    interview = serializers.IntegerField(min_value=1, max_value=10**9)


class PlacingSerializer(serializers.ModelSerializer):
    class Meta:
        model = Placing
        fields = ["rank", "number", "score"]


class LookupSerializer(serializers.ModelSerializer):
    kind = serializers.CharField(help_text="identity, signature or description")
    person = serializers.IntegerField(source="person.number", allow_null=True)
    job = JobSerializer(allow_null=True)
    signature = serializers.DictField(
        child=serializers.ListField(child=serializers.FloatField(allow_null=True)),
        help_text="Each attribute's rating and its standard deviation.",
    )
    standings = PlacingSerializer(
        source="placings", many=True, help_text="For a description: the video's people, the nearest first."
    )

    class Meta:
        model = Lookup
        fields = [
            *(
                "id",
                "kind",
                "person",
                "gallery",
                "interview",
                "method",
                "nearest",
                "created_at",
                "job",
                "finished_at",
            ),
            *("model", "aggregator", "search", "signature", "standings", "refusal"),
        ]
