"""What comes of reading a statement."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from semface_core.words.vocabulary import TRAITS


@dataclass(frozen=True, order=True)
class Claim:
    trait: str
    """A key of `vocabulary.TRAITS`."""
    denied: bool = False
    hedged: bool = False
    span: tuple[int, ...] = ()
    """The least and the most: years for an age, centimetres for a height."""
    place: str = ""
    """Where on the body a mark is."""

    @property
    def topic(self) -> str:
        return TRAITS[self.trait].topic

    @property
    def label(self) -> str:
        label = TRAITS[self.trait].label
        if self.span:
            label += " " + " to ".join(map(str, sorted(set(self.span)))) + " cm" * (self.trait == "height")
        label += f" on the {self.place}" * bool(self.place)
        return "perhaps " * self.hedged + "not " * self.denied + label


@dataclass(frozen=True)
class Phrase:
    text: str
    start: int
    end: int
    claims: tuple[Claim, ...] = ()
    left_out: str = ""
    """Why it moves no ranking of photos, in words for staff. Empty if it does."""


@dataclass(frozen=True)
class Reading:
    claims: tuple[Claim, ...] = ()
    """Sorted, and each trait once."""
    phrases: tuple[Phrase, ...] = ()
    """For staff to read. No score depends on them."""

    @property
    def age(self) -> tuple[int, ...] | None:
        return next((claim.span for claim in self.claims if claim.trait == "age"), None)

    @property
    def height(self) -> tuple[int, ...] | None:
        return next((claim.span for claim in self.claims if claim.trait == "height"), None)

    @property
    def marks(self) -> tuple[str, ...]:
        """Such as "scar cheek" or "tattoo"."""
        marks = (claim for claim in self.claims if claim.topic == "mark" and not claim.denied)
        return tuple(f"{mark.trait} {mark.place}".strip() for mark in marks)

    def to_json(self) -> dict[str, Any]:
        return {
            "claims": [_to_json(claim) for claim in self.claims],
            "phrases": [
                vars(phrase) | {"claims": list(map(_to_json, phrase.claims))} for phrase in self.phrases
            ],
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        phrases = (
            Phrase(**phrase | {"claims": _from_json(phrase["claims"])}) for phrase in stored["phrases"]
        )
        return cls(_from_json(stored["claims"]), tuple(phrases))


def _to_json(claim: Claim) -> dict[str, Any]:
    return asdict(claim) | {"span": list(claim.span)}


def _from_json(stored: list[dict[str, Any]]) -> tuple[Claim, ...]:
    return tuple(replace(Claim(**claim), span=tuple(claim["span"])) for claim in stored)
