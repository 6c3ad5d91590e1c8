"""How alike two faces must be, for one model. Imports no model library."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from semface_core.saan.space import Space
from semface_core.types import Floats

WRONG_JOIN_RATE = 0.01
"""Of a clip's tracks, the share that may be joined by looks alone to another person's."""


def _normal_quantile(rate: float) -> float:
    return -NormalDist().inv_cdf(rate)


@dataclass(frozen=True)
class Strangers:
    """The upper tail of the cosine between different people, which is normal after Fisher's transform."""

    mean: float
    sd: float

    @classmethod
    def fit(cls, cosines: Floats) -> "Strangers":
        rates = np.geomspace(1e-2, np.clip(20 / cosines.size, 1e-5, 3e-3), 8)
        tail = np.arctanh(np.quantile(cosines, 1 - rates).clip(max=1 - 1e-6))
        sd, mean = np.polyfit([_normal_quantile(rate) for rate in rates], tail, 1)
        return cls(float(mean), float(sd))

    def raised_by(self, shift: float) -> "Strangers":
        return Strangers(self.mean + shift, self.sd)

    def reached_by(self, rate: float) -> float:
        """The cosine that this share of pairs of different people reaches."""
        return float(np.tanh(self.mean + self.sd * _normal_quantile(rate)))

    def best_of(self, count: int, rate: float) -> float:
        """The cosine that the most alike of `count` strangers reaches with this chance."""
        return self.reached_by(-np.expm1(np.log1p(-rate) / count))


@dataclass(frozen=True)
class Calibration:
    gallery: Strangers
    """A template against a gallery photo, by plain cosine."""
    space: Space
    """Where faces of one video are compared with each other."""
    frames: Strangers
    tracks: Strangers
