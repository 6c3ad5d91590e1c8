"""Summaries with 95% intervals. People are the unit, since one person's trials are not independent."""

import numpy as np
from scipy import stats

from semface_core.types import Comparisons, Floats, Ints

Estimate = tuple[float, float, float]
"""A value and the ends of its interval."""
UNKNOWN = (np.nan, np.nan, np.nan)
_Z = 1.959964


def share(per_person: Floats) -> Estimate:
    """The mean of each person's rate, with Wilson's interval, which stays honest at 0 and 1."""
    count = len(per_person)
    if not count:
        return UNKNOWN
    value = float(np.mean(per_person))
    centre = (value + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    half = _Z * np.sqrt(value * (1 - value) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
    return value, max(0.0, centre - half), min(1.0, centre + half)


def mean_rate(per_person: Floats) -> Estimate:
    """The same where each person's rate rests on many labels, with Student's interval."""
    known = per_person[np.isfinite(per_person)]
    if len(known) < 2:
        return UNKNOWN
    value, half = known.mean(), stats.t.ppf(0.975, len(known) - 1) * stats.sem(known)
    return value, max(0.0, value - half), min(1.0, value + half)


def spearman(first: Floats, second: Floats) -> Estimate:
    """Over the faces that have both values, with an interval from Fisher's transform."""
    both = np.isfinite(first + second)
    if both.sum() < 4 or not (np.ptp(first[both]) and np.ptp(second[both])):
        return UNKNOWN
    value = float(stats.spearmanr(first[both], second[both]).statistic)
    centre, half = np.arctanh(np.clip(value, -0.999999, 0.999999)), _Z * np.sqrt(1.06 / (both.sum() - 3))
    return value, min(value, np.tanh(centre - half)), max(value, np.tanh(centre + half))


def correlations(ratings: Floats) -> Floats:
    """Pearson's r between columns, each pair over the faces that have both."""
    known = np.isfinite(ratings).astype(float)
    values = np.nan_to_num(ratings - np.nanmean(ratings, axis=0))
    count, total = known.T @ known, values.T @ known
    with np.errstate(invalid="ignore", divide="ignore"):
        spread = (values**2).T @ known - total**2 / count
        found = (values.T @ values - total * total.T / count) / np.sqrt(spread * spread.T)
    return np.where((count > 2) & np.isfinite(found), found.clip(-1, 1), np.nan)


def mutual_information(labels: Comparisons) -> float:
    """How many bits of a label's one bit are settled by who the face is.

    A face with few labels looks more consistent than it is, so the entropy that pure guessing would seem
    to have at the same counts is the zero of the scale.
    """
    decided = labels.select(labels.outcome != 0)
    faces = np.concatenate([decided.left, decided.right])
    counts = np.bincount(faces)
    wins = np.bincount(faces, np.concatenate([decided.outcome > 0, decided.outcome < 0]))
    several = counts > 1
    if not several.any():
        return np.nan
    counts, wins = counts[several], wins[several]
    guessing = _entropy_of_guesses(counts)
    return max(0.0, 1 - float(counts @ _entropy(wins / counts)) / float(counts @ guessing))


def _entropy(chance: Floats) -> Floats:
    return stats.entropy([chance, 1 - chance], base=2)


def _entropy_of_guesses(counts: Ints) -> Floats:
    sizes, position = np.unique(counts, return_inverse=True)
    wins = (np.arange(size + 1) for size in sizes)
    return np.array([stats.binom.pmf(won, won[-1], 0.5) @ _entropy(won / won[-1]) for won in wins])[position]
