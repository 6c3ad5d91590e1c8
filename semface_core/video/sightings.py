"""One face in one frame. Imports no model library."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from semface_core.saan.cues import SHARPNESS
from semface_core.types import Floats

# Chosen on lfw/train: see docs/methods/saan.md.
MIN_PUPIL_DISTANCE = 14
MIN_SHARPNESS = -3.1
MAX_TURN_DEGREES = 50


@dataclass(frozen=True)
class Picture:
    jpeg: bytes
    """The face, upright and centred, at no more than the video's own resolution."""
    mesh: Floats | None
    """In the picture's pixels."""
    place: list[float]
    """The face's left, top, width and height, as shares of the whole frame."""


@dataclass(frozen=True)
class Sighting:
    time: float
    until: float
    """When the next frame was looked at."""
    box: Floats
    """Left, top, right and bottom, in the upright frame's pixels."""
    pupil_distance: float
    turn: float = 0.0
    """Degrees of yaw or pitch away from the camera, whichever is more."""
    embedding: Floats | None = None
    """Absent, as are the cues and the pattern, where no landmarks could be placed."""
    cues: Floats | None = None
    pattern: Floats | None = None
    cut_picture: Callable[[], Picture] | None = None
    """Holds on to the whole frame, so it is dropped, with the pattern, once the sighting has been tracked."""

    @property
    def flaw(self) -> str:
        """Why this face cannot be searched, or nothing."""
        if self.pupil_distance < MIN_PUPIL_DISTANCE:
            return "small"
        if self.cues is None:
            return "unclear"
        if self.turn > MAX_TURN_DEGREES:
            return "turned"
        return "blurred" if self.cues[SHARPNESS] < MIN_SHARPNESS else ""

    @property
    def quality(self) -> float:
        """Only for choosing frames to keep: any searchable face is above 1, and any other below."""
        size = min(self.pupil_distance, 60) / 60
        if self.cues is None:
            return size / 100
        clarity = np.exp(min(float(self.cues[SHARPNESS]), 0)) * np.cos(np.radians(min(self.turn, 80))) ** 2
        return float(size**0.5 * clarity) + (not self.flaw)


def remoteness(first: Floats, second: Floats) -> Floats:
    """From each of the first boxes to each of the second: the move in face widths, and the change of size."""
    sizes = [(boxes[:, 2:] - boxes[:, :2]).max(axis=1) for boxes in (first, second)]
    centres = [(boxes[:, 2:] + boxes[:, :2]) / 2 for boxes in (first, second)]
    move = np.linalg.norm(centres[0][:, None] - centres[1], axis=-1) / np.maximum(sizes[0][:, None], sizes[1])
    return move + np.abs(np.log(sizes[0][:, None] / sizes[1]))
