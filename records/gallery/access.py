"""Fetch a gallery and authorise the user, in one step."""

from datetime import datetime

from django.core.exceptions import PermissionDenied
from django.db.models import Model
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from records.accounts import audit
from records.accounts.access import AnyRequest, staff
from records.accounts.models import Role
from records.gallery.history import first_photos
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


def get_gallery_to_delete(request: AnyRequest, gallery_id: int) -> Gallery:
    """Whoever may fill it may undo that, and so may an officer, who need not see who is in it."""
    if staff(request).role == Role.DATA_PROTECTION:
        return get_gallery(request, gallery_id)
    return browse_gallery(request, gallery_id, *ENROLLERS)


def get_subject(request: AnyRequest, gallery_id: int, subject_id: int, *roles: Role) -> Subject:
    return get_object_or_404(browse_gallery(request, gallery_id, *roles).subjects, pk=subject_id)


def portrait_response(photo: Photo) -> FileResponse:
    """A photo's aligned portrait, with no name. The caller has checked that this visitor may see it."""
    return FileResponse(photo.portrait.open(), content_type="image/jpeg", filename="face.jpg")


def subject_portrait_response(subject_id: int, at: datetime | None = None) -> FileResponse:
    """The portrait of a subject's first photo, now or at that moment; see `portrait_response`."""
    return portrait_response(get_object_or_404(Photo, pk=first_photos([subject_id], at).get(subject_id)))


def audit_browsing(request: AnyRequest, gallery: Gallery, action: str, target: Model, **details: int) -> None:
    """Browsing a casework gallery could put a name to a pseudonymous candidate, so it leaves a trace."""
    if gallery.is_casework:
        audit.record(staff(request), action, target, **details)
