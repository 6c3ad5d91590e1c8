"""What a ruler would give for the measured attributes, on a neutral photo of the person from the front."""

from dataclasses import dataclass

import numpy as np

from semface_core.estimation.belief import Belief
from semface_core.estimation.blocks import Affine
from semface_core.estimation.photos import Photos
from semface_core.types import Floats

WILDEST = 5
"""Deviations. A measure beyond this comes from a failed outline."""


@dataclass(frozen=True)
class Cues:
    """Three opinions of each length, in deviations between people: each side's, and dlib's."""

    centres: Floats
    scales: Floats
    from_structure: Affine
    """What another photo of the person would measure. It hardly changes with pose or expression."""

    def __call__(self, photos: Photos, structure: Floats) -> Floats:
        """Photos x attributes x the three cues for a clear photo, and again for a hard one."""
        measures = standard(photos, self.centres, self.scales)
        cues = np.dstack([*measures.swapaxes(0, 1), self.from_structure(structure)])
        hard = photos.circumstances.hardness[:, None, None]
        return np.dstack([cues * (1 - hard), cues * hard])


@dataclass(frozen=True)
class Lengths:
    cues: Cues
    weights: Floats
    """Of the cues. All attributes share them."""
    distortion: Affine
    """Undoes the usual effect of a photo's circumstances on each length."""
    variances: Floats
    """Of the error on a clear photo."""

    def __call__(self, photos: Photos, structure: Floats) -> Belief:
        mean = self.cues(photos, structure) @ self.weights + self.distortion(photos.circumstances.columns)
        return Belief(mean, np.broadcast_to(self.variances, mean.shape))


def standard(photos: Photos, centres: Floats, scales: Floats) -> Floats:
    """Photos x the near and the far side x attributes."""
    return ((photos.measures - centres) / scales).clip(-WILDEST, WILDEST)
