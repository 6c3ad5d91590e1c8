"""Evidence that is linear in a face's signature and look, so that any amount of it costs one product."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semface_core.search.evidence import Evidence, Reason
from semface_core.search.faces import Faces
from semface_core.types import Floats


@dataclass(frozen=True)
class Lean:
    reason: Reason
    by_look: Floats | None = None
    by_attribute: Floats | None = None
    offset: float = 0.0


class Leaning(Evidence):
    def __init__(self, leans: Sequence[Lean]) -> None:
        self._leans = leans
        self.reasons = [lean.reason for lean in leans]
        self._total = Lean(
            Reason("", ""),
            _sum([lean.by_look for lean in leans]),
            _sum([lean.by_attribute for lean in leans]),
        )

    def terms(self, faces: Faces) -> Floats:
        return np.column_stack([_along(lean, faces) for lean in self._leans])

    def score(self, faces: Faces) -> Floats:
        return _along(self._total, faces)


def _along(lean: Lean, faces: Faces) -> Floats:
    scores = np.full(len(faces), lean.offset, np.float32)
    if lean.by_look is not None and faces.look is not None:
        scores += faces.look @ lean.by_look
    if lean.by_attribute is not None:
        scores += faces.mean @ lean.by_attribute
    return scores


def _sum(directions: Sequence[Floats | None]) -> Floats | None:
    given = [direction for direction in directions if direction is not None]
    return np.sum(given, axis=0, dtype=np.float32) if given else None
