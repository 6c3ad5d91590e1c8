"""Evidence from the attributes: how well a face's signature explains what is remembered."""

from itertools import pairwise

import numpy as np

from semface_core.attributes import KEYS
from semface_core.search.evidence import Evidence, Reason
from semface_core.search.faces import Faces
from semface_core.search.index import Population
from semface_core.search.memory import Memory
from semface_core.search.model import WitnessModel
from semface_core.types import Floats

LONGEST_PRODUCT = 9
"""More factors could overflow single precision."""


class Recall(Evidence):
    """The gaps between memory and signature, each in units of its own uncertainty, are first freed of their
    correlation and then follow Student's t. Its heavy tails forgive a wrong answer, or a shaved beard.
    """

    def __init__(self, memory: Memory, population: Population, model: WitnessModel) -> None:
        self.columns = columns = population.rated[memory.described[population.rated]]
        self.reasons = [Reason("attribute", KEYS[column]) for column in columns]
        tails = np.broadcast_to(model.tails, len(KEYS))
        self._by_tails = columns = columns[np.argsort(tails[columns], kind="stable")]
        self._tails = tails[columns, None].astype(np.float32)
        starts = sorted(
            {*np.unique(self._tails, return_index=True)[1], *range(0, len(columns), LONGEST_PRODUCT)}
        )
        self._runs = [slice(*ends) for ends in pairwise([*starts, len(columns)])]
        block, variance = np.ix_(columns, columns), 1 / memory.weight[columns]
        self._caution = population.caution
        self._signal = population.covariance[block]
        self._errors = population.error_covariance[block] + np.diag(variance)

        scale = np.sqrt(np.diag(self._errors))
        spreads, axes = np.linalg.eigh(self._errors / np.outer(scale, scale))
        # Of all whitenings this one keeps each attribute most like itself (Kessy, Lewin and Strimmer, 2018).
        whitening = axes / np.sqrt(spreads) @ axes.T
        self._whitening = (whitening / np.sqrt(self._tails)).astype(np.float32)
        self._value, self._variance = np.array([memory.value[columns], variance], np.float32)[..., None]
        self._tiled = np.array([self._value, self._variance])

    def score(self, faces: Faces) -> Floats:
        # This is the pass over a million faces, so it works in place and takes logarithms of products.
        gaps, spread = self._gaps(faces)
        misfit = self._whitening @ gaps
        misfit *= misfit
        misfit += 1
        scores = np.zeros(len(faces), np.float32)
        for rows in self._runs:
            scores -= (self._tails[rows.start] + 1) / 2 * np.log(misfit[rows].prod(axis=0))
            scores -= (1 + self._caution) * np.log(spread[rows].prod(axis=0))
        return scores

    def handicap(self, faces: Faces) -> Floats:
        if not self._caution:
            return super().handicap(faces)
        variance = faces.sd.T[self._by_tails] ** 2 + self._variance
        return (
            self._caution / 2 * np.sum([np.log(variance[rows].prod(axis=0)) for rows in self._runs], axis=0)
        )

    def terms(self, faces: Faces) -> Floats:
        def log_density(gaps: Floats, spread: Floats) -> Floats:
            return -(self._tails + 1) / 2 * np.log1p(gaps**2 / self._tails) - np.log(spread)

        stranger = np.sqrt(1 + self._variance)
        terms = log_density(*self._gaps(faces)) - log_density(self._value / stranger, stranger)
        return terms[np.argsort(self._by_tails)].T

    def bits(self) -> float:
        """The information that such a description carries about a signature."""
        nats = np.linalg.slogdet(self._errors + self._signal)[1] - np.linalg.slogdet(self._errors)[1]
        return float(nats / (2 * np.log(2)))

    def _gaps(self, faces: Faces) -> tuple[Floats, Floats]:
        """Attributes by faces: the gaps in standard deviations, and those deviations."""
        gaps, spread = faces.mean.T[self._by_tails], faces.sd.T[self._by_tails]
        if self._tiled.shape[-1] != len(faces):
            # NumPy adds whole arrays twice as fast as it broadcasts a column.
            self._tiled = np.repeat([self._value, self._variance], len(faces), axis=-1)
        spread *= spread
        spread += self._tiled[1]
        np.sqrt(spread, out=spread)
        gaps -= self._tiled[0]
        gaps /= spread
        return gaps, spread
