"""What comparisons with reference faces say of the values that a witness remembers, and whether they guess.

An answer follows an ordered probit: the witness sees the gap between the remembered face and the reference
with noise, and calls a gap of less than half a step of the rating scale "the same".
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, ndtr

from semface_core.search import grid
from semface_core.search.probe import LESS, MORE, SAME, WIDTH, Noise, Probe
from semface_core.types import Floats, Ints, Signatures

NOISE_LEVELS = np.array([0.25, 0.5, 1.0, 1.6])
"""A witness's own answer noise, as a multiple of the usual one."""
NOISE_LEVEL_PRIOR = np.array([0.1, 0.25, 0.5, 0.15])
SAME_WITHIN = 0.5
"""In steps of the rating scale."""
SHARED_ERROR = 0.45
"""References of one kind, such as generated faces, are rated wrongly together by this share of their sd."""
FEWEST_TO_JUDGE = 6
"""With fewer answers, one slip would look like guessing."""


@dataclass(frozen=True)
class Compared:
    likelihood: Floats
    """Attributes by values on the grid."""
    swapped: Floats
    """Per attribute, the chance that more and less were swapped. Above a half, they are read that way."""
    sincerity: float
    """The log of how much likelier the answers are from memory than from guessing."""


def weigh(probe: Probe, references: Signatures, expected: Floats, noise: Noise, unit: Floats) -> Compared:
    """`expected` is the distribution of each remembered value on the grid, before any comparison."""
    probe = probe.usable(references)
    at = (probe.reference, probe.attribute)
    sd = np.hypot(NOISE_LEVELS[:, None] * noise.answer[probe.attribute], references.sd[at])
    tie = tie_width(probe.answer, unit)[probe.attribute]
    chance = chance_of(both_ways(probe.answer), references.mean[at], sd, tie, noise.slip)

    columns = np.unique(probe.attribute)
    membership, expected = (probe.attribute == columns[:, None]).astype(float), expected[columns]

    # The axes are reading (as given or swapped), noise level, attribute and remembered value.
    logs = membership @ np.log(chance)
    peak = logs.max(axis=(0, 3), keepdims=True)
    readings = np.exp(logs - peak) * np.reshape([1 - noise.reversal, noise.reversal], (2, 1, 1, 1))
    marginal = (readings * expected).sum(axis=(0, 3), keepdims=True)
    by_level = np.log(NOISE_LEVEL_PRIOR) + (np.log(marginal) + peak).sum(axis=2).ravel()
    from_memory = np.logaddexp.reduce(by_level)
    direct, reverse = (np.exp(by_level - from_memory)[:, None, None] * readings / marginal).sum(axis=1)

    likelihood, swapped = np.ones((WIDTH, len(grid.VALUES))), np.zeros(WIDTH)
    swapped[columns] = (reverse * expected).sum(axis=1)
    shared_sd = (SHARED_ERROR * membership @ references.sd[at] / membership.sum(axis=1)).round(2)
    for row, column in enumerate(columns):
        # Together the two readings have two peaks, which no Gaussian fits.
        likelihood[column] = _blur(shared_sd[row]) @ (reverse if swapped[column] > 0.5 else direct)[row]
    sincerity = from_memory - _log_chance_if_guessing(probe.answer) if len(probe) >= FEWEST_TO_JUDGE else 0
    return Compared(likelihood, swapped, float(sincerity))


def both_ways(answers: Ints) -> Ints:
    """As given, and with more and less swapped. The second axis is left for noise levels."""
    return np.stack([answers, np.where(answers == SAME, SAME, -answers)])[:, None]


def tie_width(answers: Ints, unit: Floats) -> Floats:
    """Per attribute. A witness who never says "the same" may not have been offered it."""
    return SAME_WITHIN / unit * (answers == SAME).any()


def chance_of(answer: Ints, reference: Floats, sd: Floats, tie: ArrayLike, slip: float) -> Floats:
    """The chance of each answer, for every remembered value on the grid, which is the last axis."""
    gap, tie = grid.VALUES - reference[..., None], np.expand_dims(tie, -1)
    more, less = ndtr((gap - tie) / sd[..., None]), ndtr((-gap - tie) / sd[..., None])
    said = answer[..., None]
    return slip + (1 - 2 * slip) * np.where(said == MORE, more, np.where(said == LESS, less, 1 - more - less))


@lru_cache
def _blur(sd: float) -> Floats:
    return grid.normal(grid.VALUES, sd)


def _log_chance_if_guessing(answers: Ints) -> float:
    """Half of guessers toss a fair coin or die. The others have a habit, drawn from Jeffreys's prior."""
    counts = np.array([np.count_nonzero(answers == answer) for answer in (MORE, LESS, SAME)])
    counts = counts if counts[2] else counts[:2]
    fair = -len(answers) * np.log(len(counts))
    habit = (gammaln(counts + 0.5) - gammaln(0.5)).sum()
    habit += gammaln(len(counts) / 2) - gammaln(len(answers) + len(counts) / 2)
    return float(np.logaddexp(fair, habit) - np.log(2))
