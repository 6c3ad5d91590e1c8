from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from foundation.jobs.api import JobSerializer
from records.accounts.access import staff
from records.accounts.models import Role
from records.gallery import deletion, galleries
from records.gallery.access import ENROLLERS, get_gallery, get_gallery_to_delete
from records.gallery.forms import SETTINGS_FIELDS
from records.gallery.models import Gallery


class GallerySerializer(serializers.ModelSerializer):
    class Meta:
        model = Gallery
        fields = ["id", "purpose", *SETTINGS_FIELDS, "pack", "is_demo", "created_at"]
        read_only_fields = ["pack", "is_demo", "created_at"]


class GallerySettingsSerializer(GallerySerializer):
    class Meta(GallerySerializer.Meta):
        read_only_fields = [*GallerySerializer.Meta.read_only_fields, "purpose"]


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
    http_method_names = ["get", "patch", "delete"]

    def get_object(self) -> Gallery:
        roles = () if self.request.method == "GET" else (Role.DATA_PROTECTION,)
        return get_gallery(self.request, self.kwargs["gallery_id"], *roles)

    def perform_update(self, serializer: Any) -> None:
        galleries.change_gallery(serializer.instance, **serializer.validated_data, by=staff(self.request))

    @extend_schema(responses={202: JobSerializer})
    def delete(self, request: Request, gallery_id: int) -> Response:
        """Erase everyone in a gallery that no case, study or interview has used, and delete it."""
        job = deletion.request_deletion(get_gallery_to_delete(request, gallery_id), by=staff(request))
        return Response(JobSerializer(job).data, status.HTTP_202_ACCEPTED)
