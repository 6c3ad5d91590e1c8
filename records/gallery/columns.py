"""A gallery's fields as arrays, as they were at a pinned version, and who fits a filter."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Max, TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from foundation.caches import personal_cache
from records.gallery import fields
from records.gallery.filters import AGE, Where, words_in
from records.gallery.models import FieldsVersion, Gallery
from semface_core.errors import RefusedInputError
from semface_core.search.record import DAYS_PER_YEAR, Records, in_years
from semface_core.types import Floats, Ints

USUAL = tuple(fields.LABELS)
PARSED_AT_ONCE = 20_000
WORDS_KEPT = 100
REREAD_AFTER = 4096
"""Versions. Until then a process reads only the changes, so that one edit does not slow the next search."""


def newest_version(gallery: Gallery) -> int:
    """0 if no record has had a field. Writers hold the gallery's lock, so versions rise as they commit."""
    return FieldsVersion.objects.filter(gallery=gallery).aggregate(newest=Max("pk"))["newest"] or 0


@dataclass(frozen=True)
class Column:
    field: str
    values: dict[str, int]
    """Each distinct value and its code, in order. 0 stands for a missing one."""
    codes: Ints
    """By subject id, less `first_id`. The first and last are 0, for ids beyond either end."""
    first_id: int

    def of(self, ids: Ints, by_code: np.ndarray) -> np.ndarray:
        return by_code.take(self.codes.take(ids - self.first_id, mode="clip"))

    @cached_property
    def numbers(self) -> Floats:
        """By code."""
        known = list(self.values)[1:]
        if self.field in fields.DATES:
            return np.append(np.nan, np.array(known, "datetime64[D]").astype(float) / DAYS_PER_YEAR).astype(
                np.float32
            )
        return np.array([np.nan, *known], np.float32)

    def equal_to(self, text: str) -> np.ndarray:
        """By code. Case and punctuation make no difference."""
        wanted = words_in(text)
        found = self.mentioning(wanted)
        for code in np.flatnonzero(found):
            found[code] = self._plain[code].split() == wanted
        return found

    def mentioning(self, words: Sequence[str]) -> np.ndarray:
        """By code: whether it has a word that starts with each of these."""
        found = np.ones(len(self.values), bool)
        for word in words:
            if (holders := self._holders.get(word)) is None:
                if len(self._holders) > WORDS_KEPT:
                    self._holders.clear()
                start = f" {word}"
                holders = self._holders[word] = np.array([start in text for text in self._plain], bool)
            found &= holders
        return found

    @cached_property
    def _plain(self) -> list[str]:
        """Each value's words, with a space before each. One pass over all is several times quicker."""
        return re.sub(r"[^\w\0]|_", " ", " " + "\0 ".join(self.values).casefold()).split("\0")

    @cached_property
    def _holders(self) -> dict[str, np.ndarray]:
        return {}

    def changed(self, ids: Ints, values: Iterable[Any]) -> "Column":
        known = dict(self.values)
        changed = [known.setdefault("" if value is None else str(value), len(known)) for value in values]
        kept = np.flatnonzero(self.codes) + self.first_id
        everyone = np.concatenate([kept, ids])
        codes, first_id = np.zeros(np.ptp(everyone) + 3, np.int32), int(everyone.min()) - 1
        codes[kept - first_id] = self.codes[kept - self.first_id]
        codes[ids - first_id] = changed
        return Column(self.field, known, codes, first_id)


@personal_cache(maxsize=6)
def _columns(
    gallery_id: int, created_at: datetime, names: tuple[str, ...], version: int
) -> dict[str, Column]:
    earlier = version - version % REREAD_AFTER if version % REREAD_AFTER else 0
    if earlier:
        columns = _columns(gallery_id, created_at, names, earlier)
    else:
        columns = {name: Column(name, {"": 0}, np.zeros(1, np.int32), 0) for name in names}
    changes = FieldsVersion.objects.filter(gallery=gallery_id, pk__gt=earlier, pk__lte=version).order_by("pk")
    # As text, so that one call can parse many.
    latest = dict(changes.values_list("subject", Cast("values", TextField())).iterator(PARSED_AT_ONCE))
    if not latest:
        return columns
    texts, found = list(latest.values()), {name: list[Any]() for name in names}
    for start in range(0, len(texts), PARSED_AT_ONCE):
        records = json.loads(f"[{','.join(texts[start : start + PARSED_AT_ONCE])}]")
        for name, values in found.items():
            values += [record.get(name) for record in records]
    ids = np.fromiter(latest, np.int64)
    return {name: column.changed(ids, found[name]) for name, column in columns.items()}


class PinnedRecords(Records):
    def __init__(self, gallery: Gallery, version: int) -> None:
        self._gallery, self._version = gallery, version
        self._mentions: dict[tuple[str, ...], Floats] = {}

    def column(self, field: str) -> Column:
        """The usual fields are read together, so a filter on one costs no reading of its own."""
        names = USUAL if field in USUAL else (field,)
        return _columns(self._gallery.pk, self._gallery.created_at, names, self._version)[field]

    def has(self, field: str) -> bool:
        return len(self.column(field).values) > 1

    def numbers(self, field: str, ids: Ints) -> Floats:
        column = self.column(field)
        return column.of(ids, column.numbers)

    def mention(self, field: str, words: Sequence[str], ids: Ints) -> Floats:
        column, asked = self.column(field), (field, *words)
        if asked not in self._mentions:
            self._mentions[asked] = column.mentioning(words).astype(np.float32)
            self._mentions[asked][0] = np.nan
        return column.of(ids, self._mentions[asked])


def _stored_as(field: str) -> str:
    return fields.BIRTH if field == AGE else field


def require_fields(where: Where, records: PinnedRecords) -> None:
    """A mistyped field would be missing from every record, and so exclude nobody."""
    for field in map(_stored_as, where):
        if not records.has(field):
            raise RefusedInputError(
                _('No record in this gallery has the field "%(field)s".') % {"field": fields.label_of(field)}
            )


def fitting(where: Where, records: PinnedRecords, ids: Ints, day: date) -> np.ndarray:
    """Which of these subjects pass. An age is theirs on that day, and a missing value excludes nobody."""
    passing = np.ones(len(ids), bool)
    for field, allowed in where.items():
        column = records.column(_stored_as(field))
        by_code = np.logical_or.reduce([_fitting_values(field, column, value, day) for value in allowed])
        by_code[0] = True
        passing &= column.of(ids, by_code)
    return passing


def _fitting_values(field: str, column: Column, value: Any, day: date) -> np.ndarray:
    if field == AGE:
        born_by, born_after = (_years_before(day, years) for years in (value[0], value[1] + 1))
        return (column.numbers <= born_by) & (column.numbers > born_after)
    if field == fields.HEIGHT:
        return (column.numbers >= value[0]) & (column.numbers <= value[1])
    return column.mentioning(words_in(value)) if field == fields.MARKS else column.equal_to(value)


def _years_before(day: date, years: int) -> np.float32:
    same_day = day.replace(day=28) if (day.month, day.day) == (2, 29) else day
    return np.float32(in_years(same_day.replace(year=day.year - years)))
