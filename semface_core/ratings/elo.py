"""Elo ratings: equations 1 to 4 of Almudhahka, Nixon and Hare (2017).

The paper leaves out ties, so "can't tell" moves nothing. It gives no settings; these are the usual ones.
"""

import math

import numpy as np

from semface_core.types import Comparisons, Floats, Ints

START = 1500.0
K = 32.0
_LOG_ODDS_PER_POINT = math.log(10) / 400


def expected(rating: Floats, opponent: Floats) -> Floats:
    """The expected score against an opponent (equations 1 and 2)."""
    return 1 / (1 + np.exp((opponent - rating) * _LOG_ODDS_PER_POINT))


def ratings(comparisons: Comparisons, faces: int, *, start: Floats | None = None, k: float = K) -> Floats:
    """One pass over the labels in their order (equations 3 and 4). A label's weight scales its K.

    `start` continues from earlier ratings, with the same result as one pass over all the labels.
    """
    decided = comparisons.outcome != 0
    left, right, left_won = (
        comparisons.left[decided],
        comparisons.right[decided],
        comparisons.outcome[decided] > 0,
    )
    winners = memoryview(np.where(left_won, left, right))
    losers = memoryview(np.where(left_won, right, left))
    steps = memoryview(comparisons.weight[decided].astype(np.float64) * (k * _LOG_ODDS_PER_POINT))
    # Each label depends on the last, so this cannot be vectorised. Plain floats in log odds keep it quick.
    rating = (np.full(faces, START) if start is None else start.astype(np.float64)) * _LOG_ODDS_PER_POINT
    log_odds, exp = rating.tolist(), math.exp
    for winner, loser, step in zip(winners, losers, steps, strict=True):
        high, low = log_odds[winner], log_odds[loser]
        gain = step / (1.0 + exp(high - low))
        log_odds[winner], log_odds[loser] = high + gain, low - gain
    return np.array(log_odds) / _LOG_ODDS_PER_POINT


def probe(references: Floats, outcomes: Ints, *, k: float = K) -> Floats:
    """Rate a new face against references whose ratings stay fixed (section IV.B).

    The last axis runs over the answers in order, and the others (witnesses, attributes) broadcast. An
    outcome is 1 where the new face has more than the reference, -1 for less and 0 for no answer. An unrated
    (NaN) reference is passed over, and the result is NaN where no answer counted.
    """
    references, outcomes = np.broadcast_arrays(references, outcomes)
    counts = (outcomes != 0) & ~np.isnan(references)
    rating = np.full(references.shape[:-1], START)
    for turn in range(references.shape[-1]):
        gain = k * ((outcomes[..., turn] > 0) - expected(rating, references[..., turn]))
        rating = rating + np.where(counts[..., turn], gain, 0.0)
    return np.where(counts.any(axis=-1), rating, np.nan)
