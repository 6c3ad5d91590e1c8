"""Whether the top of a list beats chance, and how long a list must be to hold the person.

Both come from trials that keep the description fixed and draw signatures like the gallery's. Weighted
as strangers they are target-absent trials; weighted by their likelihood too, target-present ones.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from semface_core.search.likelihood import Likelihood
from semface_core.search.ranking import CHANCE_LEVEL
from semface_core.types import Floats, Signatures

COVERAGE = 0.9
ANCHOR = 20
"""The best score is judged against this many behind it, since a gallery is not quite Gaussian."""
TRIALS = 2048
# Few strangers resemble a description, so trials are drawn towards it by these powers of the likelihood.
TILTS = np.array([0.5, 1.0, 2.5, 6.0], dtype=np.float32)


@dataclass(frozen=True)
class Outlook:
    chance: float
    """How often a gallery without the person would put someone this far ahead."""
    list_length: int
    """The list that holds the person 9 times in 10, if they are in the gallery."""

    @property
    def useful(self) -> bool:
        return self.chance <= CHANCE_LEVEL


def outlook(likelihood: Likelihood, scores: Floats, gallery_size: int) -> Outlook:
    """`scores` are the best of the gallery, in order: all of them, or more than ANCHOR."""
    trials, weights = _strangers(likelihood)
    anchored = len(scores) > ANCHOR
    contenders = weights[trials > scores[ANCHOR]].sum() if anchored else weights.sum()
    ahead = weights[trials >= scores[0]].sum()
    # With no trial above the anchor, nothing shows that the first face stands out from it.
    beaten = min(ahead / contenders, 1.0) if contenders else 1.0
    chance = 1 - (1 - beaten) ** min(len(scores), ANCHOR)

    # Trials stand in for the faces behind the last one that was scored.
    faces = np.ones(len(scores))
    if gallery_size > len(scores):
        behind = np.flatnonzero(trials < scores[-1])
        behind = behind[np.argsort(-trials[behind])]
        faces = np.concatenate([faces, weights[behind] * gallery_size])
        scores = np.concatenate([scores, trials[behind]])
    held = np.cumsum(faces * np.exp(scores - scores[0]))
    length = np.interp(COVERAGE * held[-1], np.append(0, held), np.append(0, np.cumsum(faces)))
    return Outlook(float(chance), int(np.clip(np.ceil(length), 1, gallery_size)))


def _strangers(likelihood: Likelihood) -> tuple[Floats, Floats]:
    """The scores of simulated strangers, and the share of all strangers that each stands for."""
    population, columns = likelihood.population, likelihood.columns
    centre = population.centre[columns]
    root = np.linalg.cholesky(population.covariance[np.ix_(columns, columns)])
    solved = np.linalg.solve(likelihood.residual, root)
    # Along these axes strangers are standard normal and the Gaussian likelihood has no cross terms.
    curvature, axes = np.linalg.eigh(root.T @ solved)
    slope = axes.T @ solved.T @ (likelihood.centre - centre)

    faces = np.linspace(0, len(population.sample) - 1, TRIALS).round().astype(int)
    sds = population.sample.sd[faces][:, columns]
    # Surer ratings are shrunk less and spread wider, and the far end of a large gallery is made of them.
    spread = np.maximum(1 - np.mean(sds**2, axis=1), 0.02)
    spread = (spread / spread.mean()).astype(np.float32)[:, None]
    slope, curvature = slope.astype(np.float32), curvature.astype(np.float32)

    # Axes: tilt, trial and direction. Trials take the tilts in turn.
    precision = 1 / spread + TILTS[:, None, None] * curvature
    peak = TILTS[:, None, None] * slope / precision
    own = np.arange(TRIALS) % len(TILTS), np.arange(TRIALS)
    draws = peak[own] + _draws(len(columns)) / np.sqrt(precision[own])
    tilted = (draws @ slope - 0.5 * draws**2 @ curvature).astype(float)
    normalisers = 0.5 * (peak**2 * precision - np.log(precision * spread)) @ np.ones_like(slope)
    oversampling = np.exp(np.clip(TILTS[:, None] * tilted - normalisers, -600, 600)).mean(axis=0)

    means = (centre + draws @ (root @ axes).T).astype(np.float32)
    return likelihood.score(Signatures(means, sds)), 1 / (TRIALS * oversampling)


@lru_cache
def _draws(width: int) -> Floats:
    """The same for every search, so that a replay agrees."""
    return np.random.default_rng(0).standard_normal((TRIALS, width), dtype=np.float32)
