"""Storing comparisons that were made elsewhere: all rows or none, and never the same labels twice."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import transaction
from django.utils import timezone

from foundation.jobs.registry import Progress, no_progress
from foundation.locks import alone
from labelling.crowd import bulk, repeats
from labelling.crowd.jobs import request_ratings
from labelling.crowd.models import NAME_LENGTH, Comparison, LabelImport, Worker
from labelling.crowd.parsing import Batch, parse
from labelling.training.erasure import forget_labels
from records.accounts import audit
from records.accounts.models import User
from records.gallery.expiry import require_unexpired
from records.gallery.models import Gallery
from records.gallery.vectors import batches
from semface_core.attributes import COLUMN, KEYS
from semface_core.errors import RefusedInputError
from semface_core.types import Comparisons, Ints

ROWS_PER_INSERT = 5000


@dataclass(frozen=True)
class Report:
    added: int
    already_stored: int
    not_evidence: int
    """Rows marked as inferred or predicted, which are passed over."""
    unsure: int
    workers: int
    by_attribute: dict[str, int]
    dry_run: bool

    def __str__(self) -> str:
        notes = [
            f"{'Would add' if self.dry_run else 'Added'} {self.added:,} comparisons.",
            f'{self.unsure:,} of them say "can\'t tell".' * bool(self.unsure),
            f"{self.already_stored:,} were already stored." * bool(self.already_stored),
            f"{self.not_evidence:,} inferred or predicted rows were passed over." * bool(self.not_evidence),
        ]
        return " ".join(filter(None, notes))


def import_comparisons(
    gallery: Gallery,
    data: bytes,
    *,
    name: str = "",
    attribute: str = "",
    dry_run: bool = False,
    by: User | None = None,
    progress: Progress = no_progress,
) -> Report:
    """`name` is the file's, and `attribute` is for rows that name none."""
    require_unexpired(gallery)
    return _store(gallery, parse(gallery, data, attribute, progress), name, dry_run, by, progress)


def store_simulated(
    gallery: Gallery, subject_pks: Sequence[int] | Ints, labels: Mapping[str, Comparisons]
) -> Report:
    """Store labels that no person gave, marked as such. Face numbers index `subject_pks`."""
    pks = np.asarray(subject_pks)
    rows = np.concatenate(
        [
            np.column_stack(
                [each.worker, np.full(len(each), COLUMN[key]), pks[each.left], pks[each.right], each.outcome]
            )
            for key, each in labels.items()
        ]
    )
    numbers, rows[:, 0] = np.unique(rows[:, 0], return_inverse=True)
    workers = [Worker(name=f"simulated-{number + 1}", source=Worker.Source.SIMULATED) for number in numbers]
    return _store(gallery, Batch(workers, rows), "Simulated crowd", False, None, no_progress)


@alone()
def undo_import(label_import: LabelImport, *, by: User | None = None) -> None:
    """Delete the labels that it added, the workers who are left with none, and the models fitted since."""
    label_import.refresh_from_db()
    gallery = label_import.gallery
    if label_import.undone_at:
        return
    removed, _by_model = gallery.comparisons.filter(label_import=label_import).delete()
    gallery.workers.filter(study=None, withdrawn_at=None, comparisons=None).delete()
    label_import.undone_at = timezone.now()
    label_import.save(update_fields=["undone_at"])
    request_ratings(gallery.pk)
    forget_labels(gallery, given_from=label_import.created_at)
    audit.record(by, "comparisons.import_undone", gallery, label_import=label_import.pk, removed=removed)


def _store(
    gallery: Gallery, batch: Batch, name: str, dry_run: bool, by: User | None, progress: Progress
) -> Report:
    with bulk.large_cache(), nullcontext() if dry_run else transaction.atomic():
        if not dry_run:
            # Two imports of one file must not both find its rows new.
            Gallery.objects.select_for_update(no_key=True).get(pk=gallery.pk)
            _require_present(gallery, np.unique(batch.rows[:, 2:4]).tolist())
        matched = repeats.match(gallery, batch)
        workers, rows = matched.workers, batch.rows[matched.is_new]
        report = Report(
            added=len(rows),
            already_stored=len(batch.rows) - len(rows),
            not_evidence=batch.not_evidence,
            unsure=int((rows[:, 4] == 0).sum()),
            workers=len(np.unique(rows[:, 0])),
            by_attribute={KEYS[column]: int(n) for column, n in enumerate(np.bincount(rows[:, 1])) if n},
            dry_run=dry_run,
        )
        if len(rows) and not dry_run:
            for worker in workers:
                worker.gallery = gallery
            Worker.objects.bulk_create([worker for worker in workers if worker.pk is None])
            rows[:, 0] = np.array([worker.pk for worker in workers])[rows[:, 0]]
            _insert(
                gallery.label_imports.create(name=name[-NAME_LENGTH:], added=len(rows), created_by=by),
                rows,
                progress,
            )
            request_ratings(gallery.pk)
            audit.record(by, "comparisons.imported", gallery, added=report.added, workers=report.workers)
    return report


def _require_present(gallery: Gallery, subject_ids: list[int]) -> None:
    if any(gallery.subjects.filter(pk__in=some).count() < len(some) for some in batches(subject_ids)):
        raise RefusedInputError("Someone in the file was erased while it was read. Nothing was imported.")


def _insert(label_import: LabelImport, rows: Ints, progress: Progress) -> None:
    shared: dict[str, Any] = {
        "gallery": label_import.gallery_id,
        "label_import": label_import.pk,
        "created_at": label_import.created_at,
    }
    for start in range(0, len(rows), ROWS_PER_INSERT):
        progress(start, len(rows), "Storing")
        columns = dict(zip(repeats.FIELDS, rows[start : start + ROWS_PER_INSERT].T, strict=True))
        bulk.insert(Comparison, columns, **shared)
