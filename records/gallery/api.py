from typing import Any

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from foundation.jobs.api import JobSerializer
from foundation.ui.api import validated
from records.accounts.access import staff
from records.accounts.models import Role
from records.gallery import duplicates, galleries, uploads
from records.gallery.access import ENROLLERS, browse_gallery, get_gallery
from records.gallery.forms import SETTINGS_FIELDS
from records.gallery.models import NAME_LENGTH, DuplicateFlag, Enrolment, FileReport, Gallery, Subject


class GallerySerializer(serializers.ModelSerializer):
    class Meta:
        model = Gallery
        fields = ["id", "purpose", *SETTINGS_FIELDS, "pack", "is_demo", "created_at"]
        read_only_fields = ["pack", "is_demo", "created_at"]


class GallerySettingsSerializer(GallerySerializer):
    class Meta(GallerySerializer.Meta):
        read_only_fields = [*GallerySerializer.Meta.read_only_fields, "purpose"]


class SubjectSerializer(serializers.ModelSerializer):
    class Meta:
        model = Subject
        fields = ["id", "key", "name", "role", "is_synthetic", "is_restricted", "merged_into", "created_at"]


class UploadSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), allow_empty=False)
    role = serializers.ChoiceField(Subject.ROLES_IN_USE, default=Subject.Role.SEARCH)
    subject = serializers.CharField(
        max_length=NAME_LENGTH, default="", allow_blank=True, help_text="Set it if all files show one person."
    )


class EnrolmentSerializer(serializers.ModelSerializer):
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Enrolment
        fields = ["id", "job", "created_at"]


class FileReportSerializer(serializers.ModelSerializer):
    class Meta:
        model = FileReport
        fields = ["name", "outcome", "cause", "subject"]


class DuplicateSerializer(serializers.ModelSerializer):
    class Meta:
        model = DuplicateFlag
        fields = ["id", "subject", "other"]


class DuplicateDecisionSerializer(serializers.Serializer):
    same_person = serializers.BooleanField()


class GalleryList(generics.ListCreateAPIView):
    """The galleries that you may see."""

    serializer_class = GallerySerializer

    def get_queryset(self) -> QuerySet[Gallery]:
        return Gallery.objects.visible_to(staff(self.request))

    def perform_create(self, serializer: Any) -> None:
        by = staff(self.request, *ENROLLERS)
        serializer.instance = galleries.create_gallery(**serializer.validated_data, by=by)


class GalleryDetail(generics.RetrieveUpdateAPIView):
    """A gallery. An administrator or data-protection officer may change its settings."""

    serializer_class = GallerySettingsSerializer
    http_method_names = ["get", "patch"]

    def get_object(self) -> Gallery:
        roles = () if self.request.method == "GET" else (Role.DATA_PROTECTION,)
        return get_gallery(self.request, self.kwargs["gallery_id"], *roles)

    def perform_update(self, serializer: Any) -> None:
        galleries.change_gallery(serializer.instance, **serializer.validated_data, by=staff(self.request))


class SubjectList(generics.ListAPIView):
    """A gallery's subjects, by name."""

    serializer_class = SubjectSerializer

    def get_queryset(self) -> QuerySet[Subject]:
        return browse_gallery(self.request, self.kwargs["gallery_id"]).subjects.order_by("name")


class Enrolments(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=UploadSerializer, responses={202: EnrolmentSerializer})
    def post(self, request: Request, gallery_id: int) -> Response:
        """Upload photos or zips. Follow the job, then read the report."""
        gallery = browse_gallery(request, gallery_id, *ENROLLERS)
        upload = validated(UploadSerializer, request)
        enrolment = uploads.start_enrolment(gallery, **upload, by=staff(request))
        return Response(EnrolmentSerializer(enrolment).data, status.HTTP_202_ACCEPTED)


class EnrolmentReport(generics.ListAPIView):
    """What became of each file so far."""

    serializer_class = FileReportSerializer

    def get_queryset(self) -> QuerySet[FileReport]:
        gallery = browse_gallery(self.request, self.kwargs["gallery_id"], *ENROLLERS)
        return get_object_or_404(gallery.enrolments, pk=self.kwargs["enrolment_id"]).reports.all()


class DuplicateList(generics.ListAPIView):
    """Pairs of subjects that may be one person."""

    serializer_class = DuplicateSerializer

    def get_queryset(self) -> QuerySet[DuplicateFlag]:
        return duplicates.open_flags(browse_gallery(self.request, self.kwargs["gallery_id"], *ENROLLERS))


class DuplicateDecision(APIView):
    @extend_schema(request=DuplicateDecisionSerializer, responses={204: None})
    def post(self, request: Request, gallery_id: int, flag_id: int) -> Response:
        """Merge the two subjects, or keep them apart."""
        flag = get_object_or_404(
            duplicates.open_flags(browse_gallery(request, gallery_id, *ENROLLERS)), pk=flag_id
        )
        decision = validated(DuplicateDecisionSerializer, request)
        duplicates.resolve(flag, **decision, by=staff(request))
        return Response(status=status.HTTP_204_NO_CONTENT)
