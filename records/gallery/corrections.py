"""Putting right which photos a record has, and its role. Past searches keep what they showed."""

from collections.abc import Collection, Sequence

from django.db import transaction
from django.utils.translation import gettext as _

from records.accounts import audit
from records.accounts.models import User
from records.gallery import duplicates, hooks, particulars
from records.gallery.galleries import mark_changed
from records.gallery.history import reassign
from records.gallery.models import Embedding, FormerPhoto, Photo, Subject
from semface_core.errors import RefusedInputError
from semface_core.vision.packs import identity_model_id


def _locked(photos: Collection[Photo]) -> tuple[Subject, list[Photo]]:
    """The record that has them all, and the photos as they are now."""
    owners = {photo.owner_id for photo in photos}
    owner = Subject.objects.filter(pk__in=owners).first()
    if owner is None or len(owners) != 1:
        raise RefusedInputError(_("Choose one or more of this person's photos."))
    owner = particulars.locked(owner)
    wanted = {photo.pk for photo in photos}
    current = list(
        (owner.photos.all() | owner.photos_aside.all()).filter(pk__in=wanted).order_by("created_at")
    )
    if len(current) != len(wanted):
        raise RefusedInputError(_("Someone has just moved or removed that photo."))
    return owner, current


def _require_another_photo(owner: Subject, leaving: Collection[Photo]) -> None:
    if not owner.merged_into_id and not owner.photos.exclude(pk__in=[photo.pk for photo in leaving]).exists():
        raise RefusedInputError(
            _("A record needs a photo. Add the right one first, or merge or withdraw the whole record.")
        )


@transaction.atomic
def remove_photos(photos: Collection[Photo], *, by: User | None = None, by_hand: bool = True) -> None:
    """Each is deleted, unless a search or an interview may have shown it. Then it is only set aside."""
    owner, current = _locked(photos)
    _require_another_photo(owner, current)
    past, numbers = hooks.past_of(owner), [photo.pk for photo in current]
    for photo in current:
        was_shown = past.was_ranked or past.was_shown_to_a_witness or photo.departures.exists()
        if photo.is_held or not was_shown:
            FormerPhoto.objects.create(
                subject=owner, sha256=photo.sha256, joined_at=photo.created_at, by_hand=by_hand
            )
            photo.delete()
        elif photo.subject_id:
            reassign([photo], aside_for=owner, by_hand=by_hand)
        else:
            raise RefusedInputError(
                _("That photo is kept because a past search or interview may have shown it.")
            )
    mark_changed(owner.gallery_id, [owner.pk])
    audit.record(by, "photos.removed", owner, photos=numbers)


@transaction.atomic
def move_photos(photos: Collection[Photo], to: Subject, *, by: User | None = None) -> None:
    """Moving a photo that is held back or set aside to its own record accepts it."""
    owner, current = _locked(photos)
    to = particulars.locked(to.merged_into or to)
    if to.gallery_id != owner.gallery_id or to.role != owner.role:
        raise RefusedInputError(_("A photo can move only to a subject of the same gallery and role."))
    if to.photos.filter(sha256__in=[photo.sha256 for photo in current]).exists():
        raise RefusedInputError(_("%(subject)s already has that photo.") % {"subject": to})
    _move(owner, current, to)
    action = "photos.accepted" if to == owner else "photos.moved"
    audit.record(by, action, to, other=owner.pk, photos=[photo.pk for photo in current])


@transaction.atomic
def split(photos: Collection[Photo], *, key: str, name: str = "", by: User | None = None) -> Subject:
    """Give these photos a record of their own."""
    owner, current = _locked(photos)
    key = particulars.free_key(owner.gallery, key)
    new = Subject.objects.create(
        gallery=owner.gallery,
        key=key,
        name=particulars.checked(name.strip() or key),
        role=owner.role,
        is_synthetic=owner.is_synthetic,
        expires_on=owner.expires_on,
    )
    duplicates.keep_apart(owner, new)
    _move(owner, current, new)
    audit.record(by, "subject.split", new, other=owner.pk, photos=[photo.pk for photo in current])
    return new


def _move(owner: Subject, photos: Sequence[Photo], to: Subject) -> None:
    _require_another_photo(owner, photos)
    vectors = Embedding.objects.filter(photo__in=photos, model=identity_model_id(owner.gallery.pack))
    if vectors.count() < len(photos):
        raise RefusedInputError(_("The gallery has changed its model pack since. Upload the photo again."))
    reassign(photos, to=to)
    mark_changed(owner.gallery_id, [owner.pk, to.pk])
    duplicates.flag_duplicates(owner.gallery, [owner.pk, to.pk])


@transaction.atomic
def change_role(subject: Subject, role: str, *, by: User | None = None) -> None:
    """Withdraw someone from searches, interviews and crowd studies, or put a withdrawn one back in a role."""
    subject = particulars.locked(subject.merged_into or subject)
    if role not in Subject.Role.values:
        raise RefusedInputError(_("Choose a role."))
    if role == subject.role:
        return
    if role == Subject.Role.WITHDRAWN:
        mark_changed(subject.gallery_id, [subject.pk], role=role, resembles_searchable=False)
        audit.record(by, "subject.withdrawn", subject, role=subject.role)
    elif subject.role == Subject.Role.WITHDRAWN:
        _reinstate(subject, role, by)
    else:
        raise RefusedInputError(_("Withdraw the subject first."))


def _reinstate(subject: Subject, role: str, by: User | None) -> None:
    past = hooks.past_of(subject)
    if role == Subject.Role.SEARCH and past.was_shown_to_a_witness:
        raise RefusedInputError(_("A witness has been shown this face, so it can never be searched for."))
    if role != Subject.Role.SEARCH and past.was_ranked_in_a_case:
        raise RefusedInputError(
            _("A case's search has ranked this face, so it can never be shown to others.")
        )
    names = [subject.pk, *subject.aliases.values_list("pk", flat=True)]
    mark_changed(subject.gallery_id, names, role=role)
    duplicates.flag_duplicates(subject.gallery, [subject.pk])
    audit.record(by, "subject.reinstated", subject, role=role)
