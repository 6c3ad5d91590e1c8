"""The default ranking: shortlist by a Gaussian approximation, then score by the full likelihood."""

import numpy as np

from semface_core.search.evidence import Evidence
from semface_core.search.index import BLOCK, Population, SearchIndex
from semface_core.search.likelihood import Likelihood
from semface_core.search.probe import TooLittleInformationError, require_attributes
from semface_core.search.ranking import Ranking, best
from semface_core.types import Floats, Ints

FEWEST_BITS = 0.5
SCORE_ALL_BELOW = 20_000
SHORTLIST = 3000
MARGIN = 2.5
"""The shortlist grows until it is this many times as long as the deepest place that a winner came from."""
FACTORS = 3
"""Directions of correlated error that the approximation keeps."""
RESCORED_AT_ONCE = 1024


def likelihood_of(evidence: Evidence, index: SearchIndex, population: Population | None = None) -> Likelihood:
    """Raises TooLittleInformationError unless the evidence can support a ranking of this gallery.

    `population` replaces the index's own summary, as when a stored search is replayed.
    """
    require_attributes(int(evidence.described[index.population.rated].sum()))
    likelihood = Likelihood(evidence, population or index.population)
    if likelihood.bits() >= FEWEST_BITS:
        return likelihood
    if evidence.guessing > 0.5:
        raise TooLittleInformationError("The answers contradict each other as often as guesses would.")
    raise TooLittleInformationError(
        "The description fits almost every face in the gallery about equally well. "
        "It needs more answers, or the gallery needs surer ratings."
    )


def rank(likelihood: Likelihood, index: SearchIndex, top: int | None = None) -> Ranking:
    """The `top` faces, or all of them."""
    if top is None or len(index) < max(SCORE_ALL_BELOW, 50 * top):
        positions = np.arange(len(index))
        scores = score(likelihood, index, positions)
    else:
        positions, scores = _shortlist(likelihood, index, top)
    order = best(scores, top or len(scores))
    return Ranking(index.rows[positions[order]], scores[order])


def score(likelihood: Likelihood, index: SearchIndex, positions: Ints) -> Floats:
    """The full likelihood of the faces at these positions of the index."""
    scores = np.empty(len(positions))
    for start in range(0, len(positions), RESCORED_AT_ONCE):
        part = slice(start, start + RESCORED_AT_ONCE)
        scores[part] = likelihood.score(index.faces(positions[part], likelihood.columns))
    return scores


def _shortlist(likelihood: Likelihood, index: SearchIndex, top: int) -> tuple[Ints, Floats]:
    """Positions that hold the `top` best faces, and their full scores."""
    cost = _approximate_cost(likelihood, index)
    # A sample finds a cut-off that lets about the wanted number through, for far less than a partition.
    stride = max(1, len(cost) // 30_000)
    sample = np.sort(cost[::stride])
    positions, scores = np.empty(0, dtype=np.intp), np.empty(0)
    wanted, reached = max(SHORTLIST, 10 * top), -np.inf
    while True:
        cut = sample[wanted // stride] if wanted // stride < len(sample) else np.inf
        added = np.flatnonzero(cost <= cut)
        added = added[cost[added] > reached]
        positions = np.concatenate([positions, added])
        scores = np.concatenate([scores, score(likelihood, index, added)])
        costs = cost[positions]
        deepest = np.count_nonzero(costs <= costs[best(scores, top)].max())
        if len(positions) >= max(MARGIN * deepest, top) or len(positions) == len(cost):
            order = np.argsort(positions)
            return positions[order], scores[order]
        wanted, reached = int(1.2 * max(MARGIN * deepest, wanted)), cut


def _approximate_cost(likelihood: Likelihood, index: SearchIndex) -> Floats:
    """Minus twice a Gaussian log-likelihood of every face, up to a constant: two small products a block."""
    rated, columns = index.population.rated, likelihood.columns
    scale = np.sqrt(np.diag(likelihood.residual))
    values, vectors = np.linalg.eigh(likelihood.residual / np.outer(scale, scale))
    factors = min(FACTORS, len(columns) - 1)
    # The residual's inverse covariance as a diagonal less a few factors (probabilistic PCA).
    floor = values[:-factors].mean()
    diagonal = 1 / (floor * scale**2)
    loadings = vectors[:, -factors:] * np.sqrt(np.maximum(1 / floor - 1 / values[-factors:], 0))
    loadings /= scale[:, None]
    pull = np.linalg.solve(likelihood.residual, likelihood.centre)

    at = np.searchsorted(rated, columns)
    linear = np.zeros((1 + factors, len(rated)), dtype=np.float32)
    linear[:, at] = np.vstack([-2 * pull, loadings.T])
    quadratic = np.zeros(len(rated) + factors, dtype=np.float32)
    quadratic[at], quadratic[len(rated) :] = diagonal, -1
    constant = np.float32(pull @ likelihood.centre)

    # A face that is less sure than usual widens this share of the residual.
    shares = 1 - likelihood.variance / scale**2
    share = np.float32((shares**2).sum() / max(shares.sum(), 1e-9))
    degrees = np.float32(shares.sum() / max(share, 1e-9))

    cost = np.empty(len(index), dtype=np.float32)
    buffer = np.empty((len(quadratic), BLOCK), dtype=np.float32)
    for number, (means, width) in enumerate(index.blocks):
        squares = buffer[:, : len(width)]
        np.square(means, out=squares[: len(rated)])
        projected = linear @ means
        np.square(projected[1:], out=squares[len(rated) :])
        distance = quadratic @ squares + projected[0] + constant
        widening = share * width + (1 - share)
        cost[number * BLOCK :][:BLOCK] = distance / widening + degrees * np.log(widening)
    return cost
