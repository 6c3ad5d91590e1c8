"""Bradley-Terry ratings with a Gaussian prior, so that islands and unbeaten faces stay finite.

The left face has more with probability `sigmoid(slope * (left - right))`. Ratings are in between-person
standard deviations, and `slope` says how plainly people see a difference of one. "Can't tell" is no evidence.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from semface_core.types import Comparisons, Floats, Ints

SLOPE = 1.7
"""Answers as noisy as faces are varied. `estimate_slope` measures it where there are labels."""
SLOPE_RANGE = (0.3, 8.0)
DENSE_FACES = 1000
"""Up to this many labelled faces the posterior covariance is exact."""


@dataclass(frozen=True)
class Fit:
    """The posterior's mode and its Laplace approximation. A face without labels keeps its prior."""

    mean: Floats
    slope: float
    prior_precision: Floats
    coupling: sparse.coo_array
    """The Fisher information of each label, at (winner, loser)."""

    @cached_property
    def information(self) -> Floats:
        """What the labels add to each face's precision; 0 for a face without any."""
        return _per_face(self.coupling.row, self.coupling.col, self.coupling.data, len(self.mean), +1)

    @cached_property
    def sd(self) -> Floats:
        precision = self.prior_precision + self.information
        labelled = np.flatnonzero(self.information)
        if len(labelled) <= DENSE_FACES:
            variance = 1 / precision
            variance[labelled] = _diagonal_of_inverse(self.precision(labelled))
            return np.sqrt(variance)
        # An opponent who is uncertain tells less: one step of the Schur complement.
        return (precision - self._links.power(2) @ (1 / precision)) ** -0.5

    def precision(self, faces: Ints) -> Floats:
        """The dense block of the posterior precision for these faces."""
        diagonal = (self.prior_precision + self.information)[faces]
        return np.diag(diagonal) - self._links[faces][:, faces].toarray()

    @cached_property
    def _links(self) -> sparse.csr_array:
        return (self.coupling + self.coupling.T).tocsr()


def sigmoid(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def fit(
    comparisons: Comparisons,
    faces: int,
    *,
    prior_mean: Floats | float = 0.0,
    prior_sd: Floats | float = 1.0,
    slope: float = SLOPE,
    start: Floats | None = None,
    tolerance: float = 1e-3,
) -> Fit:
    """Maximise the weighted posterior by Newton's method. Time and memory are linear in the labels.

    A NaN in the prior means that nothing is known of that face. `start` is an earlier fit's mean.
    """
    unknown = np.broadcast_to(np.isnan(prior_mean) | np.isnan(prior_sd), faces)
    centre = np.where(unknown, 0.0, prior_mean).astype(np.float64)
    prior_precision = np.where(unknown, 1.0, np.maximum(prior_sd, 1e-3)).astype(np.float64) ** -2
    winner, loser, weight = decided(comparisons)
    coupling = sparse.coo_array((np.zeros(len(winner)), (winner, loser)), shape=(faces, faces))

    def slope_of_posterior(mean: Floats) -> tuple[Floats, Floats]:
        scaled = slope * mean
        upset = sigmoid(scaled[loser] - scaled[winner])
        pull = slope * _per_face(winner, loser, weight * upset, faces, -1)
        return pull - prior_precision * (mean - centre), upset

    mean = centre if start is None else start.astype(np.float64)
    gradient, upset = slope_of_posterior(mean)
    for _ in range(100):
        coupling.data = slope**2 * weight * upset * (1 - upset)
        diagonal = prior_precision + _per_face(winner, loser, coupling.data, faces, +1)
        step = _solve(diagonal, coupling, gradient)
        if np.abs(step).max(initial=0) < tolerance:
            mean = mean + step
            break
        # The posterior is concave, so a step has gone too far only if the slope along it has turned steep.
        rise = gradient @ step
        while True:
            gradient, upset = slope_of_posterior(mean + step)
            if not gradient @ step < -0.1 * rise:
                break
            step, rise = step / 2, rise / 2
        mean = mean + step
    return Fit(mean, slope, prior_precision, coupling)


def estimate_slope(
    comparisons: Comparisons, faces: int, *, prior_mean: Floats | float = 0.0, prior_sd: Floats | float = 1.0
) -> float:
    """The slope with the highest marginal likelihood (Laplace), drawn towards SLOPE while labels are few."""
    winner, loser, weight = decided(comparisons)
    if not len(winner):
        return SLOPE
    centre = np.nan_to_num(prior_mean)
    slopes, evidence, mean = np.geomspace(*SLOPE_RANGE, 9), [], None
    for slope in slopes:
        found = fit(
            comparisons,
            faces,
            prior_mean=prior_mean,
            prior_sd=prior_sd,
            slope=slope,
            start=mean,
            tolerance=0.01,
        )
        mean = found.mean
        evidence.append(
            -weight @ np.logaddexp(0, slope * (mean[loser] - mean[winner]))
            - found.prior_precision @ (mean - centre) ** 2 / 2
            - np.log(found.prior_precision + found.information).sum() / 2
            - np.log(slope / SLOPE) ** 2 / (2 * 0.5**2)
        )
    best = int(np.clip(np.argmax(evidence), 1, len(slopes) - 2))
    near = slice(best - 1, best + 2)
    fine = np.log(np.geomspace(slopes[best - 1], slopes[best + 1], 101))
    parabola = np.polyfit(np.log(slopes[near]), evidence[near], 2)
    return float(np.exp(fine[np.argmax(np.polyval(parabola, fine))]))


def decided(comparisons: Comparisons) -> tuple[Ints, Ints, Floats]:
    """The face with more, the face with less and the weight of each label that is evidence."""
    counts = (comparisons.outcome != 0) & (comparisons.weight > 0) & (comparisons.left != comparisons.right)
    kept = comparisons if counts.all() else comparisons.select(counts)
    left, right = kept.left.astype(np.intp, copy=False), kept.right.astype(np.intp, copy=False)
    winner = np.where(kept.outcome > 0, left, right)
    return winner, left + right - winner, kept.weight.astype(np.float64, copy=False)


def _diagonal_of_inverse(matrix: Floats) -> Floats:
    """Of a positive definite matrix, from its Cholesky factor: a quarter of the work of inverting it."""
    if not len(matrix):
        return np.empty(0)
    factor = linalg.cholesky(matrix, lower=True, check_finite=False)
    inverse = linalg.lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
    return np.einsum("ij,ij->j", inverse, inverse)


def _per_face(winner: Ints, loser: Ints, values: Floats, faces: int, loser_sign: int) -> Floats:
    total = np.bincount(winner, values, faces) + loser_sign * np.bincount(loser, values, faces)
    return total.astype(np.float64, copy=False)


def _solve(diagonal: Floats, coupling: sparse.coo_array, target: Floats) -> Floats:
    """Preconditioned conjugate gradients, stopped early: Newton's next step mends what is left."""
    transposed = coupling.T
    solution, residual = np.zeros_like(target), target.copy()
    direction = residual / diagonal
    size = first = residual @ direction
    for _ in range(500):
        if size <= 1e-3 * first:
            break
        image = diagonal * direction - coupling @ direction - transposed @ direction
        length = size / (direction @ image)
        solution += length * direction
        residual -= length * image
        previous, size = size, residual @ (residual / diagonal)
        direction = residual / diagonal + size / previous * direction
    return solution
