"""Storing comparisons that were made elsewhere: all rows or none, and never the same labels twice."""

import hashlib
import re
from array import array
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePosixPath
from urllib.parse import unquote

import numpy as np
from django.db import transaction
from django.utils import timezone

from foundation.jobs.registry import Progress, no_progress
from foundation.tables import as_key
from foundation.ui.wording import WORDING
from labelling.crowd import bulk
from labelling.crowd.formats import read_rows
from labelling.crowd.jobs import request_ratings
from labelling.crowd.labels import numbered
from labelling.crowd.models import Comparison, Worker
from records.accounts import audit
from records.accounts.models import User
from records.gallery.expiry import require_unexpired
from records.gallery.galleries import SubjectNames
from records.gallery.models import Gallery
from records.gallery.vectors import batches
from semface_core.attributes import COLUMN, KEYS
from semface_core.errors import RefusedInputError
from semface_core.types import Comparisons, Ints

FIELDS = ("worker", "attribute", "left", "right", "outcome")
SIDES = {"left": 1, "right": -1}
UNDECIDED = {"", "tie", "draw", "same", "equal", "none", "unsure", "not_sure", "can't_tell", "cant_tell"}
NOT_EVIDENCE = ("inferred", "predicted")
SHOWN_PROBLEMS = 10
ROWS_PER_INSERT = 5000
_PLATFORM_ID = re.compile(r"[0-9a-fA-F]{24}|[0-9a-fA-F]{32}|A[0-9A-Z]{9,20}|.+@.+")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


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


@dataclass
class _Batch:
    workers: list[Worker] = field(default_factory=list)
    """Not saved. One without a name stands for whoever made a file that names no workers."""
    rows: Ints = field(default_factory=lambda: np.zeros((0, 5), np.int64))
    """Index of `workers`, attribute column, left id, right id and outcome."""
    not_evidence: int = 0


def import_comparisons(
    gallery: Gallery,
    data: bytes,
    *,
    attribute: str = "",
    dry_run: bool = False,
    by: User | None = None,
    progress: Progress = no_progress,
) -> Report:
    """`attribute` is for rows that name none."""
    require_unexpired(gallery)
    return _store(gallery, _parse(gallery, data, attribute, progress), dry_run, by, progress)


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
    return _store(gallery, _Batch(workers, rows), False, None, no_progress)


def attribute_column(text: str) -> int:
    known = {as_key(str(wording.name)): COLUMN[key] for key, wording in WORDING.items()} | COLUMN
    key = as_key(text).replace("color", "colour")
    if not key:
        raise RefusedInputError(
            "no attribute is given. Add an attribute column, or name one for the whole file."
        )
    if key not in known:
        raise RefusedInputError(f'"{text}" is not an attribute. The attributes are {", ".join(KEYS)}.')
    return known[key]


def _parse(gallery: Gallery, data: bytes, default_attribute: str, progress: Progress) -> _Batch:
    batch, numbers = _Batch(), array("q")
    problems: list[tuple[int, str]] = []
    names, column, key = SubjectNames(gallery), cache(attribute_column), cache(as_key)
    subject = cache(lambda text: _subject(names, text))
    worker_numbers: dict[str, int] = {}

    def outcome(text: str, left: int, right: int, *, sides_first: bool) -> int:
        word = key(text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
        if not word or (sides_first and word in SIDES):
            return SIDES.get(word, 0)
        try:
            return {left: 1, right: -1}[subject(text)]
        except (RefusedInputError, KeyError):
            if word in SIDES or word in UNDECIDED:
                return SIDES.get(word, 0)
            raise RefusedInputError(
                f'"{text}" is neither of its two subjects, nor left, right or tie.'
            ) from None

    unit, rows = read_rows(data)
    for number, (left, right, attribute, worker, label, winner, source, excluded) in rows:
        if number % 50_000 == 0:
            progress(0, 0, f"Read {number:,} rows")
        if source and key(source) in NOT_EVIDENCE:
            batch.not_evidence += 1
            continue
        try:
            one, other = subject(left), subject(right)
            if one == other:
                raise RefusedInputError(f'"{left}" is compared with itself.')
            said = outcome(winner if label is None else label, one, other, sides_first=label is None)
            if winner and label is not None and said != outcome(winner, one, other, sides_first=True):
                raise RefusedInputError(f'the label "{label}" and the winner "{winner}" disagree.')
            if (who := (worker or "").casefold()) not in worker_numbers:
                batch.workers.append(_worker(worker or "", key(source or ""), key(excluded or "")))
                worker_numbers[who] = len(worker_numbers)
            numbers.extend((worker_numbers[who], column(attribute or default_attribute), one, other, said))
        except RefusedInputError as error:
            if str(error) not in (cause for _place, cause in problems):
                problems.append((number, str(error)))
            if len(problems) == SHOWN_PROBLEMS:
                break
    if problems:
        lines = [f"{unit} {number}: {cause}" for number, cause in problems]
        raise RefusedInputError("\n".join([*lines, "Nothing was imported."]))
    if not numbers and not batch.not_evidence:
        raise RefusedInputError("The file holds no comparisons.")
    batch.rows = np.array(numbers, np.int64).reshape(-1, 5)
    return batch


def _subject(names: SubjectNames, text: str) -> int:
    """By name, or by the stem of an image's path or address, which is never opened."""
    if not text:
        raise RefusedInputError("the left or the right subject is missing.")
    try:
        return names[text]
    except RefusedInputError:
        if "/" not in text and "\\" not in text and not re.search(r"\.[A-Za-z]{3,4}$", text):
            raise
    path = text.partition("?d=")[2] or text.partition("?")[0]
    stem = PurePosixPath(unquote(path).replace("\\", "/")).stem
    # Label Studio puts eight random characters before the name of an uploaded file.
    return names[_UPLOAD_PREFIX.sub("", stem) if "/upload/" in path else stem]


def _worker(name: str, source: str, excluded: str) -> Worker:
    if len(name) > 200 or re.search(r"[\x00-\x1f\ud800-\udfff]", name):
        raise RefusedInputError("a worker's name is one line of up to 200 characters.")
    worker = Worker(platform_id=name) if _PLATFORM_ID.fullmatch(name) else Worker(name=name)
    worker.source = Worker.Source.SIMULATED if source == "simulated" else Worker.Source.IMPORTED
    if excluded in ("true", "yes", "1"):
        worker.standing = Worker.Standing.EXCLUDED
    return worker


def _store(gallery: Gallery, batch: _Batch, dry_run: bool, by: User | None, progress: Progress) -> Report:
    with bulk.large_cache(), nullcontext() if dry_run else transaction.atomic():
        if not dry_run:
            # Two imports of one file must not both find its rows new.
            Gallery.objects.select_for_update(no_key=True).get(pk=gallery.pk)
            _require_present(gallery, np.unique(batch.rows[:, 2:4]).tolist())
        workers = _matched(gallery, batch)
        rows = batch.rows[_is_new(gallery, workers, batch.rows)]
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
            Worker.objects.bulk_create([worker for worker in workers if worker.pk is None])
            rows[:, 0] = np.array([worker.pk for worker in workers])[rows[:, 0]]
            _insert(gallery, rows, progress)
            request_ratings(gallery.pk)
            audit.record(by, "comparisons.imported", gallery, added=report.added, workers=report.workers)
    return report


def _require_present(gallery: Gallery, subject_ids: list[int]) -> None:
    if any(gallery.subjects.filter(pk__in=some).count() < len(some) for some in batches(subject_ids)):
        raise RefusedInputError("Someone in the file was erased while it was read. Nothing was imported.")


def _matched(gallery: Gallery, batch: _Batch) -> list[Worker]:
    """The batch's workers, each replaced by the stored one of that name or platform id if there is one."""
    known = {
        name.casefold(): each for each in gallery.workers.real() for name in (each.platform_id, each.name)
    }
    workers = []
    for number, worker in enumerate(batch.workers):
        worker.gallery = gallery
        if not worker.name:
            # Named after the labels, so that the same ones are known again however the file was saved.
            labels = np.unique(batch.rows[batch.rows[:, 0] == number, 1:], axis=0)
            worker.name = f"file-{hashlib.sha256(labels.tobytes()).hexdigest()[:10]}"
        match = known.get((worker.platform_id or worker.name).casefold(), worker)
        if match.withdrawn_at:
            raise RefusedInputError(
                f"The worker {match} withdrew their answers. Remove their rows from the file."
            )
        workers.append(match)
    return workers


def _is_new(gallery: Gallery, workers: list[Worker], rows: Ints) -> np.ndarray:
    """False for the rows of a file that was imported before, in whole or in part, or exported from here.

    A worker may now and then give the same answer twice. So rows that match stored ones are dropped only if
    they are at least half of that worker's rows in the file, or half of those stored.
    """
    pks = np.array([worker.pk or 0 for worker in workers], np.int64)
    if not pks.any():
        return np.ones(len(rows), bool)
    stored = bulk.integer_columns(gallery.comparisons.all(), *FIELDS)[1:].T
    stored[:, 0] = numbered(stored[:, 0], pks[pks > 0])
    stored = stored[stored[:, 0] >= 0]
    stored[:, 0] = np.flatnonzero(pks)[stored[:, 0]]
    both = np.concatenate([stored, rows])
    order = np.lexsort(both.T)
    starts = np.flatnonzero(np.r_[True, np.diff(both[order], axis=0).any(axis=1)])
    group = np.searchsorted(starts, np.arange(len(both)), "right") - 1
    # The sort is stable, so in each run of equal rows the stored ones come first.
    in_store = np.bincount(group[order < len(stored)], minlength=len(starts))[group]
    matches = np.empty(len(both), bool)
    matches[order] = np.arange(len(both)) - starts[group] < 2 * in_store
    matches = matches[len(stored) :]
    matched, given, held = (
        np.bincount(each[:, 0], minlength=len(pks)) for each in (rows[matches], rows, stored)
    )
    return ~(matches & (2 * matched >= np.minimum(given, held))[rows[:, 0]])


def _insert(gallery: Gallery, rows: Ints, progress: Progress) -> None:
    now = timezone.now()
    for start in range(0, len(rows), ROWS_PER_INSERT):
        progress(start, len(rows), "Storing")
        columns = dict(zip(FIELDS, rows[start : start + ROWS_PER_INSERT].T, strict=True))
        bulk.insert(Comparison, columns, gallery=gallery.pk, created_at=now)
