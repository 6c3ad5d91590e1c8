"""Evidence from likenesses: the faces that a witness picked from a screen, against those they passed over."""

from collections.abc import Sequence

import numpy as np

from semface_core.search.evidence import Reason
from semface_core.search.faces import Faces
from semface_core.search.leaning import Lean
from semface_core.search.model import WitnessModel
from semface_core.search.testimony import Screen
from semface_core.types import Floats


def preference(screen: Screen) -> Floats:
    """For each face shown, the slope of the Plackett-Luce log-likelihood where all are equally alike."""
    slope, left = np.zeros(len(screen.shown)), np.ones(len(screen.shown))
    for place in map(screen.shown.index, screen.picked):
        slope -= left / left.sum()
        slope[place] += 1
        left[place] = 0
    return slope


def lean(screens: Sequence[Screen], references: Faces, model: WitnessModel) -> Lean | None:
    if not (screens := [screen for screen in screens if screen.picked]):
        return None
    shown = references.of([face for screen in screens for face in screen.shown]).filled()
    slope = np.concatenate([preference(screen) for screen in screens])
    by_look = None if shown.look is None else model.likeness_by_look * (slope @ shown.look)
    return Lean(Reason("likeness", ""), by_look, model.likeness_by_attribute * (slope @ shown.mean))
