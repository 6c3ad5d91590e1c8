"""All that one witness gives, and the JSON in which a search stores it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from semface_core.attributes import COLUMN
from semface_core.errors import RefusedInputError
from semface_core.search.faces import Faces
from semface_core.search.probe import Probe
from semface_core.types import Signatures
from semface_core.words.claims import Reading
from semface_core.words.evidence import CHOICES, StatementModel, Weighed, weigh

Comparison = tuple[str, int, int]
"""An attribute's key, a reference face's id, and MORE, LESS, SAME or UNSURE."""


@dataclass(frozen=True)
class Screen:
    """Reference faces shown side by side."""

    shown: tuple[int, ...]
    picked: tuple[int, ...] = ()
    """Those that look most like the remembered face, most alike first. Empty for "none of these"."""


@dataclass(frozen=True)
class Testimony:
    __test__ = False  # Whatever its name suggests to pytest.

    label: str = ""
    statement: Reading | None = None
    descriptors: Mapping[str, Any] = field(default_factory=dict)
    """Plain answers: an attribute's rating from 1 to 7, or a word. What was not seen is left out."""
    screens: Sequence[Screen] = ()
    comparisons: Sequence[Comparison] = ()
    seen_on: str | None = None
    """The date of the sighting, as ISO 8601."""
    pinned_words: Weighed | None = field(default=None, compare=False)
    """What `words` were when a search stored them, whatever the shipped models have become since."""

    @property
    def words(self) -> Weighed:
        """The statement, and the plain answers that are words, as numbers."""
        return self.pinned_words or self.weighed_by(None)

    def weighed_by(self, model: StatementModel | None) -> Weighed:
        choices = {key: self.descriptors[key] for key in CHOICES if key in self.descriptors}
        return weigh(self.statement or Reading(), choices, model)

    @property
    def goes_beyond_comparisons(self) -> bool:
        return bool(self.descriptors or self.screens or (self.statement and self.statement.claims))

    @property
    def reference_ids(self) -> set[int]:
        compared = {face for _key, face, _answer in self.comparisons}
        return compared.union(*(screen.shown for screen in self.screens))

    def as_json(self) -> dict[str, Any]:
        answers = [[key, int(face), int(answer)] for key, face, answer in self.comparisons]
        screens = [
            {"shown": [*map(int, each.shown)], "picked": [*map(int, each.picked)]} for each in self.screens
        ]
        given = {
            "statement": self.statement and self.statement.to_json(),
            "descriptors": dict(self.descriptors),
            "screens": screens,
            "seen_on": self.seen_on,
            "words": _words_as_json(self.words),
        }
        return {"label": self.label, "answers": answers} | {key: part for key, part in given.items() if part}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Testimony":
        return cls(
            label=stored["label"],
            statement=Reading.from_json(stored["statement"]) if "statement" in stored else None,
            descriptors=stored.get("descriptors", {}),
            screens=[
                Screen(tuple(each["shown"]), tuple(each["picked"])) for each in stored.get("screens", ())
            ],
            comparisons=[(key, face, answer) for key, face, answer in stored["answers"]],
            seen_on=stored.get("seen_on"),
            pinned_words=_words_from_json(stored.get("words", {})),
        )


def descriptor(key: str, answer: Any) -> float | str:
    """A plain answer, or RefusedInputError if it is none."""
    if key in CHOICES:
        if (
            word := {"gray": "grey", "blonde": "blond", "mustache": "moustache"}.get(str(answer), answer)
        ) in CHOICES[key]:
            return word
        raise RefusedInputError(f'"{answer}" is not a {key}. Use one of: {", ".join(CHOICES[key])}.')
    if key not in COLUMN:
        raise RefusedInputError(f'"{key}" is not an attribute. They are: {", ".join([*COLUMN, *CHOICES])}.')
    if type(answer) not in (int, float) or not 1 <= answer <= 7:
        written = str(answer).removesuffix(".0")
        raise RefusedInputError(f'"{written}" is not a rating of {key}. Use a number from 1 to 7.')
    return answer


def as_probe(testimony: Testimony, references: Faces) -> tuple[Probe, Signatures]:
    """The comparisons, and the signatures of their references. An erased one has none, and is passed over."""
    probe = Probe.of((COLUMN[key], face, answer) for key, face, answer in testimony.comparisons)
    ids, rows = np.unique(probe.reference, return_inverse=True)
    return Probe(probe.attribute, rows, probe.answer), references.of(ids).signatures


def _words_as_json(words: Weighed) -> dict[str, Any]:
    directions, offsets = (
        np.round(each.astype(float), 5).tolist() for each in (words.directions, words.offsets)
    )
    parts = {
        "ratings": {key: list(rating) for key, rating in words.ratings.items()},
        "sources": {key: list(labels) for key, labels in words.sources.items()},
        "labels": list(words.labels),
        "directions": directions,
        "offsets": offsets,
    }
    return {key: part for key, part in parts.items() if part}


def _words_from_json(stored: Mapping[str, Any]) -> Weighed:
    directions, offsets = (np.array(stored.get(key, ()), np.float32) for key in ("directions", "offsets"))
    return Weighed(
        stored.get("ratings", {}),
        stored.get("sources", {}),
        tuple(stored.get("labels", ())),
        directions,
        offsets,
    )
