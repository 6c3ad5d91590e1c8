"""Writing what a record says about a person: their key, name, expiry and fields."""

from collections.abc import Iterable, Mapping
from datetime import date
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from records.accounts import audit
from records.accounts.models import User
from records.gallery import fields
from records.gallery.galleries import clean_name, lock
from records.gallery.models import NAME_LENGTH, FieldsVersion, Gallery, Subject
from semface_core.errors import RefusedInputError

if TYPE_CHECKING:
    from records.gallery.sources import Entry

NAME = "name"


def record_of(subject: Subject) -> dict[str, Any]:
    """In the form in which a manifest's row gives it."""
    expiry = subject.expires_on.isoformat() if subject.expires_on else None
    return {**subject.fields, NAME: subject.name, fields.EXPIRY: expiry}


def differences(subject: Subject, record: Mapping[str, Any]) -> list[str]:
    present = record_of(subject)
    return [name for name, value in record.items() if present.get(name) != value]


def in_words(names: Iterable[str]) -> str:
    return ", ".join(map(fields.label_of, names)) + "."


def new_subject(gallery: Gallery, entry: "Entry", revision: int) -> Subject:
    """Call it with the gallery locked."""
    subject = Subject(gallery=gallery, key=entry.subject, name=entry.subject, role=entry.role)
    subject.is_synthetic, subject.revision = entry.is_synthetic, revision
    _write(subject, entry.record)
    return subject


def locked(subject: Subject) -> Subject:
    """As it is now, and stays until the transaction ends."""
    lock(subject.gallery_id)
    current = Subject.objects.filter(pk=subject.pk).first()
    if current is None or current.is_restricted:
        raise RefusedInputError(_("This record is restricted or erased, so it cannot be changed."))
    return current


@transaction.atomic
def change_record(
    subject: Subject, record: Mapping[str, Any], *, key: str | None = None, by: User | None = None
) -> list[str]:
    """Returns what changed. None empties a field, and those that `record` lacks stay as they are."""
    subject = locked(subject)
    changes = {name: record[name] for name in differences(subject, record)}
    if (expiry := changes.get(fields.EXPIRY)) and date.fromisoformat(expiry) < timezone.localdate():
        raise RefusedInputError(
            _("That expiry has passed. Check the year: they would be erased within the hour.")
        )
    changed = list(changes)
    if key is not None and clean_name(key) != subject.key:
        subject.key = free_key(subject.gallery, key)
        changed.append("key")
    if changed:
        _write(subject, changes)
        audit.record(by, "subject.changed", subject, fields=sorted(changed))
    return changed


def free_key(gallery: Gallery, key: str) -> str:
    key = checked(key)
    if gallery.subjects.filter(key=key).exists():
        raise RefusedInputError(_('Another subject has the key "%(key)s".') % {"key": key})
    return key


def checked(name: str) -> str:
    name = clean_name(name)
    if not name or len(name) > NAME_LENGTH or "\0" in name:
        raise RefusedInputError(f"A key or name needs 1 to {NAME_LENGTH} printable characters.")
    return name


def _write(subject: Subject, record: Mapping[str, Any]) -> None:
    changes, before = dict(record), subject.fields
    subject.name = checked(changes.pop(NAME, subject.name))
    if fields.EXPIRY in changes:
        expiry = changes.pop(fields.EXPIRY)
        subject.expires_on = expiry and date.fromisoformat(expiry)
    subject.fields = fields.changed(before, changes)
    subject.save()
    if subject.fields != before:
        FieldsVersion.objects.create(gallery_id=subject.gallery_id, subject=subject, values=subject.fields)
