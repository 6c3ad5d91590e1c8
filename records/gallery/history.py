"""Which photos a record had at a given moment, so that a correction never changes a past search."""

from collections.abc import Collection, Iterable
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from records.gallery.models import FormerPhoto, Photo, Subject
from records.gallery.vectors import batches


def reassign(
    photos: Iterable[Photo],
    *,
    to: Subject | None = None,
    aside_for: Subject | None = None,
    by_hand: bool = True,
) -> None:
    """Every photo that changes record does so here. They keep their order."""
    now = timezone.now()
    for number, photo in enumerate(photos):
        owner = photo.owner_id
        # One that was held back was never in the record, but a sync must not offer it again.
        if photo.subject_id or (photo.is_held and to and owner != to.pk):
            FormerPhoto.objects.create(
                subject_id=owner,
                photo=photo if photo.subject_id else None,
                sha256=photo.sha256,
                joined_at=photo.created_at,
                left_at=now,
                by_hand=by_hand,
            )
        photo.subject, photo.kept_for, photo.is_held = to, aside_for, False
        photo.created_at = now + timedelta(microseconds=number)
        photo.save(update_fields=["subject", "kept_for", "is_held", "created_at"])


def photos_gone_since(moment: datetime) -> QuerySet[FormerPhoto]:
    """Those that were in a record then, and have left it."""
    gone = FormerPhoto.objects.filter(joined_at__lte=moment, left_at__gt=moment).exclude(photo=None)
    return gone.exclude(photo__subject__is_restricted=True)


def first_photos(subject_ids: Collection[int], at: datetime | None = None) -> dict[int, UUID]:
    """The photo that stood for each subject at that moment, or else the one that does now."""
    first: dict[int, UUID] = {}
    for batch in batches(list(subject_ids)):
        rows = Subject.objects.filter(pk__in=batch).values_list("pk", "merged_into")
        people = {pk: person or pk for pk, person in rows}
        present = Photo.objects.filter(subject__in=people.values()).values_list("created_at", "subject", "pk")
        gone = (
            photos_gone_since(at).filter(subject__in=batch).values_list("joined_at", "subject", "photo")
            if at
            else []
        )
        earliest = {owner: photo for _at, owner, photo in sorted([*present, *gone], reverse=True)}
        first |= {
            pk: photo for pk, person in people.items() if (photo := earliest.get(pk) or earliest.get(person))
        }
    return first
