"""The user's file of groups: a `subject` column, and a column for each way of grouping people."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np

from foundation.tables import as_key, read_table
from records.gallery.galleries import SubjectNames, clean_name
from records.gallery.models import Gallery
from semface_core.errors import RefusedInputError

MAX_BYTES = 50_000_000
MAX_GROUPINGS, MAX_GROUPS, MAX_NAME_LENGTH = 20, 50, 200
BANDS, BAND_ABOVE = 4, 8
"""A column of numbers with more than BAND_ABOVE values, such as age, is cut into BANDS of equal size."""
ALIASES = {"name": "subject", "subject_id": "subject", "id": "subject"}
MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "-", "\N{EN DASH}", "\N{EM DASH}", "?"}
_NUMBER = re.compile(r"-?\d{1,9}([.,]\d+)?([eE][+-]?\d{1,2})?")


@dataclass(frozen=True)
class Groups:
    groupings: list[str]
    by_subject: dict[int, list[str]]
    unknown_names: int


def read_groups(gallery: Gallery, data: bytes) -> Groups:
    if len(data) > MAX_BYTES:
        raise RefusedInputError(f"The groups file is larger than {MAX_BYTES // 10**6} MB.")
    table = read_table(data, ["subject"], ALIASES)
    places = [place for place, column in enumerate(table.columns) if column not in ("subject", "")]
    if not 1 <= len(places) <= MAX_GROUPINGS:
        raise RefusedInputError(
            f"Beside subject, the groups file needs 1 to {MAX_GROUPINGS} columns of groups."
        )
    names, subject_place = SubjectNames(gallery), table.columns.index("subject")
    people = dict(gallery.subjects.exclude(merged_into=None).values_list("pk", "merged_into"))
    rows: dict[int, list[str]] = {}
    unknown = 0
    for number, cells in table.rows:
        try:
            subject = names[cells[subject_place]]
        except RefusedInputError:
            unknown += 1
            continue
        values = [_group(cells[place], number) for place in places]
        earlier = rows.setdefault(people.get(subject, subject), values)
        if [*map(_loosely, earlier)] != [*map(_loosely, values)]:
            raise RefusedInputError(
                f"Row {number} gives {cells[subject_place]} other groups than an earlier row."
            )
    if not rows:
        raise RefusedInputError(f"No row of the groups file names a subject of the gallery {gallery}.")
    headings = [_group(table.columns[place], 1) for place in places]
    columns = [_tidied(*each) for each in zip(headings, zip(*rows.values(), strict=True), strict=True)]
    return Groups(headings, dict(zip(rows, map(list, zip(*columns, strict=True)), strict=True)), unknown)


def _group(cell: str, row: int) -> str:
    if len(cell) > MAX_NAME_LENGTH or "\0" in cell:
        raise RefusedInputError(
            f"Row {row}: a group's name may have up to {MAX_NAME_LENGTH} printable characters."
        )
    return "" if cell.casefold() in MISSING else clean_name(cell)


def _loosely(group: str) -> str:
    return as_key(unicodedata.normalize("NFKC", group).rstrip("."))


def _tidied(heading: str, values: tuple[str, ...]) -> list[str]:
    """One spelling for each group, and numbers in bands."""
    given = Counter(filter(None, values))
    commonest = {_loosely(value): value for value, _ in reversed(given.most_common())}
    names = {value: commonest[_loosely(value)] for value in given}
    names |= _bands(
        {value: float(value.replace(",", ".")) for value in given if _NUMBER.fullmatch(value)}, given
    )
    if len(set(names.values())) > MAX_GROUPS:
        raise RefusedInputError(
            f"The column {heading} has more than {MAX_GROUPS} different groups. Merge some, or remove it."
        )
    return [names.get(value, "") for value in values]


def _bands(numbers: dict[str, float], counts: Counter[str]) -> dict[str, str]:
    distinct = np.unique(list(numbers.values()))
    if len(distinct) <= BAND_ABOVE:
        return {text: f"{number:.10g}" for text, number in numbers.items()}
    everyone = [numbers[text] for text in counts.elements() if text in numbers]
    tops = np.unique(np.quantile(everyone, np.arange(1, BANDS + 1) / BANDS, method="lower"))
    bottoms = distinct[np.r_[0, distinct.searchsorted(tops[:-1], "right")]]
    names = [f"{low:.10g} to {high:.10g}" for low, high in zip(bottoms, tops, strict=True)]
    return {text: names[tops.searchsorted(number)] for text, number in numbers.items()}
