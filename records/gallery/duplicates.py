"""One face under two names: flagging it, and what a person may decide."""

from collections.abc import Iterable, Sequence

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from foundation.jobs.models import Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import Progress, job
from records.accounts import audit
from records.accounts.models import User
from records.gallery.galleries import mark_changed
from records.gallery.models import DuplicateFlag, Gallery, Subject
from records.gallery.vectors import identity_vectors
from semface_core.errors import RefusedInputError
from semface_core.vision.packs import thresholds

SIMILARITIES_AT_ONCE = 20_000_000
MOST_SEARCHABLE_FIRST = (Subject.Role.SEARCH, Subject.Role.REFERENCE, Subject.Role.STUDY)


def flag_duplicates(gallery: Gallery, subject_ids: Sequence[int]) -> None:
    """Flag, for each photo of these subjects, the closest other subject if they are close enough.

    Searchable subjects and the rest are looked through separately, and a searchable one is flagged with all
    of the rest that are close. So no other likeness hides one to a person whom witnesses must not see.
    """
    if not subject_ids:
        return
    stored = identity_vectors(gallery)
    owners = stored.subject_ids
    new = np.flatnonzero(np.isin(owners, subject_ids))
    threshold = thresholds(gallery.pack).duplicate
    pairs: set[tuple[int, int]] = set()
    step = max(1, SIMILARITIES_AT_ONCE // max(len(owners), 1))
    for rows in (new[start : start + step] for start in range(0, len(new), step)):
        for row, scores in zip(rows, stored.vectors[rows] @ stored.vectors.T, strict=True):
            close = np.flatnonzero(scores >= threshold)
            close = close[(owners[close] != owners[row]) & ~stored.synthetic[close]]
            close = close[np.argsort(-scores[close], kind="stable")]
            searchable, shown = close[stored.searchable[close]], close[~stored.searchable[close]]
            flagged = [*searchable[:1], *(shown if stored.searchable[row] else shown[:1])]
            pairs.update((int(owners[row]), int(owner)) for owner in owners[flagged])
    _flag(pairs)


@job(Queue.QUICK)
def look_for_duplicates(progress: Progress, subject_id: int) -> None:
    """A job, because it reads every identity vector of the gallery."""
    if subject := Subject.objects.filter(pk=subject_id).first():
        flag_duplicates(subject.gallery, [subject.pk])


def _flag(pairs: Iterable[tuple[int, int]]) -> None:
    flags = [DuplicateFlag(subject_id=max(pair), other_id=min(pair)) for pair in sorted(pairs)]
    DuplicateFlag.objects.bulk_create(flags, ignore_conflicts=True)


def open_flags(gallery: Gallery) -> QuerySet[DuplicateFlag]:
    return DuplicateFlag.objects.filter(subject__gallery=gallery, resolved_at=None).order_by("pk")


@transaction.atomic
def resolve(flag: DuplicateFlag, *, same_person: bool, by: User | None = None) -> None:
    if not DuplicateFlag.objects.filter(pk=flag.pk, resolved_at=None).update(resolved_at=timezone.now()):
        raise RefusedInputError("Someone has already decided about these two.")
    if same_person:
        # A person who can be found stays findable, and so is never shown to a witness again.
        kept, alias = sorted(
            (flag.other, flag.subject), key=lambda one: MOST_SEARCHABLE_FIRST.index(one.role)
        )
        _merge(kept, alias)
    audit.record(by, "duplicate.resolved", flag.subject, other=flag.other_id, same_person=same_person)


def _merge(kept: Subject, alias: Subject) -> None:
    if kept.is_restricted or alias.is_restricted:
        raise RefusedInputError("A restricted record cannot be merged.")
    alias.photos.filter(sha256__in=kept.photos.values("sha256")).delete()
    alias.photos.update(subject=kept)
    alias.aliases.update(merged_into=kept)
    inherited = DuplicateFlag.objects.filter(Q(subject=alias) | Q(other=alias), resolved_at=None)
    others = {pk for pair in inherited.values_list("subject", "other") for pk in pair} - {alias.pk, kept.pk}
    inherited.delete()
    _flag((kept.pk, pk) for pk in others)
    mark_changed(kept.gallery_id, [alias.pk], merged_into=kept)
    mark_changed(kept.gallery_id, [kept.pk])
    # Each may have been the other's closest match, in front of a third name.
    enqueue(look_for_duplicates, subject_id=kept.pk)
