from typing import Any

from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from labelling.training.models import Method
from records.gallery.filter_forms import WhereField
from retrieval.searches.access import shown_candidates
from retrieval.searches.identity import Strength
from retrieval.searches.models import Search
from retrieval.searches.noise import HIGHEST, LOWEST
from retrieval.searches.probes import ANSWERS, LARGEST_SCREEN, MOST_ANSWERS, MOST_SCREENS
from semface_core.attributes import KEYS
from semface_core.words.reading import LONGEST_STATEMENT

MOST_WITNESSES = 20
CAUTION = _("These are leads. Someone always ranks first, and the person may not be in the gallery.")


def _reference() -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=2**63 - 1, help_text="A reference subject's id.")


class ComparisonAnswerSerializer(serializers.Serializer):
    attribute = serializers.ChoiceField(KEYS)
    reference = _reference()
    answer = serializers.ChoiceField(list(ANSWERS), help_text="`more`: the remembered face has more.")


class ScreenSerializer(serializers.Serializer):
    shown = serializers.ListField(child=_reference(), min_length=2, max_length=LARGEST_SCREEN)
    picked = serializers.ListField(
        child=_reference(),
        max_length=LARGEST_SCREEN,
        help_text='Most alike first. Empty for "none of these".',
    )

    def validate(self, given: dict[str, list[int]]) -> dict[str, list[int]]:
        if any(len(set(faces)) < len(faces) for faces in given.values()):
            raise serializers.ValidationError(_("A face can be shown, and picked, only once on a screen."))
        if not set(given["picked"]) < set(given["shown"]):
            raise serializers.ValidationError(_("The picks must be some of the faces shown, and not all."))
        return given


class TestimonySerializer(serializers.Serializer):
    name = serializers.CharField(max_length=50, default="")
    statement = serializers.CharField(
        max_length=LONGEST_STATEMENT, default="", allow_blank=True, help_text="In English."
    )
    descriptors = serializers.DictField(
        default=dict,
        help_text="By attribute key, a rating from 1 to 7. `hair_shade` and `beard_style` take a word.",
    )
    screens = serializers.ListField(child=ScreenSerializer(), max_length=MOST_SCREENS, default=list)
    answers = serializers.ListField(child=ComparisonAnswerSerializer(), max_length=MOST_ANSWERS, default=list)


class NewSearchSerializer(serializers.Serializer):
    witnesses = serializers.ListField(
        child=TestimonySerializer(), min_length=1, max_length=MOST_WITNESSES, help_text="Who saw one face."
    )
    method = serializers.ChoiceField(Method.choices, default=Method.BAYES)
    where = WhereField()


class ShownCandidateSerializer(serializers.Serializer):
    rank = serializers.IntegerField()
    score = serializers.FloatField(help_text="Higher is closer. It orders this list, and is no probability.")
    subject = serializers.IntegerField(allow_null=True, help_text="Null while the candidate is pseudonymous.")
    name = serializers.CharField(allow_null=True)
    strength = serializers.ChoiceField(
        Strength.choices, allow_null=True, help_text="In face recognition only."
    )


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


class ListedSearchSerializer(SearchSerializer):
    outcome = serializers.ChoiceField(
        Search.Outcome.choices,
        source="known_outcome",
        allow_null=True,
        help_text="Null in a case of which you have seen no ranking.",
    )


class SearchResultSerializer(SearchSerializer):
    caution = serializers.SerializerMethodField()
    no_useful_lead = serializers.BooleanField()
    where = serializers.ListField(source="filters", child=serializers.CharField(), help_text="In words.")
    candidates = serializers.SerializerMethodField()

    class Meta(SearchSerializer.Meta):
        fields = [
            *SearchSerializer.Meta.fields,
            "refusal",
            "caution",
            "where",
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


class ReasonSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text="`attribute`, `phrase`, `likeness` or `field`.")
    key = serializers.CharField(allow_blank=True)
    agreement = serializers.FloatField(help_text="Above 0 it speaks for the candidate, below 0 against.")


class WitnessPairSerializer(serializers.Serializer):
    first = serializers.CharField()
    second = serializers.CharField()
    verdict = serializers.CharField(
        help_text="`agree`, `disagree` or `too_little`, of their whole descriptions."
    )


class PhraseSerializer(serializers.Serializer):
    witness = serializers.CharField()
    text = serializers.CharField()
    read_as = serializers.ListField(child=serializers.CharField())
    left_out = serializers.CharField(allow_blank=True, help_text="Why it moved no ranking. Empty if it did.")


class CandidateFitSerializer(serializers.Serializer):
    lead = ShownCandidateSerializer()
    attributes = AttributeFitSerializer(many=True)
    reasons = ReasonSerializer(many=True, help_text="All the evidence, attributes included.")
    phrases = PhraseSerializer(many=True, help_text="How the statements were read.")
    agreement_of_witnesses = WitnessPairSerializer(many=True)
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
