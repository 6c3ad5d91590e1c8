from rest_framework import serializers

from retrieval.reviews.models import Lead, Review
from retrieval.reviews.reviews import Seen


class ReviewSerializer(serializers.ModelSerializer):
    reviewer = serializers.CharField(source="reviewer.username", read_only=True)

    class Meta:
        model = Review
        fields = ["reviewer", "verdict", "reasons", "at"]
        read_only_fields = ["at"]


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
    name = serializers.CharField(source="subject.name", allow_null=True)
    is_restricted = serializers.BooleanField()
    reviewers = serializers.SerializerMethodField()
    reviews = ReviewSerializer(many=True)
    outcome = serializers.CharField(allow_null=True, help_text="follow_up, inconclusive or set_aside")
    leads = LeadSerializer(many=True)

    def get_reviewers(self, candidate: Seen) -> list[str]:
        return [user.username for user in candidate.reviewers]
