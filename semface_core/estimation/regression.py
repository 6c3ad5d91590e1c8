"""Bayesian linear regression over blocks of features, each with its own prior variance.

This is a Gaussian process with a sum of linear kernels. The kernel weights are chosen on a bounded sample,
and the fit is solved in the smaller of its two forms, so the cost is linear in the number of faces.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize

from semface_core.types import Floats

SAMPLE = 300
"""The most faces on which the kernel weights are chosen."""


@dataclass(frozen=True)
class Regression:
    weights: Floats
    """For the blocks' columns, side by side."""
    left_out: Floats
    """The prediction for each row from all the other rows."""
    residual: float
    """The variance of what the features cannot explain."""


def regress(
    blocks: Sequence[Floats], target: Floats, noise: Floats, usual: Floats, spread: float
) -> Regression:
    """Fit `target`, whose rows were measured with the variances `noise`.

    The variance of each block's weights, and last the residual's, has a log-normal prior with median
    `usual` and the deviation `spread`.
    """
    sample = np.argsort(noise, kind="stable")[:SAMPLE]
    kernels = np.stack([*(block[sample] @ block[sample].T for block in blocks), np.eye(len(sample))])
    variances = _most_probable_variances(kernels, target[sample], noise[sample], usual, spread)
    scales = np.repeat(np.sqrt(variances[:-1]), [block.shape[1] for block in blocks])
    deviation = np.sqrt(noise + variances[-1])
    design, scaled = np.hstack(blocks) * scales / deviation[:, None], target / deviation
    if len(design) <= design.shape[1]:
        inverse = _inverse(design @ design.T + np.eye(len(design)))[0]
        weights, unexplained = design.T @ (inverse @ scaled), inverse.diagonal()
    else:
        projection = design @ _inverse(design.T @ design + np.eye(design.shape[1]))[0]
        weights, unexplained = scaled @ projection, 1 - np.einsum("ij,ij->i", projection, design)
    left_out = target - deviation * (scaled - design @ weights) / unexplained
    return Regression(weights * scales, left_out, float(variances[-1]))


def _most_probable_variances(
    kernels: Floats, target: Floats, noise: Floats, usual: Floats, spread: float
) -> Floats:
    flat = kernels.reshape(len(kernels), -1)

    def loss(steps: Floats) -> tuple[float, Floats]:
        variances = usual * np.exp(spread * steps)
        inverse, log_determinant = _inverse((variances @ flat).reshape(kernels[0].shape) + np.diag(noise))
        alpha = inverse @ target
        gradient = flat @ (inverse - np.outer(alpha, alpha)).ravel() * variances * spread
        return float(target @ alpha + log_determinant + steps @ steps) / 2, gradient / 2 + steps

    found = optimize.minimize(
        loss, np.zeros(len(usual)), jac=True, method="L-BFGS-B", bounds=[(-4, 4)] * len(usual), tol=1e-4
    )
    return usual * np.exp(spread * found.x)


def _inverse(matrix: Floats) -> tuple[Floats, float]:
    """Of a positive definite matrix, with its log determinant."""
    factor = linalg.cholesky(matrix, lower=True, check_finite=False)
    lower = linalg.lapack.dpotri(factor, lower=True)[0]
    return lower + np.tril(lower, -1).T, 2 * float(np.log(factor.diagonal()).sum())
