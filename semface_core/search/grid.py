"""The grid of attribute values on which likelihoods are held and integrated."""

import numpy as np
from numpy.typing import ArrayLike

from semface_core.types import Floats

STEP = 0.2
LIMIT = 5.0
VALUES = np.linspace(-LIMIT, LIMIT, round(2 * LIMIT / STEP) + 1)


def normal(mean: ArrayLike, sd: ArrayLike) -> Floats:
    """Normal distributions as weights on the grid, which is the last axis."""
    centre = np.clip(mean, -LIMIT, LIMIT)[..., None]
    # A narrower one would fall between the grid's points.
    width = np.maximum(sd, STEP / 2)[..., None]
    weights = np.exp(-0.5 * np.minimum(((VALUES - centre) / width) ** 2, 120))
    return weights / weights.sum(axis=-1, keepdims=True)


def moments(weights: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of unnormalised weights on the grid."""
    total = weights.sum(axis=-1)
    mean = weights @ VALUES / total
    return mean, np.maximum(weights @ VALUES**2 / total - mean**2, STEP**2 / 12)


def gaussian_fit(likelihood: Floats, prior: Floats) -> tuple[Floats, Floats]:
    """The Gaussian likelihood that moves the prior's mean and variance as this one does (Minka, 2001).

    Returns its precision and its precision times its centre, both of which add over witnesses.
    """
    prior_mean, prior_variance = moments(prior)
    mean, variance = moments(likelihood * prior)
    precision = np.maximum(1 / variance - 1 / prior_variance, 1e-3)
    return precision, mean * (precision + 1 / prior_variance) - prior_mean / prior_variance
