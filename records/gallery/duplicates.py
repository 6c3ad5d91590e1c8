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
from records.gallery.vectors import batches, identity_vectors
from semface_core.errors import RefusedInputError
from semface_core.vision.packs import thresholds

SIMILARITIES_AT_ONCE = 20_000_000
MOST_SEARCHABLE_FIRST = (Subject.Role.SEARCH, Subject.Role.REFERENCE, Subject.Role.STUDY)


def flag_duplicates(gallery: Gallery, subject_ids: Sequence[int]) -> None:
    """Flag, for each photo of these subjects, the closest other subject if they are close enough.

    Searchable subjects and the rest are looked through separately, and a searchable one is flagged with all
    of the rest that are close. A far weaker likeness to a searchable person keeps a face from witnesses.
    That needs no decision: it is mostly chance, and another reference serves as well.
    """
    if not subject_ids:
        return
    stored = identity_vectors(gallery)
    owners = stored.subject_ids
    new = np.flatnonzero(np.isin(owners, subject_ids))
    limits = thresholds(gallery.pack)
    pairs: set[tuple[int, int]] = set()
    likenesses: set[tuple[int, int]] = set()
    step = max(1, SIMILARITIES_AT_ONCE // max(len(owners), 1))
    for rows in (new[start : start + step] for start in range(0, len(new), step)):
        for row, scores in zip(rows, stored.vectors[rows] @ stored.vectors.T, strict=True):
            own, is_searchable = int(owners[row]), stored.searchable[row]
            alike = np.flatnonzero(scores >= limits.same_person)
            alike = alike[(owners[alike] != own) & ~stored.synthetic[alike]]
            across = owners[alike[stored.searchable[alike] != is_searchable]].tolist()
            likenesses.update((other, own) if is_searchable else (own, other) for other in across)
            close = alike[scores[alike] >= limits.duplicate]
            close = close[np.argsort(-scores[close], kind="stable")]
            searchable, shown = close[stored.searchable[close]], close[~stored.searchable[close]]
            flagged = [*searchable[:1], *(shown if is_searchable else shown[:1])]
            pairs.update((own, int(owner)) for owner in owners[flagged])
    _flag(pairs)
    _withhold(gallery, likenesses, examined=set(owners[new[~stored.searchable[new]]].tolist()))


def _withhold(gallery: Gallery, likenesses: set[tuple[int, int]], examined: set[int]) -> None:
    """`likenesses` pairs a shown face with a searchable one. For the `examined` faces it is complete."""
    decided = DuplicateFlag.objects.filter(subject__gallery=gallery).exclude(resolved_at=None)
    told_apart = set(decided.values_list("subject", "other"))
    withheld = {pair[0] for pair in likenesses if (max(pair), min(pair)) not in told_apart}
    for resembles, ids in ((True, withheld), (False, examined - withheld)):
        for batch in batches(sorted(ids)):
            changed = Subject.objects.filter(pk__in=batch).exclude(resembles_searchable=resembles)
            changed.update(resembles_searchable=resembles)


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
    else:
        for subject in (flag.subject, flag.other):
            if subject.resembles_searchable:
                enqueue(look_for_duplicates, subject_id=subject.pk)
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
    withheld = kept.role != Subject.Role.SEARCH and (kept.resembles_searchable or alias.resembles_searchable)
    mark_changed(kept.gallery_id, [kept.pk], resembles_searchable=withheld)
    # Each may have been the other's closest match, in front of a third name.
    enqueue(look_for_duplicates, subject_id=kept.pk)
