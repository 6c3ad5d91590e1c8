"""Evidence from words beyond the attributes, such as "curly hair". Each is a direction among look vectors."""

from collections.abc import Sequence

import numpy as np

from semface_core.search.evidence import Evidence, Reason
from semface_core.search.faces import Faces
from semface_core.search.model import WitnessModel
from semface_core.types import Floats
from semface_core.words.evidence import Weighed


class Phrases(Evidence):
    """A trait that several witnesses name is found by one detector in one photo, so it counts once."""

    def __init__(self, witnesses: Sequence[Weighed], model: WitnessModel) -> None:
        said = {
            label: (direction, offset)
            for words in witnesses
            for label, direction, offset in zip(words.labels, words.directions, words.offsets, strict=True)
        }
        self.reasons = [Reason("phrase", label) for label in said]
        weight = float(model.phrase_weight)
        self._directions = weight * np.array([direction for direction, _ in said.values()], np.float32)
        self._offsets = weight * np.array([offset for _, offset in said.values()], np.float32)

    def terms(self, faces: Faces) -> Floats:
        if faces.look is None:
            return np.zeros((len(faces), len(self.reasons)), np.float32)
        return faces.look @ self._directions.T + self._offsets

    def score(self, faces: Faces) -> Floats:
        if faces.look is None:
            return np.zeros(len(faces), np.float32)
        return faces.look @ self._directions.sum(axis=0) + self._offsets.sum()
