"""The features that the prior reads. docs/methods/estimation.md says what each holds."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semface_core.estimation.circumstances import Circumstances
from semface_core.features import per_photo
from semface_core.types import Floats, SubjectFeatures


@dataclass(frozen=True)
class Photos:
    """Every array has a row per photo."""

    measures: Floats
    shape: Floats
    doubts: Floats
    colours: Floats
    conditions: Floats
    structure: Floats
    whole: Floats
    parts: Floats

    @classmethod
    def of(cls, subjects: Sequence[SubjectFeatures]) -> "Photos":
        return cls(*(per_photo(subjects, field.name).astype(np.float32) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.measures)

    def select(self, rows: NDArray[Any]) -> "Photos":
        return Photos(*(getattr(self, field.name)[rows] for field in fields(self)))

    @cached_property
    def circumstances(self) -> Circumstances:
        return Circumstances.of(self.conditions, self.colours)

    @property
    def unseen(self) -> NDArray[np.bool_]:
        """Which photos have only `features.UNSEEN` from SigLIP."""
        return np.count_nonzero(self.whole, axis=1) == 0
