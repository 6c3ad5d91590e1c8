"""Evidence from a person's record: their age at the sighting, height and marks, and how old the photo is.

No public data pairs witnesses with custody records, so the numbers in `RecordModel` are assumptions.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from semface_core.attributes import COLUMN
from semface_core.search.evidence import Evidence, Reason, Together
from semface_core.search.faces import Faces
from semface_core.search.memory import Memory
from semface_core.search.model import WitnessModel
from semface_core.search.testimony import Testimony
from semface_core.types import Floats, Ints

AGE, MASCULINITY = COLUMN["age"], COLUMN["masculinity"]
DAYS_PER_YEAR = 365.2425
# Stored searches are scored with these words, so a change needs a new algorithm number.
MARK = re.compile(r"\b(scar|tattoo|mole|birthmark)(?:s|r?ed)?\b")
PLACE = re.compile(
    r"\b(face|forehead|eyebrow|eye|nose|cheek|lip|chin|ear|head|neck|chest|back|arm|hand|leg)s?\b"
)
DENIAL = re.compile(r"\b(no|not|without)\b|n['\N{RIGHT SINGLE QUOTATION MARK}]t\b")


@dataclass(frozen=True)
class RecordModel:
    """A search pins these."""

    looks_their_age: float = 5.0
    """Years: the standard deviation of how old someone looks about how old they are."""
    photo_half_life: float = 25.0
    """Years after which what a photo says for or against a person counts half."""
    height_error: float = 6.0
    """Centimetres: the standard deviation of a witness's estimate."""
    mean_heights: Sequence[float] = (163.0, 177.0)
    """Of women and of men."""
    height_spread: float = 7.0
    wrong_height: float = 0.1
    """The share of estimates or records that are simply wrong. It bounds what a misfit can cost."""
    mark_odds: Sequence[float] = (0.7, 4.0, 12.0)
    """If the record has only other marks, has this kind, and has it in the same place."""


class Records(ABC):
    """Each method gives a value for each id."""

    @abstractmethod
    def has(self, field: str) -> bool:
        """Whether anyone's record has it."""

    @abstractmethod
    def numbers(self, field: str, ids: Ints) -> Floats:
        """Centimetres, or a date as in `in_years`. NaN where it is missing."""

    @abstractmethod
    def mention(self, field: str, words: Sequence[str], ids: Ints) -> Floats:
        """1 where the text has a word that starts with each of these, else 0. NaN where it is missing."""


def in_years(day: date) -> float:
    return (day - date(1970, 1, 1)).days / DAYS_PER_YEAR


@dataclass(frozen=True)
class Sighting:
    """What the witnesses who are not guessing say, and the records to set it against."""

    witnesses: Sequence[Testimony]
    memory: Memory
    day: date
    records: Records
    model: RecordModel

    def with_records(self, of_photos: Evidence, scale: WitnessModel) -> Evidence:
        has, parts = self.records.has, Together([of_photos]).parts
        if has("photo_date"):
            parts = [_Faded(part, self) for part in parts]
        if self.memory.described[AGE] and (has("date_of_birth") or has("photo_date")):
            parts.append(_Age(self, scale))
        if has("height"):
            parts.append(_Height(self, scale))
        if has("marks"):
            parts.append(_Marks(self))
        return Together(parts)

    def years_since(self, field: str, faces: Faces) -> Floats:
        return np.float32(in_years(self.day)) - self.records.numbers(field, faces.ids)

    def trust(self, faces: Faces) -> Floats:
        """In each photo, from 0 to 1. One without a date is taken as recent."""
        return np.exp2(
            -np.fmax(np.abs(self.years_since("photo_date", faces)), 0) / self.model.photo_half_life
        )


class _Faded(Evidence):
    """The older the photo, the nearer its score is to that of a face of which nothing is known."""

    def __init__(self, evidence: Evidence, sighting: Sighting) -> None:
        self._evidence, self._sighting = evidence, sighting
        self.reasons, self.ceiling = evidence.reasons, evidence.ceiling
        self._of_unknown: float | None = None

    def terms(self, faces: Faces) -> Floats:
        return self._evidence.terms(faces) * self._sighting.trust(faces)[:, None]

    def score(self, faces: Faces) -> Floats:
        if self._of_unknown is None:
            self._of_unknown = float(self._evidence.score(faces.of([-1]).filled())[0])
        return self._of_unknown + (self._evidence.score(faces) - self._of_unknown) * self._sighting.trust(
            faces
        )


class _Age(Evidence):
    """What the dates add to the age that the photo shows, which the attributes have counted already."""

    reasons = [Reason("field", "age")]

    def __init__(self, sighting: Sighting, scale: WitnessModel) -> None:
        self._sighting, self._tails = sighting, float(scale.tails[AGE])
        # A step of the scale is ten years, and its 3 is the middle of the thirties.
        self._unit, self._centre = 10 * float(scale.unit[AGE]), 10 * float(scale.centre[AGE]) + 5
        self._said, self._error = float(sighting.memory.value[AGE]), 1 / float(sighting.memory.weight[AGE])

    def terms(self, faces: Faces) -> Floats:
        sighting = self._sighting
        shown, doubt = faces.mean[:, AGE], faces.sd[:, AGE] ** 2
        elapsed = np.nan_to_num(sighting.years_since("photo_date", faces)) / self._unit
        recorded = (sighting.years_since("date_of_birth", faces).clip(15, 75) - self._centre) / self._unit
        aged, aged_doubt = shown + elapsed, doubt + (elapsed / 3) ** 2
        gain = aged_doubt / (aged_doubt + (sighting.model.looks_their_age / self._unit) ** 2)
        gain *= ~np.isnan(recorded)
        known = self._ratio(aged + gain * np.nan_to_num(recorded - aged), aged_doubt * (1 - gain))
        return (known - sighting.trust(faces) * self._ratio(shown, doubt))[:, None]

    def _ratio(self, mean: Floats, variance: Floats) -> Floats:
        return self._density(mean, variance) - float(self._density(0.0, 1.0))

    def _density(self, mean: Floats | float, variance: Floats | float) -> Floats:
        variance = variance + self._error
        misfit = (mean - self._said) ** 2 / (variance * self._tails)
        return -(self._tails + 1) / 2 * np.log1p(misfit) - np.log(variance) / 2


class _Height(Evidence):
    """Against a stranger of the sex described, so that a man's height does not count his sex again."""

    def __init__(self, sighting: Sighting, scale: WitnessModel) -> None:
        self._sighting, model, memory = sighting, sighting.model, sighting.memory
        rating = scale.centre[MASCULINITY] + scale.unit[MASCULINITY] * memory.value[MASCULINITY]
        male = float(np.clip((rating - 3) / 2, 0, 1)) if memory.described[MASCULINITY] else 0.5
        woman, man = model.mean_heights
        self._usual = woman + male * (man - woman)
        self._variance = model.height_spread**2 + male * (1 - male) * (man - woman) ** 2
        self._spans = [span for witness in sighting.witnesses if (span := self._span_of(witness))]
        self.reasons = [Reason("field", "height")] if self._spans else []

    def _span_of(self, witness: Testimony) -> Sequence[float] | None:
        statement, spread = witness.statement, self._sighting.model.height_spread
        if exact := witness.descriptors.get("height") or (statement and statement.height):
            return exact
        loose = {"short": (-2, -0.5), "average_height": (-0.75, 0.75), "tall": (0.5, 2)}
        for claim in statement.claims if statement else ():
            if claim.trait in loose and not claim.denied:
                return [self._usual + spread * end for end in loose[claim.trait]]
        return None

    def terms(self, faces: Faces) -> Floats:
        heights, model = self._sighting.records.numbers("height", faces.ids), self._sighting.model
        total = np.zeros(len(faces), np.float32)
        for low, high in self._spans:
            said, error = (low + high) / 2, model.height_error**2 + (high - low) ** 2 / 12
            wide = error + self._variance
            stranger = float(np.exp(-((said - self._usual) ** 2) / (2 * wide)) * np.sqrt(error / wide))
            fit = np.exp(-((heights - said) ** 2) / (2 * error)) / stranger
            total += np.log((1 - model.wrong_height) * fit + model.wrong_height)
        return np.nan_to_num(total)[:, None]


class _Marks(Evidence):
    """Only marks that were seen. Witnesses miss most, so silence says nothing."""

    def __init__(self, sighting: Sighting) -> None:
        self._sighting = sighting
        self._places: dict[str, str] = {}
        for witness in sighting.witnesses:
            typed = re.split(r"[;.]|\bbut\b", str(witness.descriptors.get("marks", "")).casefold())
            for clause in (*(witness.statement.marks if witness.statement else ()), *typed):
                before, *after = MARK.split(DENIAL.split(clause)[0])
                for kind, following in zip(after[::2], after[1::2], strict=True):
                    place = PLACE.search(following) or PLACE.search(before)
                    self._places[kind] = place[1] if place else self._places.get(kind, "")
        self.reasons = [Reason("field", kind) for kind in self._places]

    def terms(self, faces: Faces) -> Floats:
        records, columns = self._sighting.records, []
        other, same_kind, same_place = np.log(self._sighting.model.mark_odds).tolist()
        for kind, place in self._places.items():
            term = other + (same_kind - other) * records.mention("marks", [kind], faces.ids)
            if place:
                term += (same_place - same_kind) * records.mention("marks", [kind, place], faces.ids)
            columns.append(np.nan_to_num(term))
        return np.stack(columns, axis=1)
