"""Choosing the ten faces of the standard form."""

from collections.abc import Iterable

import numpy as np
from scipy.special import ndtr

from semface_core.search import grid
from semface_core.search.probe import WIDTH, Noise
from semface_core.types import Floats, Ints, Signatures

FORM_FACES = 10


def choose_form(
    references: Signatures, noise: Noise, columns: Iterable[int] = range(WIDTH), count: int = FORM_FACES
) -> Ints:
    """The rows of the references that together leave the least doubt about a remembered face.

    Doubt is the variance left by the answers' Fisher information, averaged over the values that a witness
    may remember and summed over attributes. Faces are added greedily, then swapped while that helps.
    """
    if len(references) <= count:
        return np.arange(len(references))
    columns = np.fromiter(columns, dtype=np.intp)
    values = grid.VALUES[::2]
    prior_variance = 1 + noise.memory[columns, None] ** 2
    weights = np.exp(-0.5 * values**2 / prior_variance).ravel()
    sd = np.hypot(noise.answer[columns], references.sd[:, columns])[..., None]
    z = np.clip((values - references.mean[:, columns, None]) / sd, -6, 6)
    fisher = np.nan_to_num(np.exp(-(z**2)) / (2 * np.pi * ndtr(z) * ndtr(-z) * sd**2))

    def best_beside(others: list[int]) -> int:
        precision = 1 / prior_variance + fisher[others].sum(axis=0) + fisher
        doubt: Floats = (1 / precision).reshape(len(references), -1) @ weights
        doubt[others] = np.inf
        return int(doubt.argmin())

    chosen: list[int] = []
    for _ in range(count):
        chosen.append(best_beside(chosen))
    for _ in range(3 * count):
        chosen = [*chosen[1:], best_beside(chosen[1:])]
    return np.sort(chosen)
