"""The data convention that all of the core shares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Image: TypeAlias = NDArray[np.uint8]
"""Height x width x 3, RGB, upright."""

Arrays: TypeAlias = Mapping[str, NDArray[Any]]
"""Named numeric arrays: the form in which features and fitted models are stored."""

SubjectFeatures: TypeAlias = Sequence[Arrays]
"""The features of each photo of one person."""

LOOK_WIDTH = 128


@dataclass(frozen=True)
class Comparisons:
    """Human labels on one attribute, in order of arrival. Faces and workers are numbered from 0."""

    left: Ints
    right: Ints
    outcome: Ints
    """1 where the left face has more, -1 where the right has, 0 for "can't tell"."""
    worker: Ints
    weight: Floats
    """How much each label counts, from 0 to 1."""

    def __len__(self) -> int:
        return len(self.outcome)

    def select(self, rows: NDArray[Any]) -> "Comparisons":
        return Comparisons(
            self.left[rows], self.right[rows], self.outcome[rows], self.worker[rows], self.weight[rows]
        )


@dataclass(frozen=True)
class Signatures:
    """A row per face and a column per entry of `attributes.ALL`; NaN where nothing is known.

    Under `bayes` the unit is one between-person standard deviation. Under `paper` it is Elo points.
    """

    mean: Floats
    sd: Floats
    look: Floats | None = None
    """Under `bayes`, what stays the same of each face from photo to photo, for words and likenesses."""

    def __len__(self) -> int:
        return len(self.mean)

    def select(self, rows: NDArray[Any]) -> "Signatures":
        return Signatures(self.mean[rows], self.sd[rows], None if self.look is None else self.look[rows])


@dataclass(frozen=True)
class Trained:
    """What a method's `train` returns."""

    model: Arrays
    """All that the method's `rate` needs to rate further faces."""
    signatures: Signatures
    """Of the faces given to `train`, in their order."""
    held_out: Mapping[str, float]
    """Per labelled attribute: the share of labels predicted rightly for people left out of the fit."""
