"""The API for uploading photos, previewing an import or a sync, and reading its report."""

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
from records.gallery import reports, uploads
from records.gallery.access import ENROLLERS, browse_gallery
from records.gallery.manifests import USES, Layout
from records.gallery.models import NAME_LENGTH, Enrolment, FileReport, Subject
from records.gallery.values import DateOrder


class KeyAndDatesSerializer(serializers.Serializer):
    id_column = serializers.CharField(
        max_length=NAME_LENGTH, required=False, allow_blank=True, help_text="The manifest's column of keys."
    )
    dates = serializers.ChoiceField(DateOrder.choices, required=False, allow_blank=True)


class LayoutSerializer(KeyAndDatesSerializer):
    columns = serializers.DictField(
        child=serializers.ChoiceField(list(USES)), required=False, help_text="What to read each heading as."
    )


class UploadSerializer(KeyAndDatesSerializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), allow_empty=False)
    role = serializers.ChoiceField([role.value for role in Subject.ROLES_IN_USE], default=Subject.Role.SEARCH)
    subject = serializers.CharField(
        max_length=NAME_LENGTH, default="", allow_blank=True, help_text="A key, if all files show one person."
    )
    preview = serializers.BooleanField(default=False, help_text="Change nothing until it is applied.")
    sync = serializers.BooleanField(
        source="syncs",
        default=False,
        help_text="Make the gallery match the manifest. It is always previewed.",
    )


class EnrolmentSerializer(serializers.ModelSerializer):
    job = JobSerializer(allow_null=True)
    layout = LayoutSerializer()
    counts = serializers.SerializerMethodField()

    class Meta:
        model = Enrolment
        fields = ["id", "job", "created_at", "syncs", "is_confirmed", "layout", "counts", "receipt"]

    def get_counts(self, enrolment: Enrolment) -> dict[str, int]:
        return reports.counts(enrolment)


class FileReportSerializer(serializers.ModelSerializer):
    class Meta:
        model = FileReport
        fields = ["name", "key", "outcome", "cause", "subject"]


def _get_enrolment(request: Request, gallery_id: int, enrolment_id: int) -> Enrolment:
    return get_object_or_404(browse_gallery(request, gallery_id, *ENROLLERS).enrolments, pk=enrolment_id)


def _accepted(enrolment: Enrolment) -> Response:
    return Response(EnrolmentSerializer(enrolment).data, status.HTTP_202_ACCEPTED)


class Enrolments(APIView):
    parser_classes = [MultiPartParser]

    @extend_schema(request=UploadSerializer, responses={202: EnrolmentSerializer})
    def post(self, request: Request, gallery_id: int) -> Response:
        """Upload photos or zips, with or without a manifest. Follow the job, then read the report."""
        gallery = browse_gallery(request, gallery_id, *ENROLLERS)
        upload = validated(UploadSerializer, request)
        layout = Layout(upload.pop("id_column", ""), upload.pop("dates", ""))
        return _accepted(uploads.start_enrolment(gallery, **upload, layout=layout, by=staff(request)))


class EnrolmentDetail(APIView):
    @extend_schema(responses=EnrolmentSerializer)
    def get(self, request: Request, **ids: Any) -> Response:
        """An upload, with how its manifest was read and the number of lines of each outcome."""
        return Response(EnrolmentSerializer(_get_enrolment(request, **ids)).data)

    @extend_schema(request=LayoutSerializer, responses={202: EnrolmentSerializer})
    def patch(self, request: Request, **ids: Any) -> Response:
        """Preview again, reading the manifest another way."""
        enrolment = _get_enrolment(request, **ids)
        given = validated(LayoutSerializer, request)
        columns = enrolment.layout.get("columns", {}) | given.get("columns", {})
        layout = Layout(**enrolment.layout | given | {"columns": columns})
        return _accepted(uploads.change_layout(enrolment, layout, by=staff(request)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, **ids: Any) -> Response:
        """Discard an upload's waiting files and its report. Whoever it enrolled stays."""
        uploads.discard(_get_enrolment(request, **ids), by=staff(request))
        return Response(status=status.HTTP_204_NO_CONTENT)


class EnrolmentApplication(APIView):
    @extend_schema(request=None, responses={202: EnrolmentSerializer})
    def post(self, request: Request, **ids: Any) -> Response:
        """Do what the preview showed."""
        return _accepted(uploads.apply(_get_enrolment(request, **ids), by=staff(request)))


class EnrolmentReport(generics.ListAPIView):
    """What became of each file so far or, in a preview, what would."""

    serializer_class = FileReportSerializer

    def get_queryset(self) -> QuerySet[FileReport]:
        return _get_enrolment(self.request, **self.kwargs).reports.all()
