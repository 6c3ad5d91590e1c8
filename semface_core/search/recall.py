"""Evidence from the attributes: how well a face's signature explains what is remembered."""

import numpy as np

from semface_core.attributes import KEYS
from semface_core.search.evidence import Evidence, Reason
from semface_core.search.faces import Faces
from semface_core.search.index import Population
from semface_core.search.memory import Memory
from semface_core.search.model import WitnessModel
from semface_core.types import Floats

CAUTION = 0.5
"""What a face pays for wide intervals beyond what the likelihood asks. Else poor photos crowd a list."""


class Recall(Evidence):
    """The gaps between memory and signature, each in units of its own uncertainty, are first freed of their
    correlation and then follow Student's t. Its heavy tails forgive a wrong answer, or a shaved beard.
    """

    def __init__(self, memory: Memory, population: Population, model: WitnessModel) -> None:
        self.columns = columns = population.rated[memory.described[population.rated]]
        self.reasons = [Reason("attribute", KEYS[column]) for column in columns]
        block, variance = np.ix_(columns, columns), 1 / memory.weight[columns]
        self._signal = population.covariance[block]
        self._errors = population.error_covariance[block] + np.diag(variance)

        scale = np.sqrt(np.diag(self._errors))
        spreads, axes = np.linalg.eigh(self._errors / np.outer(scale, scale))
        # Of all whitenings this one keeps each attribute most like itself (Kessy, Lewin and Strimmer, 2018).
        whitening = axes / np.sqrt(spreads) @ axes.T
        self._tails = np.broadcast_to(model.tails, len(KEYS))[columns, None].astype(np.float32)
        self._whitening = (whitening / np.sqrt(self._tails)).astype(np.float32)
        self._value, self._variance = np.array([memory.value[columns], variance], np.float32)[..., None]

    def score(self, faces: Faces) -> Floats:
        # A row per attribute, and in place: this is the pass over a million faces.
        gaps, variance = self._gaps(faces)
        misfit = self._whitening @ gaps
        misfit *= misfit
        misfit += 1
        powers = -(self._tails[:, 0] + 1) / 2
        return powers @ np.log(misfit, out=misfit) - (1 + CAUTION) / 2 * np.log(variance, out=variance).sum(
            axis=0
        )

    def terms(self, faces: Faces) -> Floats:
        def log_density(gaps: Floats, variance: Floats) -> Floats:
            return -(self._tails + 1) / 2 * np.log1p(gaps**2 / self._tails) - np.log(variance) / 2

        stranger = 1 + self._variance
        return (log_density(*self._gaps(faces)) - log_density(self._value / np.sqrt(stranger), stranger)).T

    def bits(self) -> float:
        """The information that such a description carries about a signature."""
        nats = np.linalg.slogdet(self._errors + self._signal)[1] - np.linalg.slogdet(self._errors)[1]
        return float(nats / (2 * np.log(2)))

    def _gaps(self, faces: Faces) -> tuple[Floats, Floats]:
        """Attributes by faces: the gaps in standard deviations, and their variances."""
        gaps, variance = faces.mean.T[self.columns], faces.sd.T[self.columns]
        variance *= variance
        variance += self._variance
        gaps -= self._value
        gaps /= np.sqrt(variance)
        return gaps, variance
