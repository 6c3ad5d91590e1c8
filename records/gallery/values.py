"""Dates, heights and sexes as people write them. A refusal completes the sentence `"VALUE" ...`."""

import re
from collections.abc import Iterable
from datetime import date, timedelta

from django.db import models
from django.utils.translation import gettext_lazy as _

from semface_core.errors import RefusedInputError

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
SPREADSHEET_EPOCH = date(1899, 12, 30)
SHORTEST, TALLEST = 90, 250
CM_PER_INCH = 2.54

_UNKNOWN = re.compile(
    r"[-\N{EN DASH}\N{EM DASH}?./\s0]*|#?n/?[ak]|null|none|nan|unk(nown)?|not (known|recorded|stated)"
)
_TIME = re.compile(r"[t\s,]+\d\d?:\d\d(:\d\d([.,]\d+)?)?\s*([ap]m)?\s*(z|utc|[+-]\d\d:?\d\d)?$")
_DAY_AND_MONTH = re.compile(r"(\d\d?)\s*([-/ .])\s*(\d\d?)\s*[-/ .]\s*(\d\d|\d{4})\b")
_NUMBER = r"(\d{1,4}(?:\.\d+)?)"
_METRIC = re.compile(rf"{_NUMBER} ?(mm|cms?|centimet(?:re|er)s?|m|met(?:re|er)s?)?\.?")
_METRES_AND_CM = re.compile(r"([12]) ?m ?(\d\d) ?(?:cm)?")
_INCH = r"""(?:"|''|ins?\.?|inch(?:es)?)"""
_FEET = re.compile(rf"([3-8]) ?(?:'|ft\.?|feet|foot|-(?=\d))[ ,-]*(?:{_NUMBER} ?{_INCH}?)?")
_INCHES = re.compile(rf"{_NUMBER} ?{_INCH}")
_MARKS = str.maketrans(
    "\N{RIGHT SINGLE QUOTATION MARK}\N{PRIME}\N{ACUTE ACCENT}\N{RIGHT DOUBLE QUOTATION MARK}\N{DOUBLE PRIME}",
    "'''\"\"",
)


class DateOrder(models.TextChoices):
    DAY_FIRST = "day-first", _("Day first: 03/04/1981 is 3 April")
    MONTH_FIRST = "month-first", _("Month first: 03/04/1981 is 4 March")


class Sex(models.TextChoices):
    FEMALE = "female", _("Female")
    MALE = "male", _("Male")
    OTHER = "other", _("Other")


_SEXES = {
    **dict.fromkeys(("f", "w", "female", "woman"), Sex.FEMALE.value),
    **dict.fromkeys(("m", "male", "man"), Sex.MALE.value),
    **dict.fromkeys(("x", "o", "d", "other", "non-binary", "nonbinary", "indeterminate"), Sex.OTHER.value),
    "u": "",
}


def is_unknown(text: str) -> bool:
    return bool(_UNKNOWN.fullmatch(text.strip().casefold()))


def read_sex(text: str) -> str:
    """A value of `Sex`, or nothing if the record says that it is not known."""
    if (word := text.strip(" .").casefold()) not in _SEXES:
        raise RefusedInputError("is not male, female, other or unknown.")
    return _SEXES[word]


def read_height(text: str) -> int:
    """In centimetres."""
    text = re.sub(r"(?<=\d),(?=\d)", ".", " ".join(text.casefold().translate(_MARKS).split()))
    if match := _METRES_AND_CM.fullmatch(text):
        height = 100 * float(match[1]) + float(match[2])
    elif (match := _FEET.fullmatch(text)) and float(match[2] or 0) < 12:
        height = (12 * float(match[1]) + float(match[2] or 0)) * CM_PER_INCH
    elif match := _INCHES.fullmatch(text):
        height = float(match[1]) * CM_PER_INCH
    elif match := _METRIC.fullmatch(text):
        unit = match[2] or ("m" if float(match[1]) < 3 else "cm")
        height = float(match[1]) * (0.1 if unit == "mm" else 1 if unit.startswith("c") else 100)
    else:
        height = 0
    if not SHORTEST <= height <= TALLEST:
        raise RefusedInputError(
            f"""is not a height from {SHORTEST} to {TALLEST} cm. Write it like 175 cm, 1.75 m or 5'9"."""
        )
    return round(height)


def order_shown_by(texts: Iterable[str]) -> DateOrder | None:
    """The order of day and month, if some of these dates allow only one and none the other."""
    shown = set()
    for match in filter(None, map(_DAY_AND_MONTH.match, texts)):
        first, second = int(match[1]), int(match[3])
        if second <= 12 < first <= 31:
            shown.add(DateOrder.DAY_FIRST)
        elif first <= 12 < second <= 31:
            shown.add(DateOrder.MONTH_FIRST)
    return shown.pop() if len(shown) == 1 else None


def needs_order(text: str) -> bool:
    """Where dates are written with dots, the day comes first."""
    match = _DAY_AND_MONTH.match(text)
    if match is None or match[2] == ".":
        return False
    first, second = int(match[1]), int(match[3])
    return first != second and 1 <= min(first, second) <= max(first, second) <= 12


def read_date(text: str, order: str | None, *, latest: date) -> date:
    """A year of two digits is the last such year up to `latest`."""
    if not order and needs_order(text):
        raise RefusedInputError("could have the day or the month first. Write it like 3 April 1981.")
    text = _TIME.sub("", " ".join(text.casefold().split()))
    try:
        if re.fullmatch(r"\d{5}(\.\d+)?", text):
            return SPREADSHEET_EPOCH + timedelta(int(text[:5]))
        year, month, day = _parts(text, order or order_shown_by([text]))
        if len(year) == 2:
            recent = date(latest.year - (latest.year - int(year)) % 100, int(month), int(day))
            return recent if recent <= latest else recent.replace(year=recent.year - 100)
        if len(year) != 4 or int(year) < 1850:
            raise ValueError
        return date(int(year), int(month), int(day))
    except (ValueError, OverflowError):
        how = f" with the {order.replace('-', ' ')}" if order and _DAY_AND_MONTH.match(text) else ""
        raise RefusedInputError(f"is not a date{how}. Write it like 1981-04-03 or 3 April 1981.") from None


def _parts(text: str, order: str | None) -> tuple[str, str, str]:
    """Year, month and day, in digits."""
    if re.fullmatch(r"\d{8}", text):
        return text[:4], text[4:6], text[6:]
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b|\bof\b|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*", " ", text)
    first, second, third = re.findall(r"\d+|[^\W\d_]+", text)
    if len(first) == 4 and first.isdigit():
        return first, _month(second), third
    if first.isalpha() or (order == DateOrder.MONTH_FIRST and second.isdigit()):
        return third, _month(first), second
    return third, _month(second), first


def _month(word: str) -> str:
    named = [number for number, name in enumerate(MONTHS, 1) if len(word) > 2 and name.startswith(word)]
    return str(named[0]) if named else word
