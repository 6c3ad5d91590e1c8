"""Rating a gallery's faces with fitted models, and storing the result as a snapshot."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.core.files.base import ContentFile
from django.db import transaction

from foundation.jobs.registry import Progress, no_progress
from foundation.jobs.runner import TryAgainError
from labelling.training import snapshots
from labelling.training.models import Method, Run, Snapshot
from records.gallery.models import Gallery, Subject, SubjectQuerySet
from records.gallery.vectors import BATCH, batches, subject_features
from semface_core import arrays
from semface_core.attributes import KEYS
from semface_core.features import Stacked
from semface_core.types import LOOK_WIDTH, Arrays, Ints, Signatures

MAX_PARTS = 32
"""Past this many files, the next snapshot is stored whole, so that loading one stays quick."""


class SubjectsVanishedError(TryAgainError):
    def __init__(self) -> None:
        super().__init__("Someone was erased or merged while the work ran.")


@dataclass(frozen=True)
class Known:
    """Signatures that the fit itself gave, which draw on a subject's own labels."""

    subject_ids: Ints
    signatures: Mapping[str, Signatures]


def current_revision(gallery: Gallery) -> int:
    """Read before the subjects are, so that a change made meanwhile is picked up again later."""
    return Gallery.objects.values_list("revision", flat=True).get(pk=gallery.pk)


def rate_subjects(
    subjects: SubjectQuerySet, models: Mapping[str, Arrays], progress: Progress, known: Known | None = None
) -> Arrays:
    rows = list(subjects.order_by("pk").values_list("pk", "role", "is_restricted", "merged_into"))
    ids = np.array([row[0] for row in rows], np.int64)
    in_use = np.array([not restricted and alias is None for _pk, _role, restricted, alias in rows], bool)
    part = {
        "subject_ids": ids,
        "in_use": in_use,
        "searchable": in_use & np.array([row[1] == Subject.Role.SEARCH for row in rows], bool),
    }
    for method in models:
        part[f"{method}.mean"], part[f"{method}.sd"] = np.full((2, len(ids), len(KEYS)), np.nan, np.float32)
    part[snapshots.LOOK] = np.zeros((len(ids), LOOK_WIDTH), np.float16)

    def put(method: str, at: Any, signatures: Signatures) -> None:
        part[f"{method}.mean"][at], part[f"{method}.sd"][at] = signatures.mean, signatures.sd
        if signatures.look is not None:
            part[snapshots.LOOK][at] = signatures.look

    unrated = in_use.copy()
    if known:
        _both, here, there = np.intersect1d(ids, known.subject_ids, return_indices=True)
        if len(there) < len(known.subject_ids):
            raise SubjectsVanishedError
        unrated[here] = False
        for method in models:
            put(method, here, known.signatures[method].select(there))

    def rate(at: Ints, features: Stacked) -> None:
        for method, model in models.items():
            put(method, at, snapshots.estimator(method).rate(model, features))

    remaining = np.flatnonzero(unrated)
    # One batch is rated while the next is read.
    with ThreadPoolExecutor(1) as pool:
        rated = pool.submit(lambda: None)
        for start in range(0, len(remaining), BATCH):
            progress(start, len(remaining), "Rating faces")
            at = remaining[start : start + BATCH]
            features = subject_features(ids[at].tolist())
            if not features.counts.all():
                raise SubjectsVanishedError
            rated.result()
            rated = pool.submit(rate, at, features)
        rated.result()
    return part


def write_part(part: Arrays, *, revision: int, is_whole: bool, searchable_count: int) -> Snapshot:
    """The file is whole before any row points at it. The caller saves the row."""
    snapshot = Snapshot(gallery_revision=revision, is_whole=is_whole, searchable_count=int(searchable_count))
    snapshot.file.save("snapshot", ContentFile(arrays.dump(part)), save=False)
    return snapshot


def lock_and_confirm(gallery: Gallery, part: Arrays, *, files: Sequence[Any]) -> None:
    """Keep erasure out for this transaction, and give up if it came first, since it missed these files."""
    locked = Gallery.objects.select_for_update(no_key=True).filter(pk=gallery.pk).exists()
    ids = part["subject_ids"]
    present = Subject.objects.filter(gallery=gallery, pk__range=(ids[0], ids[-1])) if len(ids) else None
    if not locked or (
        present is not None and not np.isin(ids, list(present.values_list("pk", flat=True))).all()
    ):
        for file in files:
            file.delete(save=False)
        raise SubjectsVanishedError


def changed_since(snapshot: Snapshot) -> SubjectQuerySet:
    return Subject.objects.filter(gallery=snapshot.run.gallery_id, revision__gt=snapshot.gallery_revision)


def was_fitted_to(run: Run, subject_ids: Sequence[int]) -> bool:
    fitted = snapshots.subject_ids_in(str(run.models_file.name))
    return any(np.isin(batch, fitted).any() for batch in batches(subject_ids))


def extend(snapshot: Snapshot, progress: Progress = no_progress) -> None:
    """Follow a snapshot with one that has the subjects who changed since, rated by the same models."""
    run = snapshot.run
    revision = current_revision(run.gallery)
    models = {method: snapshots.model_of(run, method) for method in Method.values}
    part = rate_subjects(changed_since(snapshot), models, progress)
    names = snapshots.part_names(snapshot)
    is_whole = len(names) >= MAX_PARTS
    earlier = [snapshots.read_arrays(name, () if is_whole else snapshots.MEMBERSHIP) for name in names]
    whole = snapshots.overlaid([*earlier, part])
    stored = whole if is_whole else part
    following = write_part(
        stored, revision=revision, is_whole=is_whole, searchable_count=whole["searchable"].sum()
    )
    with transaction.atomic():
        lock_and_confirm(run.gallery, stored, files=[following.file])
        following.run = run
        following.save()
