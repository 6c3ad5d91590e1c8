"""What answers say about the true value of each attribute, before any gallery is looked at."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from semface_core.search import grid
from semface_core.search.faces import Faces
from semface_core.search.probe import WIDTH, Noise, Probe
from semface_core.types import Floats, Ints, Signatures

# A witness's answer noise as a multiple of the usual one. The last level is guessing.
NOISE_LEVELS = np.array([0.5, 0.71, 1.0, 1.41, 2.2, 100.0])
NOISE_LEVEL_PRIOR = np.array([0.08, 0.22, 0.40, 0.20, 0.08, 0.02])
DISAGREEMENT = 2.5
"""In standard deviations. Two sound witnesses differ by more on about one attribute in eighty."""


@dataclass(frozen=True)
class Reason:
    """Something that speaks for or against a face."""

    kind: str
    key: str


class Evidence(ABC):
    reasons: Sequence[Reason]

    @abstractmethod
    def terms(self, faces: Faces) -> Floats:
        """Faces by `reasons`: log-likelihood ratios against a stranger. Above 0 the face fits."""

    def score(self, faces: Faces) -> Floats:
        return self.terms(faces).sum(axis=1)


@dataclass(frozen=True)
class Remembered:
    """A row per attribute."""

    described: NDArray[np.bool_]
    likelihood: Floats
    """Of each true value on the grid, relative to a random person's. It allows for a false memory."""
    precision: Floats
    """With `shift`, the Gaussian closest to the likelihood if the memory is sound. 0 where undescribed."""
    shift: Floats
    reversed: Floats
    """The chance that more and less were swapped."""
    guessing: float = 0.0
    """The chance that the answers have nothing to do with the reference faces."""

    def estimate(self) -> Signatures:
        """One row: the value of each described attribute taken alone, if the memory is sound."""
        variance = np.where(self.described, 1 / (1 + self.precision), np.nan)
        return Signatures((self.shift * variance)[None], np.sqrt(variance)[None])


@dataclass(frozen=True)
class Disagreement:
    attribute: int
    higher: int
    """The position of the witness who remembers more."""
    lower: int
    gap: float
    """In standard deviations of the difference that their noise would explain."""


def from_answers(probe: Probe, references: Signatures, noise: Noise) -> Remembered:
    """The probit likelihood of the answers, integrated over what the witness may be remembering."""
    probe = probe.usable(references)
    columns, position = np.unique(probe.attribute, return_inverse=True)
    at = (probe.reference, probe.attribute)
    sd = np.hypot(NOISE_LEVELS[:, None] * noise.answer[probe.attribute], references.sd[at])
    chance = grid.chance_of_answer(probe.answer, references.mean[at], sd, noise.slip)

    # From here the axes are noise level, attribute and remembered value.
    membership = (position == np.arange(len(columns))[:, None]).astype(float)
    logs = np.stack([membership @ np.log(chance), membership @ np.log1p(-chance)])
    peak = logs.max(axis=(0, 3))
    direct, swapped = np.exp(logs - peak[..., None])
    direct, swapped = (1 - noise.reversal) * direct, noise.reversal * swapped
    remembered = direct + swapped

    memory = noise.memory[columns]
    prior = grid.normal(0.0, np.hypot(1, memory))
    marginal = (remembered * prior).sum(axis=-1, keepdims=True)
    # Answers that agree with each other point to a low noise level. They are judged about the references
    # that were shown: a short interview aims those at the witness, and even answers would look like guesses.
    shown = grid.normal(membership @ references.mean[at] / membership.sum(axis=1), np.hypot(1, memory))
    level = softmax(
        np.log(NOISE_LEVEL_PRIOR) + (np.log((remembered * shown).sum(axis=-1)) + peak).sum(axis=1)
    )
    weight = level[:, None, None] / marginal
    readings = np.stack([(weight * direct).sum(axis=0), (weight * swapped).sum(axis=0)])
    reversal = (readings[1] * prior).sum(axis=-1)
    as_given, as_swapped = (_blur(tuple(memory)) @ readings[..., None])[..., 0]
    # Together the two readings have two peaks, which no Gaussian fits.
    likelier = np.where(reversal[:, None] > 0.5, as_swapped, as_given)
    return _evidence(columns, as_given + as_swapped, likelier, noise.false_memory, reversal, level[-1])


def from_signature(signature: Signatures, noise: Noise) -> Remembered:
    """An automatic probe: the first row of `signature`, as estimated from photos or video.

    The estimate is not divided by the prior that shrank it. Most of its error is the same in every
    image of a person, so their gallery signature lies near the estimate, not further out.
    """
    columns = np.flatnonzero(np.isfinite(signature.mean[0]))
    sound = grid.normal(signature.mean[0, columns], signature.sd[0, columns])
    return _evidence(columns, sound, sound, noise.false_memory)


def combine(witnesses: Sequence[Remembered]) -> Remembered:
    """Witnesses who saw one face and err independently."""
    likelihood = np.prod([witness.likelihood for witness in witnesses], axis=0)
    return Remembered(
        described=np.any([witness.described for witness in witnesses], axis=0),
        likelihood=likelihood / (likelihood @ grid.POPULATION)[:, None],
        precision=np.sum([witness.precision for witness in witnesses], axis=0),
        shift=np.sum([witness.shift for witness in witnesses], axis=0),
        reversed=np.max([witness.reversed for witness in witnesses], axis=0),
        guessing=min(witness.guessing for witness in witnesses),
    )


def disagreements(witnesses: Sequence[Remembered]) -> list[Disagreement]:
    """Where two witnesses differ by more than their noise explains, the widest gap first."""
    found = []
    for (i, first), (j, second) in combinations(enumerate(witnesses), 2):
        for column in np.flatnonzero(first.described & second.described):
            one, other = first.precision[column], second.precision[column]
            gap = (first.shift[column] / one - second.shift[column] / other) / np.sqrt(1 / one + 1 / other)
            if abs(gap) > DISAGREEMENT:
                higher, lower = (i, j) if gap > 0 else (j, i)
                found.append(Disagreement(int(column), higher, lower, float(abs(gap))))
    return sorted(found, key=lambda disagreement: -disagreement.gap)


def describe(evidence: Remembered, correlation: Floats) -> Signatures:
    """One row: the posterior of every attribute. Correlated attributes inform each other."""
    covariance = np.linalg.inv(np.linalg.inv(correlation) + np.diag(evidence.precision))
    return Signatures((covariance @ evidence.shift)[None], np.sqrt(np.diag(covariance))[None])


@lru_cache(maxsize=32)
def _blur(memory: tuple[float, ...]) -> Floats:
    """Per attribute, the chance of each remembered value (last axis) given the true one."""
    return grid.normal(grid.VALUES, np.reshape(memory, (-1, 1)))


def _evidence(
    columns: Ints,
    sound: Floats,
    main_peak: Floats,
    false_memory: float,
    reversal: Floats | float = 0.0,
    guessing: float = 0.0,
) -> Remembered:
    described = np.zeros(WIDTH, dtype=bool)
    likelihood = np.ones((WIDTH, len(grid.VALUES)))
    precision, shift, swapped = np.zeros((3, WIDTH))
    described[columns] = True
    likelihood[columns] = (1 - false_memory) * sound / (sound @ grid.POPULATION)[:, None] + false_memory
    precision[columns], shift[columns] = grid.gaussian_fit(main_peak, grid.POPULATION)
    swapped[columns] = reversal
    return Remembered(described, likelihood, precision, shift, swapped, float(guessing))
