"""How a photo differs from a large, neutral, colour photo taken from the front."""

from dataclasses import astuple, dataclass

import numpy as np

from semface_core.types import Floats

# Each circumstance runs from 0 at the first value to 1 at the second.
OPEN_MOUTH = (2, 10)
"""Portrait pixels between the lips."""
TURNED, SIDE_ON = (10, 35), (45, 70)
"""Degrees to either side."""
SMALL, TINY = (60, 45), (35, 12)
"""The photo's own pixels between the pupils."""
COLOURLESS = (5, 1)
"""The skin's chroma in Lab."""

_LAB_GREY = 128


@dataclass(frozen=True)
class Circumstances:
    open_mouth: Floats
    turned: Floats
    side_on: Floats
    small: Floats
    tiny: Floats
    colourless: Floats

    @classmethod
    def of(cls, conditions: Floats, colours: Floats) -> "Circumstances":
        pupil_distance, turn, _nod, opening = conditions.T
        chroma = np.linalg.norm(colours[:, 0, 1, 1:] - _LAB_GREY, axis=1)
        return cls(
            _ramp(opening, OPEN_MOUTH),
            _ramp(turn, TURNED),
            _ramp(turn, SIDE_ON),
            _ramp(pupil_distance, SMALL),
            _ramp(pupil_distance, TINY),
            _ramp(chroma, COLOURLESS),
        )

    @property
    def columns(self) -> Floats:
        return np.column_stack(astuple(self))

    @property
    def hardness(self) -> Floats:
        """From 0 to 1: how poorly the photo's own measures stand for the person's."""
        return np.maximum.reduce([self.open_mouth, self.turned, self.small])


def _ramp(values: Floats, ends: tuple[float, float]) -> Floats:
    return ((values - ends[0]) / (ends[1] - ends[0])).clip(0, 1)
