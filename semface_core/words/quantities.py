"""Ages and heights, in digits or words. Patterns match pieces joined by spaces: "mid-40s" is "mid 40 s "."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from semface_core.words.claims import Claim

_UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"  # noqa: E501
_TENS = {
    "twent": 20,
    "thirt": 30,
    "fort": 40,
    "fourt": 40,
    "fift": 50,
    "sixt": 60,
    "sevent": 70,
    "eight": 80,
    "ninet": 90,
}
_TENS_ENDINGS = {"y": "", "ies": " s", "ees": " s", "ys": " s", "yish": " ish", "ysomething": " something"}
NUMBER_WORDS = {word: str(number) for number, word in enumerate(_UNITS.split(), 1)} | {
    stem + ending: f"{number}{suffix}"
    for stem, number in _TENS.items()
    for ending, suffix in _TENS_ENDINGS.items()
}

_TO = r"(?:(?:to|or|and|-|/) )?"
_STAGES = {"early": (0, 3), "mid": (4, 6), "middle": (4, 6), "late": (7, 9), "upper": (7, 9)}
_STAGE = "(?:early|mid|middle|late|upper)"
_DECADE = rf"(?:({_STAGE}) (?:{_TO}({_STAGE}) )?)?(?:([1-9]0) (?:' )?(?:s|something|odd) |(teens) )(?:ish )?"
_YEARS = r"([1-9]0 [1-9]|[1-9]\d?) (?:ish )?"
_OVER = "over|older than|more than|at least"
_UNDER = f"under|younger than|less than|(?:no|not|(?:cant|cannot|couldnt|could not) have been) (?:{_OVER})"
_NEARLY = "pushing|getting on for|near|nearing|close to"
_AGED = r"(?:(?:years?|yrs?) (?:old|of age) |(?:y / o|y \. o|yo|yoa|yrs) )"
_FEET = (
    r"([4-7]) (?:(?:'|ft|foot|feet|footer) (?:\. (?=\d))?(?:(1[01]|0?\d) )?|(1[01]|0?\d) )"
    r"""(?:(?:"|' '|inches|inch|ins) )?"""
)
_METRIC = r"(?:(1[2-9]\d|2[0-2]\d) |([12])(?:\.| , | (?:m|metres?|meters?) )(\d\d?) )"
_METRES = r"(?:cms?|centimet(?:re|er)s|m|met(?:re|er)s?) "

DECADES = re.compile(rf"(?:{_DECADE}(?:{_TO}{_DECADE})?|([1-9]0) {_TO}(?=[1-9]0 (?:' )?s ){_DECADE})")
YEARS = re.compile(
    rf"(?P<aged>aged? (?:: |of |about |around |approx )?)?(?:between )?"
    rf"(?:(?P<over>{_OVER}) |(?P<under>{_UNDER}) |(?P<nearly>{_NEARLY}) )?"
    rf"(?P<years>{_YEARS}(?:{_TO}{_YEARS})?)(?P<plus>(?:\+|plus) )?(?P<unit>{_AGED}|years )?"
)
FEET = re.compile(rf"(?:between )?{_FEET}(?:{_TO}{_FEET})?(?:tall )?")
METRIC = re.compile(rf"(?:between )?{_METRIC}(?:(?:{_METRES})?{_TO}{_METRIC})?(?:{_METRES})?(?:tall )?")
OPEN_RANGE_YEARS = 7
"""How far "over 50" or "under 30" is taken to reach."""
NEARLY_YEARS = 2
YOUNGEST_BARE_AGE = 13
"""A smaller number with no "years old" is more often a time or a count."""
CM_PER_INCH = 2.54
_DISTANCE = re.compile(r"(?:away|from|apart|behind|ahead|long|wide|off) ")
_LONGEST = 16


@dataclass(frozen=True)
class Quantity:
    claim: Claim
    pieces: int
    certain: bool
    """False for a bare number, which is an age only where nothing else can be meant."""


def quantity_at(pieces: Sequence[str]) -> Quantity | None:
    """The age or height with which these pieces begin."""
    spelt = [NUMBER_WORDS.get(piece, piece) + " " for piece in pieces[:_LONGEST]]
    text = "".join(spelt)
    for pattern, reader in ((FEET, _feet), (METRIC, _metric), (DECADES, _decades), (YEARS, _years)):
        if (match := pattern.match(text)) and (found := reader(match)):
            trait, values, certain = found
            if trait == "height" and _DISTANCE.match(text, match.end()):
                return None
            count = next(n for n in range(1, len(spelt) + 1) if len("".join(spelt[:n])) >= match.end())
            return Quantity(Claim(trait, span=(min(values), max(values))), count, certain)
    return None


_Found = tuple[str, list[int], bool] | None


def _feet(match: re.Match[str]) -> _Found:
    heights = (match.groups()[:3], match.groups()[3:])
    inches = [12 * int(feet) + int(rest or bare or 0) for feet, rest, bare in heights if feet]
    return "height", [round(CM_PER_INCH * value) for value in inches], not match[3]


def _metric(match: re.Match[str]) -> _Found:
    heights = (match.groups()[:3], match.groups()[3:])
    values = [int(cm or metres + rest.ljust(2, "0")) for cm, metres, rest in heights if cm or metres]
    has_unit = re.search(rf" (?:{_METRES}|tall )", match[0])
    return ("height", values, True) if has_unit and 120 <= min(values) <= max(values) < 230 else None


def _decades(match: re.Match[str]) -> _Found:
    groups = match.groups()
    values = [int(groups[8])] if groups[8] else []
    for first, last, decade, teens in (groups[:4], groups[4:8], groups[9:]):
        if decade or teens:
            low, high = _STAGES.get(first, (0, 9))[0], _STAGES.get(last or first, (0, 9))[1]
            values += [max(13, int(decade or 10) + offset) for offset in (low, high)]
    return "age", values, True


def _years(match: re.Match[str]) -> _Found:
    numbers = re.findall(r"[1-9]0 [1-9]\b|\d+", match["years"])
    values = [sum(map(int, number.split())) for number in numbers]
    certain = bool(match["aged"] or match["unit"] not in (None, "years "))
    if not certain and max(values) < YOUNGEST_BARE_AGE:
        return None
    if match["over"] or match["plus"]:
        values.append(values[0] + OPEN_RANGE_YEARS)
    if match["under"] or match["nearly"]:
        values.append(max(1, values[0] - (OPEN_RANGE_YEARS if match["under"] else NEARLY_YEARS)))
    return "age", values, certain or (" ish " in match[0])
