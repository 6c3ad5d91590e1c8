"""Fetch a gallery and authorise the user, in one step."""

from django.core.exceptions import PermissionDenied
from django.http import FileResponse, Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from records.accounts.access import AnyRequest, staff
from records.accounts.models import Role
from records.gallery.models import Gallery, Photo, Subject

ENROLLERS = (Role.RESEARCHER, Role.INVESTIGATOR)


def get_gallery(request: AnyRequest, gallery_id: int, *roles: Role) -> Gallery:
    """For what shows and changes none of its people."""
    return get_object_or_404(Gallery.objects.visible_to(staff(request, *roles)), pk=gallery_id)


def browse_gallery(request: AnyRequest, gallery_id: int, *roles: Role) -> Gallery:
    """For whatever shows, exports or changes its people's names, faces or records."""
    gallery = get_gallery(request, gallery_id, *roles)
    if not gallery.is_browsable_by(staff(request)):
        raise PermissionDenied(_("Only this gallery's custodians may see or change who is in it."))
    return gallery


def get_subject(request: AnyRequest, gallery_id: int, subject_id: int, *roles: Role) -> Subject:
    return get_object_or_404(browse_gallery(request, gallery_id, *roles).subjects, pk=subject_id)


def portrait_response(photo: Photo) -> FileResponse:
    """A photo's aligned portrait, with no name. The caller has checked that this visitor may see it."""
    return FileResponse(photo.portrait.open(), content_type="image/jpeg", filename="face.jpg")


def subject_portrait_response(subject_id: int) -> FileResponse:
    """The portrait of a subject's first photo; see `portrait_response`."""
    person = Subject.objects.filter(pk=subject_id).values_list("merged_into", flat=True).first() or subject_id
    photo = Photo.objects.filter(subject=person).order_by("created_at").first()
    if photo is None:
        raise Http404
    return portrait_response(photo)
