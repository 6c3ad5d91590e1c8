"""Searching only among people whose records fit. A missing value excludes nobody."""

import re
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from records.gallery import fields, values
from records.gallery.columns import Column, PinnedRecords, words_in
from semface_core.errors import RefusedInputError
from semface_core.search.record import in_years
from semface_core.types import Ints

Where = Mapping[str, list[Any]]
"""By field, what it may be: any of some texts or, for an age or a height, of some `[least, most]`."""

AGE, OLDEST = "age", 120
NOT_SEARCHED = re.compile(
    r"ethnic|(^|_)(race|ic|origin)(_|$)|racial|nationality|citizen|religio|faith|sexual|orientation"
)
_RANGE = re.compile(r"(.*?)\s*(?:\.\.|\bto\b|-|\N{EN DASH})\s*(.*)")


def read_where(conditions: Iterable[tuple[str, str]]) -> Where:
    """From fields and values as people type them. A field that is given twice may have either value."""
    where: dict[str, list[Any]] = {}
    for heading, text in conditions:
        field = fields.field_named(heading)
        if NOT_SEARCHED.search(field):
            raise RefusedInputError(_("Origin, religion and sexuality are not searched, even in records."))
        value = (
            _span(field, heading, text) if field in (AGE, fields.HEIGHT) else fields.read_value(heading, text)
        )
        if not value or not words_in(str(value)):
            raise RefusedInputError(_("%(field)s: give a value to look for.") % {"field": heading})
        where.setdefault(field, []).append(value)
    return where


def _span(field: str, heading: str, text: str) -> list[int]:
    limits = (0, OLDEST) if field == AGE else (values.SHORTEST, values.TALLEST)
    ends = match.groups() if (match := _RANGE.fullmatch(text.strip())) else (text.strip(),) * 2
    if field == AGE and not all(re.fullmatch(r"\d{0,3}", end) for end in ends):
        raise RefusedInputError(f'{heading}: "{text[:60]}" is not an age in years, or a range such as 25-35.')
    read = (end and (int(end) if field == AGE else fields.read_value(heading, end)) for end in ends)
    least, most = (limit if end in ("", None) else int(end) for end, limit in zip(read, limits, strict=True))
    if least > most:
        raise RefusedInputError(_("%(field)s: give the lower end of the range first.") % {"field": heading})
    return [least, most] if any(ends) else []


def described(where: Where) -> list[str]:
    def in_words(field: str, value: Any) -> str:
        if field not in (AGE, fields.HEIGHT):
            return fields.as_text(field, value)
        return " to ".join(map(str, sorted(set(value)))) + (" cm" if field == fields.HEIGHT else "")

    return [
        f"{fields.label_of(field)}: {_(' or ').join(in_words(field, value) for value in allowed)}"
        for field, allowed in sorted(where.items())
    ]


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
    """Which of these subjects pass. An age is theirs on that day."""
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
