"""A witness's answers as arrays, and how far answers can be trusted."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semface_core import attributes
from semface_core.errors import SemFaceError
from semface_core.types import Arrays, Floats, Ints, Signatures

MORE, LESS, UNSURE, SAME = 1, -1, 0, 2
WIDTH = len(attributes.ALL)
FEWEST_ATTRIBUTES = 3

DEFAULT_ANSWER_NOISE = 0.85
"""Without crowd labels: two random faces are put in the right order about five times in six."""
HARD_TO_JUDGE = (
    "inter_pupil_distance",
    "inter_eyebrow_distance",
    "nose_mouth_distance",
    "nose_septum",
    "eyebrow_length",
)
HARD_LOOK = 0.8
"""What one look at such a feature errs by, beyond the others. An assumption, until a crowd measures it."""
FORGETTING = 0.3
"""What the delay adds to the error of a single look. An assumption, until mock witnesses measure it."""


class TooLittleInformationError(SemFaceError):
    """The description cannot support a ranking. The message gives the reason."""


@dataclass(frozen=True)
class Probe:
    """One witness's answers, in the order given."""

    attribute: Ints
    """Columns of `attributes.ALL`."""
    reference: Ints
    """Rows of the references' signatures."""
    answer: Ints
    """MORE where the remembered face has more than the reference, LESS, SAME or UNSURE."""

    @classmethod
    def of(cls, answers: Iterable[tuple[int, int, int]]) -> "Probe":
        """From (attribute, reference, answer) triples."""
        return cls(*np.array(list(answers), dtype=np.intp).reshape(-1, 3).T)

    def __len__(self) -> int:
        return len(self.answer)

    def select(self, rows: NDArray[Any]) -> "Probe":
        return Probe(self.attribute[rows], self.reference[rows], self.answer[rows])

    def usable(self, references: Signatures) -> "Probe":
        """The answers that say something of a reference whose rating is known."""
        rated = np.isfinite(references.mean[self.reference, self.attribute])
        return self.select(rated & (self.answer != UNSURE))


@dataclass(frozen=True)
class Noise:
    """How witnesses err. The arrays have an entry per attribute, in between-person standard deviations."""

    answer: Floats
    """Drawn afresh for each comparison."""
    memory: Floats
    """Drawn once per witness, so shared by all of their answers on the attribute."""
    slip: float = 0.01
    """The chance that one answer is the wrong button."""
    reversal: float = 0.02
    """The chance that all answers on an attribute have more and less swapped."""
    false_memory: float = 0.04
    """The chance that what is said or remembered of an attribute has nothing to do with the face."""

    @classmethod
    def uniform(cls, answer: float, memory: float) -> "Noise":
        return cls(np.full(WIDTH, answer), np.full(WIDTH, memory))

    @classmethod
    def of_model(cls, model: Arrays | None = None) -> "Noise":
        """From the crowd's `answer_noise` where the trained model has it, and otherwise the default.

        A crowd worker looks at two faces, so one look has half the variance of their answer. A witness
        keeps the error of their one look at the face, and forgetting adds to it. Without crowd labels a
        signature's own sd already holds that look's error, since it was measured against single looks.
        """
        crowd = np.broadcast_to((model or {}).get("answer_noise", np.nan), WIDTH).astype(float)
        answer = np.where(crowd > 0, crowd, DEFAULT_ANSWER_NOISE)
        one_look = np.where(
            crowd > 0, crowd / np.sqrt(2), HARD_LOOK * np.isin(attributes.KEYS, HARD_TO_JUDGE)
        )
        return cls(answer, np.hypot(one_look, FORGETTING))


def require_attributes(described: int) -> None:
    if described < FEWEST_ATTRIBUTES:
        raise TooLittleInformationError(
            f"The description covers {described} of the attributes that this gallery is rated on, "
            f"and a ranking needs at least {FEWEST_ATTRIBUTES}."
        )
