"""Which pairs to ask about next: those whose answer is expected to tell most about the ratings."""

from dataclasses import dataclass

import numpy as np

from semface_core.ratings import bradley_terry
from semface_core.types import Comparisons, Floats, Ints

CANDIDATE_FACES = 80
"""Pairs are sought among this many of the least certain faces, so the cost is linear in the gallery."""
_PAIRS_PER_DRAW = 10
_PROBIT_PER_LOGIT = np.sqrt(np.pi / 8)
_ENTROPY_WIDTH = np.pi * np.log(2) / 2


@dataclass(frozen=True)
class Belief:
    """What is known of each face on one attribute."""

    mean: Floats
    sd: Floats
    island: Ints
    slope: float = bradley_terry.SLOPE


def information(difference: Floats, variance: Floats, slope: float) -> Floats:
    """Bits that one answer gives about a difference that is believed to be Gaussian.

    The closed form for a probit link of Houlsby, Huszar, Ghahramani and Lengyel (2011).
    """
    mean, variance = difference * slope * _PROBIT_PER_LOGIT, variance * (slope * _PROBIT_PER_LOGIT) ** 2
    before = np.exp(-(mean**2) / (2 * _ENTROPY_WIDTH * (1 + variance)))
    widened = variance + _ENTROPY_WIDTH
    return before - np.sqrt(_ENTROPY_WIDTH / widened) * np.exp(-(mean**2) / (2 * widened))


def choose(
    belief: Belief,
    count: int,
    rng: np.random.Generator,
    *,
    pending: Ints | None = None,
    avoid: Ints | None = None,
) -> tuple[Ints, Ints]:
    """The left and right faces of the next `count` pairs, with sides drawn at random.

    While the graph has islands, each pair joins two of them. `pending` holds a row per pair that was asked
    and is not yet in the belief. The rows of `avoid`, which this worker has seen, are the last resort.
    """
    variance, island = belief.sd.astype(np.float64) ** 2, belief.island.copy()

    def expect_answer(one: int, other: int) -> None:
        spread = variance[one] + variance[other]
        gap = belief.slope * (belief.mean[one] - belief.mean[other])
        chance = bradley_terry.sigmoid(gap / np.sqrt(1 + spread * (belief.slope * _PROBIT_PER_LOGIT) ** 2))
        told = belief.slope**2 * chance * (1 - chance)
        variance[[one, other]] -= variance[[one, other]] ** 2 * told / (1 + told * spread)
        island[island == island[one]] = island[other]

    for one, other in () if pending is None else pending:
        expect_answer(one, other)
    faces = len(variance)
    # A bit is worth more where faces lie close together on the scale, because it reorders more of them.
    crowding = np.exp(
        -((belief.mean - belief.mean.mean()) ** 2) / (3 * (belief.mean.var() + variance.mean()))
    )
    seen = [] if avoid is None else (avoid.min(axis=1) * faces + avoid.max(axis=1)).tolist()
    chosen = np.empty((count, 2), np.intp)
    for turn in range(count):
        if turn % _PAIRS_PER_DRAW == 0:
            first, second = _candidates(variance, island, rng)
            # The jitter breaks ties and spreads workers who are dealt pairs at the same moment.
            appeal = rng.uniform(0.95, 1, len(first)) * np.where(
                np.isin(first * faces + second, seen), 1e-6, 1
            )
            gap = belief.mean[first] - belief.mean[second]
            appeal *= (crowding[first] + crowding[second]) / 2
        gain = appeal * (information(gap, variance[first] + variance[second], belief.slope) + 1e-9)
        best = np.argmax(gain + (island[first] != island[second]))
        chosen[turn] = first[best], second[best]
        appeal[best] *= 1e-6
        seen.append(first[best] * faces + second[best])
        expect_answer(first[best], second[best])
    left, right = rng.permuted(chosen, axis=1).T
    return left, right


def with_ties(comparisons: Comparisons) -> Comparisons:
    """Each "can't tell" as half a label either way, so that faces that look alike stop being chosen."""
    tied = np.flatnonzero(comparisons.outcome == 0)
    both = comparisons.select(np.concatenate([np.arange(len(comparisons)), tied]))
    halved = both.outcome == 0
    outcome = np.where(halved, np.where(np.arange(len(both)) < len(comparisons), 1, -1), both.outcome)
    return Comparisons(both.left, both.right, outcome, both.worker, np.where(halved, 0.5, 1) * both.weight)


def _candidates(variance: Floats, island: Ints, rng: np.random.Generator) -> tuple[Ints, Ints]:
    doubt = variance * rng.uniform(0.8, 1, len(variance))
    order = np.argsort(-doubt)
    one_per_island = np.sort(np.unique(island[order], return_index=True)[1])
    faces = np.union1d(order[:CANDIDATE_FACES], order[one_per_island[: _PAIRS_PER_DRAW + 1]])
    first, second = np.triu_indices(len(faces), 1)
    return faces[first], faces[second]
