"""Filters on records, as people type and read them. `columns.fitting` applies them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from django.utils.translation import gettext as _

from records.gallery import fields, values
from semface_core.errors import RefusedInputError

Where = Mapping[str, list[Any]]
"""By field, what it may be: any of some texts or, for an age or a height, of some `[least, most]`."""

AGE, OLDEST = "age", 120
NOT_SEARCHED = re.compile(
    r"ethnic|(^|_)(race|ic|origin)(_|$)|racial|nationality|citizen|religio|faith|sexual|orientation"
)
_RANGE = re.compile(r"(.*?)\s*(?:\.\.|\bto\b|-|\N{EN DASH})\s*(.*)")


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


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
