"""Which labels of a file the gallery already has: from that file, an earlier form of it, or an export."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from labelling.crowd import bulk
from labelling.crowd.labels import replaced
from labelling.crowd.models import Worker, new_pseudonym
from labelling.crowd.parsing import Batch
from records.gallery.models import Gallery
from semface_core.errors import RefusedInputError
from semface_core.types import Ints

FIELDS = ("worker", "attribute", "left", "right", "outcome")
UNNAMED = "file-"
"""How the name begins of the worker who stands for a file that names none."""
_NOTHING = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Matched:
    workers: list[Worker]
    """For each of the batch's: the stored worker who is the same person, or else one to be saved."""
    is_new: np.ndarray
    """For each row of the batch."""


def match(gallery: Gallery, batch: Batch) -> Matched:
    stored_rows = bulk.integer_columns(gallery.comparisons.all(), *FIELDS)[1:].T
    stored_codes, codes = np.split(
        _codes(gallery, np.concatenate([stored_rows, batch.rows])), [len(stored_rows)]
    )
    stored = {pk: stored_codes[rows] for pk, rows in _rows_of_each(stored_rows[:, 0]).items()}
    known = list(gallery.workers.real().order_by("pk"))
    by_name = _by_name(batch.workers, known)

    workers, is_new = [], np.ones(len(codes), bool)
    for number, rows in _rows_of_each(batch.rows[:, 0]).items():
        given = batch.workers[number]
        if given.name:
            worker = by_name[number] or given
        else:
            worker = _same_unnamed_file(codes[rows], known, stored) or given
            given.name = UNNAMED + new_pseudonym().removeprefix("w-")
        if worker.withdrawn_at:
            raise RefusedInputError(
                f"The worker {worker} withdrew their answers. Remove their rows from the file."
            )
        theirs = stored.get(worker.pk, _NOTHING)
        repeated = _among(codes[rows], theirs)
        # A worker may now and then give the same answer twice, so a few matches are no sign of a repeat.
        if 2 * repeated.sum() >= min(len(rows), len(theirs)):
            is_new[rows] = ~repeated
        workers.append(worker)
    return Matched(workers, is_new)


def _codes(gallery: Gallery, rows: Ints) -> Ints:
    """One number for each label, whoever gave it and whichever of a merged person's names it uses."""
    people = list(gallery.subjects.exclude(merged_into=None).values_list("pk", "merged_into"))
    _worker, attribute, left, right, outcome = rows.T
    parts = np.stack([attribute, replaced(left, people), replaced(right, people), outcome + 1])
    return np.ravel_multi_index(tuple(parts), tuple(parts.max(axis=1, initial=0) + 1))


def _rows_of_each(workers: Ints) -> dict[int, Ints]:
    order = np.argsort(workers, kind="stable")
    numbers, starts = np.unique(workers[order], return_index=True)
    return dict(zip(numbers.tolist(), np.split(order, starts)[1:], strict=True))


def _among(given: Ints, stored: Ints) -> np.ndarray:
    """Whether each given label is a stored one. A label that is stored once accounts for one copy only."""
    order, stored = np.argsort(given, kind="stable"), np.sort(stored)
    in_order = given[order]
    earlier_copies = np.arange(len(given)) - np.searchsorted(in_order, in_order)
    stored_copies = np.searchsorted(stored, in_order, "right") - np.searchsorted(stored, in_order)
    return (earlier_copies < stored_copies)[np.argsort(order)]


def _by_name(given: Sequence[Worker], known: Sequence[Worker]) -> list[Worker | None]:
    """Exactly if possible, and else as a spreadsheet rewrites a number, where only one worker fits."""
    exact = {
        name.casefold(): worker for worker in known for name in (worker.platform_id, worker.name) if name
    }
    names = [(worker.platform_id or worker.name).casefold() for worker in given]
    unclaimed: dict[str, list[Worker]] = {}
    for name in sorted(exact.keys() - set(names)):
        unclaimed.setdefault(_as_number(name), []).append(exact[name])

    def find(name: str) -> Worker | None:
        if name in exact:
            return exact[name]
        fitting = unclaimed.pop(_as_number(name), [])
        if len(fitting) > 1:
            raise RefusedInputError(f'The worker "{name}" could be any of {", ".join(map(str, fitting))}.')
        return fitting[0] if fitting else None

    return list(map(find, names))


def _as_number(name: str) -> str:
    """`001`, `1` and `1.0` are one name."""
    number = re.fullmatch(r"0*(\d+)(\.0+)?", name)
    return number[1] if number else name


def _same_unnamed_file(labels: Ints, known: Sequence[Worker], stored: Mapping[int, Ints]) -> Worker | None:
    """One that holds all these labels, or that these hold all of. Less could be two people who agree."""
    for worker in known:
        theirs = stored.get(worker.pk, _NOTHING)
        if worker.name.startswith(UNNAMED) and 0 < _among(labels, theirs).sum() == min(
            len(labels), len(theirs)
        ):
            return worker
    return None
