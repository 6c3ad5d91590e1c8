"""Whether two pictures of faces seem to come from one camera. Imports no model library.

A face recogniser takes some of a camera's angle, light and blur for the person. So strangers filmed by one
camera can look as alike as one person does in two ordinary photos, and their vectors do not show why.
"""

from dataclasses import dataclass

import numpy as np

from semface_core.types import Floats, Image
from semface_core.vision.geometry import PUPIL_DISTANCE

SAME_BACKDROP = 10.0
"""In levels of 255. One pair of different people in 50 is this near in lfw/train."""
SAME_RESOLUTION = 1.5
_BRIGHTNESS_COUNTS = 1 / 3
"""Against hue, because a camera changes its exposure as people come and go."""


@dataclass(frozen=True)
class Conditions:
    backdrop: Floats
    """The brightness, redness and blueness beside the head."""
    resolution: float
    """Pixels between the pupils, up to as many as a portrait keeps."""

    @classmethod
    def of(cls, portrait: Image, pupil_distance: float) -> "Conditions":
        """The portrait is aligned as `geometry` says, at any scale."""
        height, width = portrait.shape[:2]
        upper, margin = portrait[: 3 * height // 5], width // 8
        red, green, blue = np.median(np.hstack([upper[:, :margin], upper[:, -margin:]]), axis=(0, 1))
        backdrop = np.array([_BRIGHTNESS_COUNTS * (red + green + blue) / 3, red - green, blue - green])
        return cls(backdrop, min(pupil_distance, PUPIL_DISTANCE))

    def resemble(self, other: "Conditions") -> bool:
        coarser, finer = sorted([self.resolution, other.resolution])
        apart = float(np.linalg.norm(self.backdrop - other.backdrop))
        return apart < SAME_BACKDROP and finer < SAME_RESOLUTION * coarser
