"""Whether the top of a list beats chance, and how long a list must be to hold the person.

Both are read from the scores of the faces searched, so they hold for any kind of evidence and any filter.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from semface_core.search.ranking import CHANCE_LEVEL
from semface_core.types import Floats

COVERAGE = 0.9
RUNNERS_UP = 20
"""The first face's lead is judged against the gaps between this many behind it."""
DIMENSIONS = 128
"""A stranger's misfit is taken to be chi-squared with this many. With fewer, the test is cautious."""


@dataclass(frozen=True)
class Outlook:
    chance: float
    """How often a gallery without the person would put someone this far ahead."""
    list_length: int
    """The list that holds the person 9 times in 10, if they are in the gallery."""

    @property
    def useful(self) -> bool:
        return self.chance <= CHANCE_LEVEL


def outlook(scores: Floats, handicaps: Floats | float = 0.0) -> Outlook:
    """Of all the faces searched, in any order. With its handicap, a score is a log-likelihood ratio."""
    order = np.argsort(-scores)
    return Outlook(chance_of_lead(scores[order]), list_length((scores + handicaps)[order]))


def list_length(ratios: Floats) -> int:
    """How many of these, in order, hold COVERAGE of the posterior, if all were equally likely before."""
    held = np.cumsum(np.exp(ratios - ratios.max()), dtype=float)
    return 1 + int(np.searchsorted(held, COVERAGE * held[-1]))


def chance_of_lead(descending: Floats) -> float:
    """If all are strangers, the gaps between the highest scores are close to independent exponentials
    (Weissman, 1978). Each is divided by the gap expected at its place, and the first is set against
    the sum of the next k. The chance of a ratio above r is then (1 + r) ** -k.
    """
    top = descending[: RUNNERS_UP + 2].astype(float)
    if len(top) < 3:
        return 1.0
    # Blom's (1958) approximation to the expected order statistics, up to a scale that cancels.
    expected = gammaincinv(DIMENSIONS / 2, (np.arange(1, len(top) + 1) - 0.375) / (len(descending) + 0.25))
    lead, *others = -np.diff(top) / np.diff(expected)
    return float((sum(others) / (lead + sum(others))) ** len(others)) if lead else 1.0
