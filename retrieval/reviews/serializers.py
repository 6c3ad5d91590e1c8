from rest_framework import serializers

from records.cases.models import TEXT_LENGTH
from retrieval.reviews.models import FEATURES, Finding, Lead, Review
from retrieval.reviews.reviews import Seen


class ReviewSerializer(serializers.ModelSerializer):
    reviewer = serializers.CharField(source="reviewer.username", read_only=True)
    features = serializers.DictField(
        child=serializers.ChoiceField(Finding.choices), default=dict, help_text=", ".join(FEATURES)
    )

    class Meta:
        model = Review
        fields = ["reviewer", "verdict", "reasons", "features", "by_custodian", "at"]
        read_only_fields = ["by_custodian", "at"]


class LeadSerializer(serializers.ModelSerializer):
    recorded_by = serializers.CharField(source="recorded_by.username", read_only=True)

    class Meta:
        model = Lead
        fields = ["evidence", "recorded_by", "at"]
        read_only_fields = ["at"]


class ReviewedCandidateSerializer(serializers.Serializer):
    """A candidate. `subject`, `name`, `outcome` and a colleague's review are withheld until two are in."""

    search = serializers.IntegerField(source="search_id")
    rank = serializers.IntegerField()
    subject = serializers.IntegerField(source="subject.pk", allow_null=True)
    name = serializers.CharField(source="subject", allow_null=True)
    is_restricted = serializers.BooleanField()
    reviewers = serializers.SerializerMethodField()
    reviews = ReviewSerializer(many=True)
    outcome = serializers.CharField(allow_null=True, help_text="follow_up, inconclusive or set_aside")
    leads = LeadSerializer(many=True)

    def get_reviewers(self, candidate: Seen) -> list[str]:
        return [user.username for user in candidate.reviewers]


class ShortListEntrySerializer(serializers.Serializer):
    """One person, with each search that placed them near the top or in which they were reviewed."""

    name = serializers.CharField(source="subject.name", allow_null=True)
    sources = serializers.IntegerField(help_text="How many searches from unrelated evidence list them.")
    places = ReviewedCandidateSerializer(many=True)


class JointSearchSerializer(serializers.Serializer):
    witness_search = serializers.IntegerField(min_value=1, max_value=10**18)
    clip_search = serializers.IntegerField(min_value=1, max_value=10**18)
    reason = serializers.CharField(max_length=TEXT_LENGTH, default="", allow_blank=True)
