"""The learning curve: how accurate the ratings have become, and what more labels would buy."""

import numpy as np

from semface_core.ratings import bradley_terry
from semface_core.types import Comparisons, Floats

SO_FAR = (0.125, 0.25, 0.5, 1.0)
AHEAD = (1.5, 2.0, 3.0)
"""Both are multiples of the labels at hand."""


def curve(comparisons: Comparisons, faces: int, slope: float) -> Floats:
    """The expected correlation of the labelled faces' ratings with their true values, at SO_FAR and AHEAD.

    Ratings have variance 1, so the squared correlation is the share of it that the labels have explained.
    The projection supposes that further labels tell as much as those so far.
    """
    whole = bradley_terry.fit(comparisons, faces, slope=slope)
    labelled = whole.information > 0
    if not labelled.any():
        return np.zeros(len(SO_FAR + AHEAD))
    variances = []
    for share in SO_FAR[:-1]:
        first = comparisons.select(np.arange(round(share * len(comparisons))))
        variances.append(bradley_terry.fit(first, faces, slope=slope, tolerance=0.02).sd[labelled] ** 2)
    # No label says where the whole scale lies, and a correlation does not ask.
    shared = 1 / labelled.sum() if 1 < labelled.sum() <= bradley_terry.DENSE_FACES else 0
    own = [(variance - shared) / (1 - shared) for variance in (*variances, whole.sd[labelled] ** 2)]
    ahead = [own[-1] / (own[-1] + multiple * (1 - own[-1])) for multiple in AHEAD]
    return np.sqrt(np.clip(1 - np.mean(own + ahead, axis=1), 0, 1))
