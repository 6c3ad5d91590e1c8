"""The scoring that searches with `"algorithm": 1` pin. Only their replays and explanations use it.

Witness rule 5 lets no upgrade change a stored search, so nothing here may change a score. Each attribute's
probit likelihood is integrated on a grid, and a Gaussian copula allows for errors that go together.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.special import ndtr, softmax

from semface_core.attributes import KEYS
from semface_core.search import grid
from semface_core.search.evidence import Evidence, Reason
from semface_core.search.faces import Faces
from semface_core.search.index import Population
from semface_core.search.probe import WIDTH, Noise, Probe, TooLittleInformationError, require_attributes
from semface_core.types import Floats, Ints, Signatures

NOISE_LEVELS = np.array([0.5, 0.71, 1.0, 1.41, 2.2, 100.0])
NOISE_LEVEL_PRIOR = np.array([0.08, 0.22, 0.40, 0.20, 0.08, 0.02])
FEWEST_BITS = 0.5
STRANGER = grid.normal(0.0, 1.0)
# The integral over a face's true value is tabulated at these ratings and uncertainties.
STEP = 0.125
MEANS, SDS = np.arange(-grid.LIMIT, grid.LIMIT + STEP / 2, STEP), np.arange(0, 2 + STEP / 2, STEP)


@dataclass(frozen=True)
class Described:
    """What one witness or video says of the true values of `columns`."""

    columns: Ints
    sound: Floats
    """Their likelihood on the grid, if the memory is sound."""
    main_peak: Floats


def from_answers(probe: Probe, references: Signatures, noise: Noise) -> Described:
    probe = probe.usable(references)
    columns, position = np.unique(probe.attribute, return_inverse=True)
    at = (probe.reference, probe.attribute)
    slope = probe.answer / np.hypot(NOISE_LEVELS[:, None] * noise.answer[probe.attribute], references.sd[at])
    gap = grid.VALUES - references.mean[at][:, None]
    chance = noise.slip + (1 - 2 * noise.slip) * ndtr(slope[..., None] * gap)

    # From here the axes are noise level, attribute and remembered value.
    membership = (position == np.arange(len(columns))[:, None]).astype(float)
    logs = np.stack([membership @ np.log(chance), membership @ np.log1p(-chance)])
    peak = logs.max(axis=(0, 3))
    direct, swapped = np.exp(logs - peak[..., None])
    direct, swapped = (1 - noise.reversal) * direct, noise.reversal * swapped
    spread = np.hypot(1, noise.memory[columns])
    prior = grid.normal(0.0, spread)
    shown = grid.normal(membership @ references.mean[at] / membership.sum(axis=1), spread)
    fit = (np.log(((direct + swapped) * shown).sum(axis=-1)) + peak).sum(axis=1)
    marginal = ((direct + swapped) * prior).sum(axis=-1, keepdims=True)
    weight = softmax(np.log(NOISE_LEVEL_PRIOR) + fit)[:, None, None] / marginal
    readings = np.stack([(weight * direct).sum(axis=0), (weight * swapped).sum(axis=0)])
    as_given, as_swapped = (grid.normal(grid.VALUES, noise.memory[columns, None]) @ readings[..., None])[
        ..., 0
    ]
    is_swapped = (readings[1] * prior).sum(axis=-1, keepdims=True) > 0.5
    return Described(columns, as_given + as_swapped, np.where(is_swapped, as_swapped, as_given))


def from_signature(signature: Signatures) -> Described:
    columns = np.flatnonzero(np.isfinite(signature.mean[0]))
    sound = grid.normal(signature.mean[0, columns], signature.sd[0, columns])
    return Described(columns, sound, sound)


class FirstScoring(Evidence):
    def __init__(self, sources: Sequence[Described], population: Population, noise: Noise) -> None:
        likelihood, precision = np.ones((WIDTH, len(grid.VALUES))), np.zeros(WIDTH)
        for source in sources:
            ratio = source.sound / (source.sound @ STRANGER)[:, None]
            likelihood[source.columns] *= (1 - noise.false_memory) * ratio + noise.false_memory
            precision[source.columns] += grid.gaussian_fit(source.main_peak, STRANGER)[0]
        self.columns = columns = population.rated[precision[population.rated] > 0]
        require_attributes(len(columns))
        self.reasons = [Reason("attribute", KEYS[column]) for column in columns]

        variance, block = 1 / precision[columns], np.ix_(columns, columns)
        residual = population.error_covariance[block] + np.diag(variance)
        nats = np.linalg.slogdet(residual + population.covariance[block])[1] - np.linalg.slogdet(residual)[1]
        if nats / (2 * np.log(2)) < FEWEST_BITS:
            raise TooLittleInformationError("The description fits almost every face about equally well.")
        correlation = residual / np.sqrt(np.outer(np.diag(residual), np.diag(residual)))
        self._copula = 0.5 * (np.eye(len(columns)) - np.linalg.inv(correlation))
        self._constant = -0.5 * np.linalg.slogdet(correlation)[1]

        likelihood = (likelihood / (likelihood @ STRANGER)[:, None])[columns]
        self._ratios = np.log(np.einsum("av,smv->asm", likelihood, grid.normal(MEANS, SDS[:, None])))
        spread = np.sqrt(variance[:, None] + SDS**2)
        self._residuals = np.gradient(self._ratios, STEP, axis=2) * spread[..., None]

    def terms(self, faces: Faces) -> Floats:
        return self._look_up(self._ratios, faces)

    def score(self, faces: Faces) -> Floats:
        residuals = self._look_up(self._residuals, faces)
        together = np.einsum("ij,ij->i", residuals @ self._copula, residuals)
        return self.terms(faces).sum(axis=1) + together + self._constant

    def _look_up(self, table: Floats, faces: Faces) -> Floats:
        across = np.clip((faces.mean[:, self.columns] + grid.LIMIT) / STEP, 0, len(MEANS) - 1.001)
        down = np.clip(faces.sd[:, self.columns] / STEP, 0, len(SDS) - 1.001)
        return map_coordinates(table, np.broadcast_arrays(np.arange(len(table)), down, across), order=1)
