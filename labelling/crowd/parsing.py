"""From a file's rows of text to labels on a gallery's faces."""

import re
from array import array
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from foundation.jobs.registry import Progress
from foundation.tables import as_key
from foundation.ui.wording import WORDING
from labelling.crowd import label_studio
from labelling.crowd.formats import read_rows
from labelling.crowd.models import NAME_LENGTH, Worker
from records.gallery.galleries import SubjectNames
from records.gallery.models import Gallery
from semface_core.attributes import COLUMN, KEYS
from semface_core.errors import RefusedInputError
from semface_core.types import Ints

SIDES = {"left": 1, "right": -1}
UNDECIDED = {"", "tie", "draw", "same", "equal", "none", "unsure", "not_sure", "can't_tell", "cant_tell"}
NOT_EVIDENCE = ("inferred", "predicted")
SHOWN_PROBLEMS = 10
_PLATFORM_ID = re.compile(r"[0-9a-fA-F]{24}|[0-9a-fA-F]{32}|A[0-9A-Z]{9,20}|.+@.+")


@dataclass
class Batch:
    workers: list[Worker] = field(default_factory=list)
    """Not saved. One without a name stands for whoever made a file that names no workers."""
    rows: Ints = field(default_factory=lambda: np.zeros((0, 5), np.int64))
    """Index of `workers`, attribute column, left id, right id and outcome."""
    not_evidence: int = 0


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


def parse(gallery: Gallery, data: bytes, default_attribute: str, progress: Progress) -> Batch:
    batch, numbers = Batch(), array("q")
    problems: list[tuple[int, str]] = []
    subject, column, key = cache(_Subjects(gallery).named), cache(attribute_column), cache(as_key)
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


class _Subjects:
    def __init__(self, gallery: Gallery) -> None:
        self._gallery, self._names = gallery, SubjectNames(gallery)

    def named(self, text: str) -> int:
        """By name, or by the stem of an image's path or address, which is never opened."""
        if not text:
            raise RefusedInputError("the left or the right subject is missing.")
        try:
            return self._names[text]
        except RefusedInputError:
            if "/" not in text and "\\" not in text and not re.search(r"\.[A-Za-z]{3,4}$", text):
                raise
        stem, was_uploaded = label_studio.image_name(text)
        return self._names[self._before_upload(stem) if was_uploaded else stem]

    def _before_upload(self, stem: str) -> str:
        spellings = self._as_uploaded.get(stem.casefold(), [stem])
        if len(spellings) > 1:
            raise RefusedInputError(f'the uploaded file "{stem}" could be any of {", ".join(spellings)}.')
        return spellings[0]

    @cached_property
    def _as_uploaded(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for name in self._gallery.subjects.values_list("key", flat=True):
            names.setdefault(label_studio.as_uploaded(name).casefold(), []).append(name)
        return names


def _worker(name: str, source: str, excluded: str) -> Worker:
    if len(name) > NAME_LENGTH or re.search(r"[\x00-\x1f\ud800-\udfff]", name):
        raise RefusedInputError("a worker's name is one line of up to 200 characters.")
    worker = Worker(platform_id=name) if _PLATFORM_ID.fullmatch(name) else Worker(name=name)
    worker.source = Worker.Source.SIMULATED if source == "simulated" else Worker.Source.IMPORTED
    if excluded in ("true", "yes", "1"):
        worker.standing = Worker.Standing.EXCLUDED
    return worker
