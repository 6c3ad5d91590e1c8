"""Creating, finding and changing galleries and their subjects."""

import unicodedata
from collections.abc import Iterable
from typing import Any

from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import F

from records.accounts import audit
from records.accounts.models import Role, User
from records.gallery.expiry import refuse_past_expiry
from records.gallery.models import Gallery, Subject
from records.gallery.signals import subjects_changed
from semface_core.errors import RefusedInputError


def gallery_called(name: str) -> Gallery | None:
    """Letter case and the way accents are stored make no difference."""
    names = dict(Gallery.objects.values_list("name", "pk"))
    twins = (pk for known, pk in names.items() if clean_name(known).casefold() == clean_name(name).casefold())
    return Gallery.objects.filter(pk=names.get(name) or next(twins, 0)).first()


def find_gallery(name: str) -> Gallery:
    """The gallery that a command names."""
    gallery = gallery_called(name)
    if gallery is None:
        known = ", ".join(Gallery.objects.values_list("name", flat=True)[:20]) or "none yet"
        raise RefusedInputError(f'There is no gallery called "{name}". Galleries: {known}.')
    return gallery


def find_or_create_gallery(name: str, *, purpose: str) -> Gallery:
    """Two commands may do this at once."""
    try:
        return gallery_called(name) or create_gallery(name=name, purpose=purpose)
    except (RefusedInputError, IntegrityError):
        if gallery := gallery_called(name):
            return gallery
        raise


@transaction.atomic
def create_gallery(*, name: str, by: User | None = None, **details: Any) -> Gallery:
    gallery = Gallery(name=name, **details)
    if by and by.role == Role.RESEARCHER and gallery.is_casework:
        raise RefusedInputError("A researcher cannot create a casework gallery.")
    refuse_past_expiry(gallery.expires_on)
    _validate(gallery)
    gallery.save()
    if by and gallery.is_casework:
        gallery.custodians.create(user=by)
    audit.record(by, "gallery.created", gallery, purpose=gallery.purpose)
    return gallery


@transaction.atomic
def change_gallery(gallery: Gallery, *, by: User | None = None, **details: Any) -> None:
    refuse_past_expiry(details.get("expires_on"), was=gallery.expires_on)
    for field, value in details.items():
        setattr(gallery, field, value)
    _validate(gallery)
    gallery.save(update_fields=list(details))
    audit.record(by, "gallery.changed", gallery, fields=sorted(details), expires_on=gallery.expires_on)


def _validate(gallery: Gallery) -> None:
    if gallery_called(gallery.name) not in (None, gallery):
        raise RefusedInputError("There is already a gallery with this name.")
    gallery.name = clean_name(gallery.name)
    try:
        gallery.full_clean()
    except ValidationError as error:
        raise RefusedInputError(" ".join(error.messages)) from error


def lock(gallery_id: int) -> None:
    """Keep other writers of its subjects out until the caller's transaction ends."""
    list(Gallery.objects.select_for_update(no_key=True).filter(pk=gallery_id).values_list("pk"))


def next_revision(gallery_id: int) -> int:
    """Lock the gallery until the caller's transaction ends, and return the revision for its changes."""
    galleries = Gallery.objects.filter(pk=gallery_id)
    galleries.update(revision=F("revision") + 1)
    return galleries.values_list("revision", flat=True).get()


@transaction.atomic
def mark_changed(gallery_id: int, subject_ids: Iterable[int], **values: Any) -> None:
    """Update subjects in a way that the published signatures must follow."""
    Subject.objects.filter(pk__in=list(subject_ids)).update(revision=next_revision(gallery_id), **values)
    subjects_changed.send(Gallery, gallery_id=gallery_id)


def clean_name(name: str) -> str:
    """macOS writes accents in file names as separate characters; a spreadsheet does not."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def loosely(name: str) -> str:
    """Excel drops the leading zeros of a key that looks like a number, and pandas adds `.0`."""
    digits = name.removesuffix(".0")
    return digits.lstrip("0") if digits.isdigit() else name.casefold()


class SubjectNames:
    """Finds subjects by the keys in a user's file: exactly, or else loosely if only one fits."""

    def __init__(self, gallery: Gallery, subjects: Iterable[tuple[str, int]] | None = None) -> None:
        self._gallery = gallery
        self._exact = dict(gallery.subjects.values_list("key", "pk") if subjects is None else subjects)
        self._folded: dict[str, list[str]] = {}

    def __getitem__(self, name: str) -> int:
        if name not in self._exact:
            self._exact[name] = self._exact[self._only_spelling(name)]
        return self._exact[name]

    def _only_spelling(self, name: str) -> str:
        if not self._folded:
            for known in self._exact:
                self._folded.setdefault(loosely(known), []).append(known)
        spellings = self._folded.get(loosely(clean_name(name)), [])
        if clean_name(name) in spellings:
            return clean_name(name)
        if len(spellings) > 1:
            raise RefusedInputError(f'"{name}" could be any of {", ".join(spellings)}.')
        if not spellings:
            raise RefusedInputError(f'"{name}" is not a subject of the gallery {self._gallery}.')
        return spellings[0]
