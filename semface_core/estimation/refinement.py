"""Correct the prior's estimate of one attribute by the crowd's labels.

A face's rating is a scaled prior estimate, plus a Gaussian process over its features, plus a residual. The
pairwise likelihood enters as one Gaussian observation per face, as in expectation propagation.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from semface_core import attributes
from semface_core.estimation.regression import regress
from semface_core.ratings import bradley_terry
from semface_core.types import Comparisons, Floats, Ints

ROUNDS = 2
MIN_VARIANCE = 0.04
FEW_FACES = 120
"""With fewer labelled faces than this, the prior's origin and measured error outweigh the labels'."""

_GAIN_VARIANCE = 0.05
_SPREAD = 1.2


@dataclass(frozen=True)
class Refinement:
    offset: float
    gain: float
    weights: Floats
    usual_variance: float
    """The prior's, on the labelled faces' photos."""
    variance: float
    """The refined estimate's, for an unlabelled face in a photo like theirs."""
    slope: float
    held_out: float
    faces: Ints
    """The labelled faces, whose ratings from photos and labels together are `mean` and `sd`."""
    mean: Floats
    sd: Floats


def sources(attribute: attributes.Attribute) -> dict[str, float]:
    """The blocks of features that may correct an attribute, and each one's usual share of the error."""
    shares = {"structure": 0.2, "estimates": 0.005, "shape": 0.05, attribute.region: 0.1}
    if attribute.key in attributes.GENERAL_KEYS:
        shares |= {
            "face": 0.15,
            "skin": 0.1,
            "crown": 0.05,
            "head": 0.1,
            "skin_colour": 0.03,
            "hair_colour": 0.03,
        }
    return shares


def photo_variance(prior_variance: Floats, usual: Floats | float, refined: Floats | float) -> Floats:
    """A photo worse than the labelled ones keeps its extra error. A better one gains in proportion."""
    return np.maximum(refined + prior_variance - usual, refined * np.minimum(prior_variance / usual, 1))


def refine(
    labels: Comparisons, prior_mean: Floats, prior_variance: Floats, blocks: Sequence[tuple[Floats, float]]
) -> Refinement:
    """`blocks` pairs features (a row per face) with their share from `sources`."""
    winner, loser, weight = bradley_terry.decided(labels)
    faces, ends = np.unique([winner, loser], return_inverse=True)
    winner, loser = ends.reshape(2, -1)
    labels = Comparisons(winner, loser, np.ones_like(winner), np.zeros_like(winner), weight)
    start, start_variance = prior_mean[faces], prior_variance[faces]
    usual = float(start_variance.mean())
    # Without a prior, so that the unit is the deviation between the labelled people.
    slope = bradley_terry.estimate_slope(labels, len(faces))

    columns = [start[:, None], *(block[faces].astype(float) for block, _ in blocks)]
    centres = [column.mean(axis=0) for column in columns]
    design = [column - centre for column, centre in zip(columns, centres, strict=True)]
    medians = np.array([_GAIN_VARIANCE, *(usual * share for _, share in blocks), 0.7 * usual])
    start, level = design[0][:, 0], float(centres[0][0])

    # Each face's estimate from its photos and the other faces' labels. At first it is the prior's, widened.
    mean, variance = start, start_variance + 0.5
    for _ in range(ROUNDS):
        observed, noise = _observations(labels, mean, variance, slope)
        fit = regress(design, observed - start, noise, medians, _SPREAD)
        mean = start + fit.left_out
        before, after = (_excess(observed - guess, noise, usual) for guess in (start, mean))
        # Labelled faces may be ones that the prior was fitted to, so a few cannot vouch for it.
        doubt = 1 / (1 + (np.sum(usual / (usual + noise)) / FEW_FACES) ** 2)
        refined = max(after, doubt * (usual - max(before - after, 0)) + (1 - doubt) * after, MIN_VARIANCE)
        variance = photo_variance(start_variance, usual, refined)

    final = bradley_terry.fit(labels, len(faces), prior_mean=mean, prior_sd=np.sqrt(variance), slope=slope)
    right = 0.5 + 0.5 * np.sign(mean[winner] - mean[loser])
    # Labels give only differences. Many labelled people set the origin, and a few leave it to the prior.
    origin = level / (1 + (len(faces) / FEW_FACES) ** 2)
    offset = origin - level - float(np.concatenate(centres) @ fit.weights)
    held_out = float(np.average(right, weights=weight))
    gain = 1 + float(fit.weights[0])
    return Refinement(
        offset, gain, fit.weights[1:], usual, refined, slope, held_out, faces, final.mean + origin, final.sd
    )


def _observations(labels: Comparisons, mean: Floats, variance: Floats, slope: float) -> tuple[Floats, Floats]:
    """What the labels alone say of each face, with its variance: the posterior divided by the prior."""
    fit = bradley_terry.fit(labels, len(mean), prior_mean=mean, prior_sd=np.sqrt(variance), slope=slope)
    noise = 1 / np.maximum(fit.sd**-2 - 1 / variance, 1e-3)
    return fit.mean + (fit.mean - mean) * noise / variance, noise


def _excess(errors: Floats, noise: Floats, usual: float) -> float:
    """The variance of `errors` beyond the labels' noise. Five imagined faces hold it near the prior's own."""
    weights = (usual / (usual + noise)) ** 2
    return float((weights @ (errors**2 - noise) + 5 * usual) / (weights.sum() + 5))
