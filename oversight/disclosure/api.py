from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from foundation.ui.api import validated
from oversight.disclosure.bundles import bundle_response
from oversight.disclosure.models import Bundle
from oversight.disclosure.replaying import replay_bundle
from records.accounts.access import staff
from records.cases.access import get_case


class NewBundleSerializer(serializers.Serializer):
    redacted = serializers.BooleanField(default=False)
    keep = serializers.IntegerField(
        default=None, allow_null=True, help_text="Redact all but this subject, not all but the leads."
    )


class BundleSerializer(serializers.ModelSerializer):
    made_by = serializers.CharField(source="made_by.username")

    class Meta:
        model = Bundle
        fields = ["id", "is_redacted", "checksum", "made_by", "made_at"]


class BundleUploadSerializer(serializers.Serializer):
    bundle = serializers.FileField()


class FindingSerializer(serializers.Serializer):
    search = serializers.IntegerField(allow_null=True)
    lookup = serializers.IntegerField(allow_null=True, help_text="Set for a ranking of a video's people.")
    result = serializers.CharField(help_text="same, same_but_for_gaps, not_confirmed or different")
    gaps = serializers.ListField(child=serializers.CharField())


class Bundles(generics.ListAPIView):
    """The disclosure bundles that have been made of a case. The files are not kept."""

    serializer_class = BundleSerializer

    def get_queryset(self) -> QuerySet[Bundle]:
        return get_case(self.request, self.kwargs["case_id"]).bundles.select_related("made_by")

    @extend_schema(request=NewBundleSerializer, responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def post(self, request: Request, case_id: int) -> FileResponse:
        """Make a disclosure bundle and download it."""
        case, given = get_case(request, case_id), validated(NewBundleSerializer, request)
        return bundle_response(case, **given, by=staff(request))


class Replays(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=BundleUploadSerializer, responses=FindingSerializer(many=True))
    def post(self, request: Request, case_id: int) -> Response:
        """Check a bundle of this case, and compute each of its searches again."""
        case, given = get_case(request, case_id), validated(BundleUploadSerializer, request)
        _bundle, findings = replay_bundle(given["bundle"], case=case, by=staff(request))
        return Response(FindingSerializer(findings, many=True).data)
