"""The features of many people as one array per feature, which is how the estimators want them."""

from collections.abc import Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import NDArray

from semface_core.attributes import REGIONS
from semface_core.types import Arrays, Ints, SubjectFeatures

UNSEEN: Arrays = {"whole": np.zeros(768, np.float16), "parts": np.zeros((len(REGIONS), 768), np.int8)}
"""SigLIP's features of a photo that it has not seen. The prior infers them from the other features."""


def brought_forward(earlier: Arrays) -> Arrays:
    """Features of version 3 in today's layout, to serve until the photo is measured again."""
    kept = {name: values for name, values in earlier.items() if name != "appearance"}
    return {**kept, "measures": earlier["measures"][:2], **UNSEEN}


class Stacked(Sequence[SubjectFeatures]):
    """Reads like a list of people. Each array has a row per photo, and a person's photos are adjacent."""

    def __init__(self, photos: Arrays, counts: Ints) -> None:
        self.photos, self.counts = photos, counts
        self._starts = np.append(0, np.cumsum(counts))

    def __len__(self) -> int:
        return len(self.counts)

    @overload
    def __getitem__(self, at: int) -> SubjectFeatures: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[SubjectFeatures]: ...
    def __getitem__(self, at: int | slice) -> SubjectFeatures | Sequence[SubjectFeatures]:
        chosen = range(len(self))[at]
        if isinstance(chosen, int):
            rows = range(self._starts[chosen], self._starts[chosen + 1])
            return [{name: values[row] for name, values in self.photos.items()} for row in rows]
        if chosen.step != 1:
            return [self[person] for person in chosen]
        span = slice(self._starts[chosen.start], self._starts[chosen.stop])
        return Stacked({name: values[span] for name, values in self.photos.items()}, self.counts[at])


def per_photo(subjects: Sequence[SubjectFeatures], name: str) -> NDArray[Any]:
    """One feature, with a row for each photo of each person."""
    if isinstance(subjects, Stacked) and subjects.photos:
        return subjects.photos[name]
    return np.array([photo[name] for subject in subjects for photo in subject])


def photo_counts(subjects: Sequence[SubjectFeatures]) -> Ints:
    return subjects.counts if isinstance(subjects, Stacked) else np.array(list(map(len, subjects)), int)
