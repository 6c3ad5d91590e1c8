"""Galleries and witnesses with known truth, for tests, benchmarks and demonstrations."""

import numpy as np
from numpy.typing import ArrayLike

from semface_core import attributes
from semface_core.search.probe import LESS, MORE, WIDTH, Noise
from semface_core.search.testimony import Testimony
from semface_core.types import Floats, Ints, Signatures

FACIAL = np.arange(len(attributes.FACIAL))


def correlation(rng: np.random.Generator, factors: int = 5, shared: float = 0.6) -> Floats:
    """A correlation matrix in which a few factors explain this share of each attribute's variance."""
    loadings = rng.normal(size=(WIDTH, factors))
    loadings /= np.linalg.norm(loadings, axis=1, keepdims=True)
    return shared * loadings @ loadings.T + (1 - shared) * np.eye(WIDTH)


def gallery(
    rng: np.random.Generator,
    count: int,
    sd: ArrayLike = 0.65,
    correlation: Floats | None = None,
    columns: Ints = FACIAL,
) -> tuple[Floats, Signatures]:
    """True values, and signatures whose intervals are honest. `sd` broadcasts to faces by attributes."""
    mixing = np.linalg.cholesky(np.eye(WIDTH) if correlation is None else correlation).T.astype(np.float32)
    sds = np.full((count, WIDTH), np.nan, dtype=np.float32)
    sds[:, columns] = np.broadcast_to(sd, sds.shape)[:, columns]
    mean = rng.standard_normal(sds.shape, dtype=np.float32) @ mixing * np.sqrt(1 - sds**2)
    truth = mean + rng.standard_normal(sds.shape, dtype=np.float32) @ mixing * sds
    return truth, Signatures(mean, sds)


def oracle(rng: np.random.Generator, face: Floats, references: Floats, noise: Noise) -> Ints:
    """What a witness who saw `face` would answer, attributes by references. UNSURE where a value is NaN.

    Only answer and memory noise are drawn: the gross errors that `noise` allows for are left to the caller.
    """
    remembered = face + rng.normal(0, noise.memory)
    gap = (remembered - references + rng.normal(0, noise.answer, references.shape)).T
    return MORE * (gap > 0) + LESS * (gap < 0)


def form(answers: Ints, references: Ints) -> Testimony:
    """A witness who answers from their oracle on every attribute of the references in these rows."""
    asked = np.argwhere(answers[:, references]).tolist()
    rows = references.tolist()
    return Testimony(
        comparisons=[(attributes.KEYS[column], rows[at], answers[column, rows[at]]) for column, at in asked]
    )
