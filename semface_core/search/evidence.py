"""The one interface of all that can speak for or against a face."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semface_core.search.faces import Faces
from semface_core.types import Floats


@dataclass(frozen=True)
class Reason:
    kind: str
    """Such as "attribute", "phrase" or "likeness"."""
    key: str


class Evidence(ABC):
    """A face's score may depend only on that face and on what the search stores, so that a replay agrees.

    The faces have no missing rating: see `Faces.filled`.
    """

    reasons: Sequence[Reason]
    ceiling: float | None = None
    """The most that it can score. Costly evidence states one, to be spared faces that cannot be listed."""

    @abstractmethod
    def terms(self, faces: Faces) -> Floats:
        """Faces by `reasons`: each one's log-likelihood ratio against a stranger. Above 0 the face fits."""

    def score(self, faces: Faces) -> Floats:
        """The log-likelihood ratio of all reasons together, up to a constant of the search."""
        return self.terms(faces).sum(axis=1)

    def handicap(self, faces: Faces) -> Floats:
        """What `score` takes off for fairness. It orders the list, but makes no face less likely."""
        return np.zeros(len(faces), np.float32)


class Together(Evidence):
    """Pieces of evidence whose errors are independent, or whose weights were fitted side by side."""

    def __init__(self, parts: Sequence[Evidence]) -> None:
        flat = (each for part in parts for each in (part.parts if isinstance(part, Together) else [part]))
        self.parts: list[Evidence] = [part for part in flat if part.reasons]
        self.reasons = [reason for part in self.parts for reason in part.reasons]

    def terms(self, faces: Faces) -> Floats:
        return np.hstack([np.empty((len(faces), 0)), *(part.terms(faces) for part in self.parts)])

    def score(self, faces: Faces) -> Floats:
        return sum((part.score(faces) for part in self.parts), np.zeros(len(faces), np.float32))

    def handicap(self, faces: Faces) -> Floats:
        return sum((part.handicap(faces) for part in self.parts), np.zeros(len(faces), np.float32))
