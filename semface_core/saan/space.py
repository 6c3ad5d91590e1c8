"""The space in which the faces of one video are compared by cosine. Imports no model library."""

from dataclasses import dataclass

import numpy as np

from semface_core.types import Floats, Ints
from semface_core.vision.packs import unit


@dataclass(frozen=True)
class Space:
    centre: Floats
    basis: Floats

    def project(self, vectors: Floats) -> Floats:
        return unit(np.dot(vectors - self.centre, self.basis))

    @classmethod
    def plain(cls) -> "Space":
        """Leaves vectors of any length as they are."""
        return cls(np.zeros((), np.float32), np.ones((), np.float32))

    @classmethod
    def fit(cls, vectors: Floats, people: Ints, shrinkage: float = 0.2) -> "Space":
        """Shrinks the directions in which one person's vectors vary, such as those that blur moves along.

        This is within-class covariance normalisation. With `shrinkage` 1 it only centres.
        """
        sums = np.zeros((people.max() + 1, vectors.shape[1]))
        np.add.at(sums, people, vectors)
        within = np.cov((vectors - sums[people] / np.bincount(people)[people, None]).T)
        variances, axes = np.linalg.eigh(within)
        variances = (1 - shrinkage) * variances / variances.mean() + shrinkage
        return cls(vectors.mean(axis=0), ((axes / np.sqrt(variances)) @ axes.T).astype(np.float32))
