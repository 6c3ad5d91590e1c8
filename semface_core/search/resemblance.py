"""Evidence from a face seen in a video: its attributes, and the look that they only sketch.

A camera shifts some ratings for everyone whom it films, and no interval says so. The look is whitened
against what changes between photos of one person, so it takes most of the weight.
"""

from dataclasses import dataclass

import numpy as np

from semface_core.search.evidence import Evidence, Reason
from semface_core.search.faces import Faces
from semface_core.search.recall import Recall
from semface_core.types import Floats
from semface_core.vision.packs import unit


@dataclass(frozen=True)
class Weights:
    """Of greatest likelihood for the second photos of lfw/train among the first, rated out of fold."""

    attributes: float = 0.12
    look: float = 30.0
    stranger: float = 16.0
    """The log of the mean of exp(look * cosine) over strangers."""


class Resemblance(Evidence):
    def __init__(self, recall: Recall, look: Floats, weights: Weights) -> None:
        self.reasons = [*recall.reasons, Reason("look", "")]
        self._recall, self._look, self._weights = recall, unit(look), weights

    def score(self, faces: Faces) -> Floats:
        return self._weights.attributes * self._recall.score(faces) + self._by_look(faces)

    def terms(self, faces: Faces) -> Floats:
        return np.column_stack([self._weights.attributes * self._recall.terms(faces), self._by_look(faces)])

    def _by_look(self, faces: Faces) -> Floats:
        if faces.look is None:
            return np.zeros(len(faces), np.float32)
        ratios = self._weights.look * (unit(faces.look) @ self._look) - self._weights.stranger
        return ratios * faces.look.any(axis=1)
