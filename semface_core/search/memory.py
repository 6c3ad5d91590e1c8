"""The one face that a witness remembers, as a value per attribute.

Words, plain answers and comparisons all observe that one memory. However often the witness says that the
face was old, the memory's own error is counted once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from semface_core.attributes import COLUMN
from semface_core.search import comparisons, grid
from semface_core.search.model import WitnessModel
from semface_core.search.probe import WIDTH, Noise, Probe
from semface_core.types import Floats, Signatures


@dataclass(frozen=True)
class Rating:
    """Something said of one attribute, on the scale from 1 to 7."""

    attribute: str
    value: float
    sd: float = 0.4
    """By default that of a plain answer: rounding to a step, and some doubt about which step is meant."""


@dataclass(frozen=True)
class Memory:
    """An entry per attribute, in the units of a signature."""

    value: Floats
    precision: Floats
    """With `value`, the Gaussian likelihood of what is remembered. Both are 0 where nothing was said."""
    drift: Floats
    """The variance of what is remembered about the true value."""
    swapped: Floats = field(default_factory=lambda: np.zeros(WIDTH))
    sincerity: float = 0.0
    """For both, see `comparisons.Compared`."""

    @property
    def described(self) -> NDArray[np.bool_]:
        return self.precision > 0

    @property
    def weight(self) -> Floats:
        """The precision of `value` about the true value."""
        return self.precision / (1 + self.precision * self.drift)

    def estimate(self) -> Signatures:
        """One row: the true value of each described attribute, taken alone."""
        variance = np.where(self.described, 1 / (1 + self.weight), np.nan)
        return Signatures((self.value * self.weight * variance)[None], np.sqrt(variance)[None])

    def describe(self, correlation: Floats) -> Signatures:
        """One row: the true value of every attribute. Correlated attributes inform each other."""
        covariance = np.linalg.inv(np.linalg.inv(correlation) + np.diag(self.weight))
        return Signatures((covariance @ (self.value * self.weight))[None], np.sqrt(np.diag(covariance))[None])


def of_witness(
    ratings: Sequence[Rating], probe: Probe, references: Signatures, noise: Noise, model: WitnessModel
) -> Memory:
    """Multiplies the likelihoods of all that was said on a grid, and fits a Gaussian to each attribute's."""
    prior = grid.normal(0.0, np.hypot(1, noise.memory))
    expected, described = prior.copy(), np.zeros(WIDTH, dtype=bool)
    for rating in ratings:
        column = COLUMN[rating.attribute]
        unit = model.unit[column]
        sound = grid.normal((rating.value - model.centre[column]) / unit, rating.sd / unit)
        expected[column] *= (1 - noise.false_memory) * sound / (sound @ prior[column]) + noise.false_memory
        described[column] = True
    expected /= expected.sum(axis=1, keepdims=True)
    compared = comparisons.weigh(probe, references, expected, noise, model.unit)
    described[probe.usable(references).attribute] = True
    precision, shift = grid.gaussian_fit(compared.likelihood * expected / prior, prior)
    value = described * shift / precision
    return Memory(value, described * precision, noise.memory**2, compared.swapped, compared.sincerity)


def of_signature(signature: Signatures) -> Memory:
    """An automatic probe: the first row of `signature`, as estimated from photos or video.

    The estimate is not divided by the prior that shrank it. Most of its error is the same in every
    image of a person, so their gallery signature lies near the estimate, not further out.
    """
    precision = np.nan_to_num(np.maximum(signature.sd[0], grid.STEP / 2) ** -2.0)
    return Memory(np.nan_to_num(signature.mean[0]), precision, np.zeros(WIDTH))


def combined(memories: Sequence[Memory]) -> Memory:
    """Of witnesses who saw one face and err independently."""
    weight = np.sum([memory.weight for memory in memories], axis=0)
    shift = np.sum([memory.value * memory.weight for memory in memories], axis=0)
    return Memory(np.divide(shift, weight, out=np.zeros(WIDTH), where=weight > 0), weight, np.zeros(WIDTH))
