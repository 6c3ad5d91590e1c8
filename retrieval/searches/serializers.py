from typing import Any

from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from labelling.training.models import Method
from retrieval.searches.access import shown_candidates
from retrieval.searches.models import Search
from retrieval.searches.noise import HIGHEST, LOWEST
from retrieval.searches.probes import ANSWERS, MOST_ANSWERS
from semface_core.attributes import KEYS

MOST_WITNESSES = 20
CAUTION = _("These are leads. Someone always ranks first, and the person may not be in the gallery.")


class ComparisonAnswerSerializer(serializers.Serializer):
    attribute = serializers.ChoiceField(KEYS)
    reference = serializers.IntegerField(
        min_value=1, max_value=2**63 - 1, help_text="A reference subject's id."
    )
    answer = serializers.ChoiceField(list(ANSWERS), help_text="`more`: the remembered face has more.")


class TestimonySerializer(serializers.Serializer):
    name = serializers.CharField(max_length=50, default="")
    answers = serializers.ListField(child=ComparisonAnswerSerializer(), max_length=MOST_ANSWERS)


class NewSearchSerializer(serializers.Serializer):
    witnesses = serializers.ListField(
        child=TestimonySerializer(), min_length=1, max_length=MOST_WITNESSES, help_text="Who saw one face."
    )
    method = serializers.ChoiceField(Method.choices, default=Method.BAYES)


class ShownCandidateSerializer(serializers.Serializer):
    rank = serializers.IntegerField()
    score = serializers.FloatField(help_text="Higher is closer. It orders this list, and is no probability.")
    subject = serializers.IntegerField(allow_null=True, help_text="Null while the candidate is pseudonymous.")
    name = serializers.CharField(allow_null=True)


class SearchSerializer(serializers.ModelSerializer):
    created_by = serializers.SlugRelatedField[Any](slug_field="username", read_only=True, allow_null=True)

    class Meta:
        model = Search
        fields = [
            "id",
            "gallery",
            "case",
            "created_by",
            "created_at",
            "reason",
            "kind",
            "source_label",
            "snapshot",
            "method",
            "outcome",
        ]


class SearchResultSerializer(SearchSerializer):
    caution = serializers.SerializerMethodField()
    no_useful_lead = serializers.BooleanField()
    candidates = serializers.SerializerMethodField()

    class Meta(SearchSerializer.Meta):
        fields = [
            *SearchSerializer.Meta.fields,
            "refusal",
            "caution",
            "gallery_size",
            "no_useful_lead",
            "list_length",
            "candidate_count",
            "candidates",
        ]

    def get_caution(self, _search: Search) -> str:
        return str(CAUTION)

    @extend_schema_field(ShownCandidateSerializer(many=True))
    def get_candidates(self, search: Search) -> Any:
        return ShownCandidateSerializer(shown_candidates(search), many=True).data


class AttributeFitSerializer(serializers.Serializer):
    attribute = serializers.CharField()
    described = serializers.FloatField(help_text="In between-person standard deviations.")
    described_sd = serializers.FloatField()
    agreement = serializers.FloatField(help_text="Above 0 it speaks for the candidate, below 0 against.")


class WitnessDisagreementSerializer(serializers.Serializer):
    attribute = serializers.CharField(source="attribute.key")
    more = serializers.CharField(help_text="The witness who remembers more.")
    less = serializers.CharField()


class CandidateFitSerializer(serializers.Serializer):
    lead = ShownCandidateSerializer()
    attributes = AttributeFitSerializer(many=True)
    disagreements = WitnessDisagreementSerializer(many=True)


class ReplayResultSerializer(serializers.Serializer):
    same = serializers.BooleanField(help_text="The remaining candidates have the stored scores and order.")
    gaps = serializers.ListField(child=serializers.CharField())


def _levels(**options: Any) -> serializers.DictField:
    return serializers.DictField(child=serializers.FloatField(min_value=LOWEST, max_value=HIGHEST), **options)


class NoiseLevelsSerializer(serializers.Serializer):
    answer = _levels(help_text="By attribute key, in between-person standard deviations.")
    memory = _levels()
    basis = serializers.CharField(max_length=200, default="", allow_blank=True)
