"""The API for reading a gallery's subjects and putting their records right."""

from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import generics, serializers, status
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from foundation.ui.api import validated
from records.accounts.access import staff
from records.gallery import corrections, duplicates, fields, merging, particulars, strangers
from records.gallery.access import ENROLLERS, audit_browsing, browse_gallery, get_subject
from records.gallery.models import NAME_LENGTH, DuplicateFlag, Photo, Subject
from semface_core.errors import RefusedInputError


class SubjectSerializer(serializers.ModelSerializer):
    class Meta:
        model = Subject
        fields = [
            *("id", "key", "name", "fields", "expires_on", "role"),
            *("is_synthetic", "is_restricted", "merged_into", "created_at"),
        ]

    def to_representation(self, subject: Subject) -> dict[str, Any]:
        return super().to_representation(subject) | ({"fields": {}} if subject.is_restricted else {})


class PhotoSerializer(serializers.ModelSerializer):
    class Meta:
        model = Photo
        fields = ["id", "sha256", "subject", "kept_for", "is_held", "created_at"]


class SubjectDetailSerializer(SubjectSerializer):
    photos = serializers.SerializerMethodField()

    class Meta(SubjectSerializer.Meta):
        fields = [*SubjectSerializer.Meta.fields, "photos"]

    @extend_schema_field(PhotoSerializer(many=True))
    def get_photos(self, subject: Subject) -> Any:
        return PhotoSerializer([] if subject.is_restricted else _photos_of(subject), many=True).data


class RecordChangeSerializer(serializers.Serializer):
    key = serializers.CharField(max_length=NAME_LENGTH, required=False)
    name = serializers.CharField(max_length=NAME_LENGTH, required=False)
    expires_on = serializers.DateField(allow_null=True, required=False)
    fields = serializers.DictField(  # type: ignore[assignment]
        child=serializers.CharField(allow_null=True, allow_blank=True),
        required=False,
        help_text="Only those to change, written as in a manifest. Null empties one.",
    )


class ChosenPhotosSerializer(serializers.Serializer):
    photos = serializers.ListField(child=serializers.UUIDField(), max_length=900, default=list)


class MoveSerializer(ChosenPhotosSerializer):
    to = serializers.IntegerField(min_value=1, max_value=2**62)


class SplitSerializer(ChosenPhotosSerializer):
    key = serializers.CharField(max_length=NAME_LENGTH)
    name = serializers.CharField(max_length=NAME_LENGTH, default="", allow_blank=True)


class MergeSerializer(serializers.Serializer):
    into = serializers.IntegerField(min_value=1, max_value=2**62)


class RoleSerializer(serializers.Serializer):
    role = serializers.ChoiceField(Subject.Role.choices)


class DuplicateSerializer(serializers.ModelSerializer):
    class Meta:
        model = DuplicateFlag
        fields = ["id", "subject", "other"]


class DuplicateDecisionSerializer(serializers.Serializer):
    same_person = serializers.BooleanField()
    keep = serializers.IntegerField(required=False, help_text="The one whose name and fields stay.")


def _photos_of(subject: Subject) -> QuerySet[Photo]:
    return Photo.objects.filter(Q(subject=subject) | Q(kept_for=subject)).order_by("created_at")


def _chosen(subject: Subject, ids: list[UUID]) -> list[Photo]:
    photos = list(_photos_of(subject).filter(pk__in=ids))
    if len(photos) != len(set(ids)):
        raise RefusedInputError("One of those photos is not this subject's.")
    return photos


def _other(subject: Subject, subject_id: int) -> Subject:
    if other := subject.gallery.subjects.filter(pk=subject_id).first():
        return other
    raise RefusedInputError(f"This gallery has no subject number {subject_id}.")


def _shown(subject: Subject, code: int = status.HTTP_200_OK) -> Response:
    return Response(SubjectDetailSerializer(Subject.objects.get(pk=subject.pk)).data, code)


@extend_schema(parameters=[OpenApiParameter("q", description="Part of a name or key.")])
class SubjectList(generics.ListAPIView):
    """A gallery's subjects, by name."""

    serializer_class = SubjectSerializer

    def get_queryset(self) -> QuerySet[Subject]:
        subjects = Subject.objects.filter(gallery=browse_gallery(self.request, self.kwargs["gallery_id"]))
        query = self.request.query_params.get("q", "").replace("\0", "")
        return (subjects.called(query) if query else subjects).order_by("name", "key")


class SubjectDetail(APIView):
    @extend_schema(responses=SubjectDetailSerializer)
    def get(self, request: Request, gallery_id: int, subject_id: int) -> Response:
        """A subject's record and photos, with those that are held back or set aside."""
        subject = get_subject(request, gallery_id, subject_id)
        audit_browsing(request, subject.gallery, "subject.viewed", subject)
        return _shown(subject)

    @extend_schema(request=RecordChangeSerializer, responses=SubjectDetailSerializer)
    def patch(self, request: Request, gallery_id: int, subject_id: int) -> Response:
        """Change a subject's key, name, expiry or fields."""
        subject = get_subject(request, gallery_id, subject_id, *ENROLLERS)
        given = validated(RecordChangeSerializer, request)
        key, record = given.pop("key", None), fields.read_fields(given.pop("fields", {}))
        record |= {name: value and str(value) for name, value in given.items()}
        particulars.change_record(subject, record, key=key, by=staff(request))
        return _shown(subject)


class SubjectRole(APIView):
    @extend_schema(request=RoleSerializer, responses=SubjectDetailSerializer)
    def put(self, request: Request, gallery_id: int, subject_id: int) -> Response:
        """Withdraw a subject, or give a withdrawn one a role."""
        subject = get_subject(request, gallery_id, subject_id, *ENROLLERS)
        corrections.change_role(subject, validated(RoleSerializer, request)["role"], by=staff(request))
        return _shown(subject)


class PhotoRemoval(APIView):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, gallery_id: int, subject_id: int, photo_id: UUID) -> Response:
        """Remove a photo. One that a past search or interview may have shown is only set aside."""
        photos = _photos_of(get_subject(request, gallery_id, subject_id, *ENROLLERS))
        corrections.remove_photos([get_object_or_404(photos, pk=photo_id)], by=staff(request))
        return Response(status=status.HTTP_204_NO_CONTENT)


class PhotoMove(APIView):
    @extend_schema(request=MoveSerializer, responses=SubjectDetailSerializer)
    def post(self, request: Request, gallery_id: int, subject_id: int) -> Response:
        """Move photos to another subject. To accept one that is held back, move it to its own subject."""
        subject = get_subject(request, gallery_id, subject_id, *ENROLLERS)
        given = validated(MoveSerializer, request)
        corrections.move_photos(
            _chosen(subject, given["photos"]), _other(subject, given["to"]), by=staff(request)
        )
        return _shown(subject)


class SubjectSplit(APIView):
    @extend_schema(request=SplitSerializer, responses={201: SubjectDetailSerializer})
    def post(self, request: Request, gallery_id: int, subject_id: int) -> Response:
        """Give some of a subject's photos a new record, which is returned."""
        subject = get_subject(request, gallery_id, subject_id, *ENROLLERS)
        given = validated(SplitSerializer, request)
        new = corrections.split(_chosen(subject, given.pop("photos")), **given, by=staff(request))
        return _shown(new, status.HTTP_201_CREATED)


class SubjectMerge(APIView):
    @extend_schema(request=MergeSerializer, responses=SubjectDetailSerializer)
    def post(self, request: Request, gallery_id: int, subject_id: int) -> Response:
        """Make this subject a second name of another, which is returned."""
        subject = get_subject(request, gallery_id, subject_id, *ENROLLERS)
        kept = _other(subject, validated(MergeSerializer, request)["into"])
        merging.merge(subject, into=kept, by=staff(request))
        return _shown(kept)


class SubjectUnmerge(APIView):
    @extend_schema(request=ChosenPhotosSerializer, responses=SubjectDetailSerializer)
    def post(self, request: Request, gallery_id: int, subject_id: int) -> Response:
        """Make a second name a subject again, with the photos that it brought or with those given."""
        alias = get_subject(request, gallery_id, subject_id, *ENROLLERS)
        photos = _chosen(alias.merged_into or alias, validated(ChosenPhotosSerializer, request)["photos"])
        merging.unmerge(alias, photos, by=staff(request))
        return _shown(alias)


class HeldPhotoList(generics.ListAPIView):
    """Photos that seem to show someone other than the subject in `kept_for`. Move, split or remove each."""

    serializer_class = PhotoSerializer

    def get_queryset(self) -> QuerySet[Photo]:
        return strangers.held_photos(browse_gallery(self.request, self.kwargs["gallery_id"], *ENROLLERS))


class DuplicateList(generics.ListAPIView):
    """Pairs of subjects that may be one person."""

    serializer_class = DuplicateSerializer

    def get_queryset(self) -> QuerySet[DuplicateFlag]:
        return duplicates.open_flags(browse_gallery(self.request, self.kwargs["gallery_id"], *ENROLLERS))


class DuplicateDecision(APIView):
    @extend_schema(request=DuplicateDecisionSerializer, responses={204: None})
    def post(self, request: Request, gallery_id: int, flag_id: int) -> Response:
        """Merge the two subjects, or keep them apart."""
        flags = duplicates.open_flags(browse_gallery(request, gallery_id, *ENROLLERS))
        flag = get_object_or_404(flags, pk=flag_id)
        merging.resolve(flag, **validated(DuplicateDecisionSerializer, request), by=staff(request))
        return Response(status=status.HTTP_204_NO_CONTENT)
