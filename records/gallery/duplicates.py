"""Flagging one face under two names. `merging` has what a person may decide."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from uuid import UUID

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from foundation.jobs.models import Queue
from foundation.jobs.registry import Progress, job
from records.gallery.models import DuplicateFlag, Embedding, Gallery, Subject
from records.gallery.vectors import batches, identity_vectors
from semface_core.vision.packs import identity_model_id, similarity, thresholds

SIMILARITIES_AT_ONCE = 20_000_000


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
    with transaction.atomic():
        flag_pairs(pairs)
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


def flag_pairs(pairs: Collection[tuple[int, int]]) -> None:
    """In a transaction. It passes over anyone who was erased before that began."""
    present: set[int] = set()
    for batch in batches(sorted({pk for pair in pairs for pk in pair})):
        present.update(Subject.objects.filter(pk__in=batch).values_list("pk", flat=True))
    whole = [pair for pair in sorted(pairs) if present.issuperset(pair)]
    flags = [DuplicateFlag(subject_id=max(pair), other_id=min(pair)) for pair in whole]
    DuplicateFlag.objects.bulk_create(flags, ignore_conflicts=True)


def open_flags(gallery: Gallery) -> QuerySet[DuplicateFlag]:
    flags = DuplicateFlag.objects.filter(subject__gallery=gallery, resolved_at=None).order_by("pk")
    return flags.exclude(subject__role=Subject.Role.WITHDRAWN).exclude(other__role=Subject.Role.WITHDRAWN)


def keep_apart(first: Subject, second: Subject) -> None:
    """Note that someone has said that these are two people."""
    earlier, later = sorted((first.pk, second.pk))
    DuplicateFlag.objects.update_or_create(
        subject_id=later, other_id=earlier, defaults={"resolved_at": timezone.now()}
    )


def matching_photos(gallery: Gallery, flags: Iterable[DuplicateFlag]) -> dict[int, tuple[UUID, UUID]]:
    """By flag, the photo of `subject` and that of `other` which are most alike."""
    pairs = {flag.pk: (flag.subject_id, flag.other_id) for flag in flags}
    stored = Embedding.objects.filter(
        model=identity_model_id(gallery.pack),
        photo__subject__in={pk for pair in pairs.values() for pk in pair},
    )
    photos, vectors = defaultdict(list), defaultdict(list)
    for owner, photo, vector in stored.values_list("photo__subject", "photo", "vector"):
        photos[owner].append(photo)
        vectors[owner].append(np.frombuffer(vector, np.float32))
    matching = {}
    for flag, (first, second) in pairs.items():
        if photos[first] and photos[second]:
            best = int(similarity(np.array(vectors[first]), np.array(vectors[second])).argmax())
            row, column = divmod(best, len(photos[second]))
            matching[flag] = photos[first][row], photos[second][column]
    return matching
