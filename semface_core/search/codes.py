"""Signatures reduced to places in a likelihood's table, so that a rough score is a few look-ups.

The coarse codes are product quantisation (Jégou, Douze and Schmid, 2011): one code stands for several
attributes, and a table of sums is built for each search.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semface_core.search import grid
from semface_core.types import Floats, Signatures

GROUP = 4
LEVELS = np.array([-2.125, -1.375, -0.75, -0.25, 0.25, 0.75, 1.375, 2.125])
COARSE_SDS = 16
"""With four attributes of eight levels, this fills 16 bits."""
_LEVEL_NODES = np.searchsorted(grid.MEANS, LEVELS)
_NODE_LEVELS = np.abs(grid.MEANS[:, None] - LEVELS).argmin(axis=1).astype(np.uint16)


@dataclass(frozen=True)
class Codes:
    fine: NDArray[np.uint16]
    """Faces by attributes: the nearest entry of a table of attributes by `grid.SDS` by `grid.MEANS`."""
    coarse: NDArray[np.uint16]
    """Groups of attributes by faces: an entry of that group's row of `coarse_table`."""


def encode(faces: Signatures) -> Codes:
    """The faces have no missing rating."""
    width = faces.mean.shape[1]
    across = (
        np.rint((faces.mean + grid.LIMIT) / grid.NODE_STEP).clip(0, len(grid.MEANS) - 1).astype(np.uint16)
    )
    down = (faces.sd / grid.NODE_STEP).clip(0, len(grid.SDS) - 1)
    fine = (np.arange(width, dtype=np.float32) * len(grid.SDS) + np.rint(down)) * len(grid.MEANS) + across

    # Members of a group share one uncertainty. A short last group leaves its last digits at 0.
    membership = (np.arange(width)[:, None] // GROUP == np.arange(-(-width // GROUP))).astype(np.float32)
    shared_sd = np.rint(down @ (membership / membership.sum(axis=0))).clip(max=COARSE_SDS - 1)
    digits = membership * len(LEVELS) ** (GROUP - 1 - np.arange(width) % GROUP)[:, None]
    coarse = shared_sd * len(LEVELS) ** GROUP + _NODE_LEVELS.take(across) @ digits.astype(np.float32)
    return Codes(fine.astype(np.uint16, order="C"), coarse.T.astype(np.uint16, order="C"))


def coarse_table(table: Floats) -> Floats:
    """From attributes by `grid.SDS` by `grid.MEANS`, to groups by coarse codes: the sum over each group."""
    table = np.pad(table[:, :COARSE_SDS, _LEVEL_NODES], ((0, -len(table) % GROUP), (0, 0), (0, 0)))
    sums = table[GROUP - 1 :: GROUP]
    for member in reversed(range(GROUP - 1)):
        sums = (table[member::GROUP, :, :, None] + sums[:, :, None]).reshape(len(sums), COARSE_SDS, -1)
    return sums.reshape(len(sums), -1)
