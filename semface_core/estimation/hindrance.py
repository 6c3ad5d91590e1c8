"""How far to distrust a poor photo, so that its subject is neither favoured nor buried."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semface_core.estimation.belief import Belief
from semface_core.estimation.photos import Photos
from semface_core.types import Floats
from semface_core.vision.measurements import MEASURED
from semface_core.vision.outline import PATCHES

SIGNS = ("open_mouth", "turned", "side_on", "small", "tiny", "colourless", "doubt", "all_doubt")
"""The circumstances; and unusual doubt in the outline, near the attribute and over the whole face."""
COLOURS = ("skin_tone", "hair_colour", "eyebrow_colour")
"""The attributes that a colourless photo hinders."""
USUAL_RANGE = 0.25
"""The logarithm of the outline's doubt may be this far above the usual before it counts."""
UNKNOWN_VARIANCE = 1.1
"""Of a face that cannot be seen at all. A little over 1, since a gallery is not the fit's population."""


@dataclass(frozen=True)
class Hindrance:
    usual_doubts: Floats
    shrinking: Floats
    """Per sign, how strongly it draws the mean towards the population's."""
    widening: Floats
    """The same for the variance."""

    def __call__(self, clear: Belief, signs: Floats) -> Belief:
        unknown = np.maximum(clear.variance, UNKNOWN_VARIANCE)
        return Belief(
            clear.mean / (1 + signs @ self.shrinking),
            unknown - (unknown - clear.variance) / (1 + signs @ self.widening),
        )

    def signs(self, photos: Photos, keys: Sequence[str]) -> Floats:
        """Photos x those attributes x `SIGNS`."""
        circumstances = photos.circumstances.columns
        signs = np.zeros((len(photos), len(keys), len(SIGNS)), np.float32)
        signs[..., : circumstances.shape[1]] = circumstances[:, None]
        signs[:, ~np.isin(keys, COLOURS), SIGNS.index("colourless")] = 0
        # Spectacles and hair hide the outline, and are no hindrance to seeing them.
        measured = np.isin(keys, list(MEASURED))
        patches = [list(PATCHES).index(MEASURED[key]) for key in keys if key in MEASURED]
        excess = log_doubts(photos) - self.usual_doubts - USUAL_RANGE
        signs[:, measured, SIGNS.index("doubt")] = excess[:, patches].clip(0)
        signs[:, measured, SIGNS.index("all_doubt")] = np.median(excess, axis=1, keepdims=True).clip(0)
        return signs


def log_doubts(photos: Photos) -> Floats:
    return np.log(photos.doubts.mean(axis=1))
