"""What both methods return."""

from dataclasses import dataclass

import numpy as np

from semface_core.types import Floats, Ints

CHANCE_LEVEL = 0.1
"""A list has no useful lead if galleries without the person would do as well more often than this."""


@dataclass(frozen=True)
class Ranking:
    """The best faces first."""

    rows: Ints
    """Of the signatures that were searched."""
    scores: Floats


def best(scores: Floats, count: int) -> Ints:
    """The positions of the highest scores, in order. Ties go to the earlier one, so a replay agrees."""
    if count >= len(scores):
        return np.argsort(-scores, kind="stable")
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]
