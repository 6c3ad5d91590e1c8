"""What a method of rating faces provides. The modules `bayes` and `paper` are the two."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from semface_core.types import Arrays, Comparisons, Signatures, SubjectFeatures, Trained


class Estimator(Protocol):
    def train(
        self,
        subjects: Sequence[SubjectFeatures],
        comparisons: Mapping[str, Comparisons],
        rng: np.random.Generator,
    ) -> Trained: ...

    def rate(self, model: Arrays, subjects: Sequence[SubjectFeatures]) -> Signatures: ...
