"""How much likelier a description is if the witness saw a given face than if they saw a stranger."""

from functools import cache

import numpy as np

from semface_core.search import grid
from semface_core.search.evidence import Remembered
from semface_core.search.grid import MEANS, NODE_STEP, SDS
from semface_core.search.index import Population
from semface_core.types import Floats, Signatures


class Likelihood:
    """Scores faces that are given on `columns` alone, with no rating missing."""

    def __init__(self, evidence: Remembered, population: Population) -> None:
        self.columns = columns = population.rated[evidence.described[population.rated]]
        self.population = population
        self.variance = 1 / evidence.precision[columns]
        self.centre = evidence.shift[columns] * self.variance
        self.residual = population.error_covariance[np.ix_(columns, columns)] + np.diag(self.variance)
        """The covariance of `centre` about the rating of a usual face that the witness did see."""

        table = np.log(evidence.likelihood[columns].astype(np.float32) @ _kernel())
        table = table.reshape(len(columns), len(SDS), len(MEANS))
        # The slope gives the residual in standard deviations, and falls to 0 where the memory looks false.
        spread = np.sqrt(self.variance[:, None] + SDS**2).astype(np.float32)
        residuals = np.gradient(table, NODE_STEP, axis=2) * spread[..., None]
        self.tables = np.stack([table, residuals])
        """The log-likelihood ratio and the residual, each by column, uncertainty and rating."""

        scale = np.sqrt(np.diag(self.residual))
        correlation = self.residual / np.outer(scale, scale)
        self.copula = 0.5 * (np.eye(len(columns)) - np.linalg.inv(correlation))
        self._constant = -0.5 * float(np.linalg.slogdet(correlation)[1])

    def score(self, faces: Signatures) -> Floats:
        """The log-likelihood of each face, up to a constant of the description.

        The sum over attributes, and a Gaussian copula for the correlation between their errors.
        """
        alone, residuals = self._look_up(faces, self.tables)
        together = np.einsum("ij,ij->i", residuals @ self.copula, residuals)
        # A product's last bits depend on a face's place in the batch, and equal faces must tie.
        return np.round(alone.sum(axis=1, dtype=float) + together + self._constant, 8)

    def agreement(self, faces: Signatures) -> Floats:
        """Per face and attribute, the log-likelihood ratio against a stranger. Above 0 the face fits."""
        return self._look_up(faces, self.tables[:1])[0]

    def bits(self) -> float:
        """The information that such a description carries about a signature."""
        signal = self.population.covariance[np.ix_(self.columns, self.columns)]
        logs = np.linalg.slogdet(self.residual + signal)[1] - np.linalg.slogdet(self.residual)[1]
        return float(logs / (2 * np.log(2)))

    def _look_up(self, faces: Signatures, tables: Floats) -> list[Floats]:
        """Bilinear interpolation, several times faster than SciPy's for sharing the cells."""
        across = np.clip((faces.mean + grid.LIMIT) / NODE_STEP, 0, len(MEANS) - 1.001)
        down = np.clip(faces.sd / NODE_STEP, 0, len(SDS) - 1.001)
        left, top = np.floor(across), np.floor(down)
        across -= left
        down -= top
        first_cells = np.arange(len(self.columns), dtype=np.float32) * (len(SDS) * len(MEANS))
        cell = (top * len(MEANS) + left + first_cells).astype(np.intp)
        found = []
        for table in tables.reshape(len(tables), -1):
            corners = (0, 1, len(MEANS), len(MEANS) + 1)
            a, b, c, d = (table[corner:].take(cell, mode="wrap") for corner in corners)
            a += (b - a) * across
            c += (d - c) * across
            found.append(a + (c - a) * down)
        return found


@cache
def _kernel() -> Floats:
    """A column per tabulated (uncertainty, rating): the weights of the true value on the grid."""
    weights = grid.normal(MEANS, SDS[:, None])
    return np.ascontiguousarray(weights.reshape(-1, len(grid.VALUES)).T, dtype=np.float32)
