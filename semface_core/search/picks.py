"""Evidence from likenesses: the faces that a witness picked from a screen, against those they passed over.

Picks follow the Plackett-Luce model: each in turn is drawn from the faces that are left, in proportion to
the exponential of its likeness to the person seen. The stranger to beat picks at random.
"""

from collections.abc import Sequence

import numpy as np

from semface_core.search.evidence import Evidence, Reason
from semface_core.search.faces import Faces
from semface_core.search.model import WitnessModel
from semface_core.search.testimony import Screen
from semface_core.types import Floats

CEILING = 4.0
"""However well a face explains the picks, they speak for it by less than e ** 4, or 55, to 1."""


class Likeness(Evidence):
    ceiling = CEILING

    def __init__(self, screens: Sequence[Screen], references: Faces, model: WitnessModel) -> None:
        arranged = (picks_first(screen, references) for screen in screens)
        self._screens = [(shown, picks) for shown, picks in arranged if 0 < picks < len(shown)]
        self.reasons = [Reason("likeness", "")] if self._screens else []
        self._model = model

    def terms(self, faces: Faces) -> Floats:
        ratios = [log_ratio(likeness(shown, faces, self._model), picks) for shown, picks in self._screens]
        # Screens share the errors of one memory and one photo, so each further one adds less.
        total = float(self._model.likeness_weight) * np.sum(ratios, axis=0) / len(ratios) ** 0.5
        # Within one of the ceiling, scores approach it and keep their order.
        return np.minimum(total, CEILING - np.exp(np.minimum(CEILING - 1 - total, 0)))[:, None]


def likeness(shown: Faces, faces: Faces, model: WitnessModel) -> Floats:
    """Shown by faces: the cosine of their looks, less half the squared distance between their signatures.

    What is the same down a column changes no pick's chance, and is left out.
    """
    weighted = model.likeness_by_attribute.astype(np.float32) * shown.mean
    alike = weighted @ faces.mean.T - 0.5 * (weighted * shown.mean).sum(axis=1, keepdims=True)
    if shown.look is not None and faces.look is not None:
        directions = float(model.likeness_by_look) * shown.look / _lengths(shown.look)[:, None]
        alike += directions @ faces.look.T / _lengths(faces.look)
    return alike


def _lengths(looks: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", looks, looks)).clip(1e-6)


def log_ratio(alike: Floats, picks: int) -> Floats:
    """Per column, of the first rows being picked in their order."""
    alike = np.maximum(alike - alike.max(axis=0), -60)
    worth = np.exp(alike)
    left = worth[picks:].sum(axis=0) + np.cumsum(worth[picks - 1 :: -1], axis=0)
    by_chance = -float(np.log(len(alike) - np.arange(picks)).sum())
    return (alike[:picks] - np.log(left)).sum(axis=0) - by_chance


def picks_first(screen: Screen, references: Faces) -> tuple[Faces, int]:
    """The faces shown, less any that has been erased, and how many of them were picked."""
    ids = np.array([*screen.picked, *(face for face in screen.shown if face not in screen.picked)], np.int64)
    present = references.contains(ids)
    return references.of(ids[present]).filled(), int(present[: len(screen.picked)].sum())
