"""One field of all of a gallery's records, as arrays, as they were at a pinned version."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np
from django.db.models import Max
from django.db.models.fields.json import KeyTextTransform

from foundation.caches import personal_cache
from records.gallery import fields
from records.gallery.models import FieldsVersion, Gallery
from semface_core.search.record import DAYS_PER_YEAR, Records
from semface_core.types import Floats, Ints

REREAD_AFTER = 4096
"""Versions. Until then a process reads only the changes, so that one edit does not slow the next search."""


def newest_version(gallery: Gallery) -> int:
    """0 if no record has had a field. Writers hold the gallery's lock, so versions rise as they commit."""
    return FieldsVersion.objects.filter(gallery=gallery).aggregate(newest=Max("pk"))["newest"] or 0


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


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
            return np.float32([np.nan, *np.array(known, "datetime64[D]").astype(float) / DAYS_PER_YEAR])
        return np.array([np.nan, *known], np.float32)

    def equal_to(self, text: str) -> np.ndarray:
        """By code. Case and punctuation make no difference."""
        return self._marked(self._phrases.get(" ".join(words_in(text)), []))

    def mentioning(self, words: Sequence[str]) -> np.ndarray:
        """By code: whether it has a word that starts with each of these."""
        found, (spellings, holders) = np.ones(len(self.values), bool), self._words
        for word in words:
            first, last = bisect_left(spellings, word), bisect_left(spellings, word + "\U0010ffff")
            found &= self._marked(np.concatenate([np.empty(0, np.int32), *holders[first:last]]))
        return found

    def _marked(self, codes: Sequence[int] | Ints) -> np.ndarray:
        marked = np.zeros(len(self.values), bool)
        marked[codes] = True
        return marked

    @cached_property
    def _phrases(self) -> dict[str, list[int]]:
        return self._index(lambda words: [" ".join(words)])

    @cached_property
    def _words(self) -> tuple[list[str], list[Ints]]:
        index = self._index(lambda words: words)
        return sorted(index), [np.array(index[word], np.int32) for word in sorted(index)]

    def _index(self, terms_of: Callable[[list[str]], list[str]]) -> dict[str, list[int]]:
        index = defaultdict(list)
        for value, code in self.values.items():
            for term in terms_of(words_in(value)):
                index[term].append(code)
        return dict(index)


@personal_cache(maxsize=24)
def _column(gallery_id: int, created_at: datetime, field: str, version: int) -> Column:
    earlier = version - version % REREAD_AFTER if version % REREAD_AFTER else 0
    base = (
        _column(gallery_id, created_at, field, earlier)
        if earlier
        else Column(field, {"": 0}, np.zeros(1, np.int32), 0)
    )
    changes = FieldsVersion.objects.filter(gallery=gallery_id, pk__gt=earlier, pk__lte=version).order_by("pk")
    latest = dict(changes.values_list("subject", KeyTextTransform(field, "values")).iterator(20_000))
    if not latest:
        return base
    values = dict(base.values)
    changed = [
        values.setdefault("" if value is None else str(value), len(values)) for value in latest.values()
    ]
    kept = np.flatnonzero(base.codes)
    ids = np.concatenate([kept + base.first_id, np.fromiter(latest, np.int64)])
    codes, first_id = np.zeros(np.ptp(ids) + 3, np.int32), int(ids.min()) - 1
    codes[ids[: len(kept)] - first_id] = base.codes[kept]
    codes[ids[len(kept) :] - first_id] = changed
    return Column(field, values, codes, first_id)


class PinnedRecords(Records):
    def __init__(self, gallery: Gallery, version: int) -> None:
        self._gallery, self._version = gallery, version
        self._mentions: dict[tuple[str, ...], Floats] = {}

    def column(self, field: str) -> Column:
        return _column(self._gallery.pk, self._gallery.created_at, field, self._version)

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
