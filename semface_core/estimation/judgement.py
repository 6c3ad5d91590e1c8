"""How a judge would rate a person on seeing them another day."""

from dataclasses import dataclass

import numpy as np

from semface_core.estimation.belief import Belief
from semface_core.types import Floats

LEAST_SLOPE = 0.15
"""Of the rating against the score, so that clear cases are still put in order."""


@dataclass(frozen=True)
class Scale:
    """The judge's ratings from 1 to 7, and the signatures' unit: one deviation between the people judged."""

    centre: Floats
    unit: Floats

    def to_z(self, ratings: Floats) -> Floats:
        return (ratings - self.centre) / self.unit

    def to_rating(self, z: Floats) -> Floats:
        return self.centre + self.unit * z


@dataclass(frozen=True)
class Calibration:
    """From a linear score to the judge's rating and its error, by straight lines between knots.

    Most people have no beard and no glasses, and nobody has less. Each array is attributes x knots.
    """

    knots: Floats
    means: Floats
    variances: Floats

    def __call__(self, scores: Floats) -> Belief:
        def read(values: Floats) -> Floats:
            return np.column_stack(list(map(np.interp, scores.T, self.knots, values)))

        return Belief(LEAST_SLOPE * scores + read(self.means), read(self.variances))
