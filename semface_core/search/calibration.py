"""Each attribute's answer and memory noise, from mock witnesses whose target is known."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from semface_core.search import comparisons, grid
from semface_core.search.probe import WIDTH, Noise, Probe
from semface_core.types import Floats, Ints, Signatures

CANDIDATES = np.geomspace(0.1, 3.0, 36)
PRIOR_SPREAD = 0.5
"""Of the logarithm of a noise level about its current setting, so that a few trials move it a little."""


@dataclass(frozen=True)
class Trial:
    probe: Probe
    references: Signatures
    target: Signatures
    """One row: the signature of the face that the participant saw."""


@dataclass(frozen=True)
class NoiseEstimate:
    noise: Noise
    """Posterior medians; the current setting for an attribute without trials."""
    answer_interval: Floats
    """Attributes by (low, high): 90% intervals, NaN without trials."""
    memory_interval: Floats
    trials: Ints
    """Per attribute, the trials that answered on it."""


def estimate_noise(trials: Sequence[Trial], current: Noise, unit: Floats) -> NoiseEstimate:
    """The posterior of both levels on a grid, under the model that ranks.

    Answers that contradict each other show answer noise. Answers that agree but miss the target by more
    than its signature's uncertainty show memory noise. `unit` is the `WitnessModel`'s.
    """
    # Axes: answer or memory, attribute, then low, median and high.
    quantiles = np.full((2, WIDTH, 3), np.nan)
    counts = np.zeros(WIDTH, dtype=int)
    usable = [replace(trial, probe=trial.probe.usable(trial.references)) for trial in trials]
    for column in range(WIDTH):
        evidence = [
            _log_likelihood(trial, column, current, unit)
            for trial in usable
            if column in trial.probe.attribute and np.isfinite(trial.target.mean[0, column])
        ]
        if not evidence:
            continue
        counts[column] = len(evidence)
        answer_prior, memory_prior = (
            -0.5 * (np.log(CANDIDATES / level[column]) / PRIOR_SPREAD) ** 2
            for level in (current.answer, current.memory)
        )
        posterior = softmax(sum(evidence) + answer_prior[:, None] + memory_prior)
        quantiles[:, column] = _quantiles(posterior.sum(axis=1)), _quantiles(posterior.sum(axis=0))
    answer, memory = np.where(counts > 0, quantiles[..., 1], [current.answer, current.memory])
    noise = replace(current, answer=answer, memory=memory)
    return NoiseEstimate(noise, quantiles[0, :, ::2], quantiles[1, :, ::2], counts)


def _log_likelihood(trial: Trial, column: int, noise: Noise, unit: Floats) -> Floats:
    """Of one participant's answers on one attribute: answer noise by memory noise."""
    probe = trial.probe.select(trial.probe.attribute == column)
    references = trial.references.select(probe.reference)
    sd = np.hypot(CANDIDATES[:, None], references.sd[:, column])
    tie = comparisons.tie_width(trial.probe.answer, unit)[column]
    chance = comparisons.chance_of(
        comparisons.both_ways(probe.answer), references.mean[:, column], sd, tie, noise.slip
    )
    answers = np.tensordot([1 - noise.reversal, noise.reversal], chance.prod(axis=2), 1)
    sound = grid.normal(trial.target.mean[0, column], np.hypot(trial.target.sd[0, column], CANDIDATES))
    false = grid.normal(0.0, np.hypot(1, CANDIDATES))
    remembered = (1 - noise.false_memory) * sound + noise.false_memory * false
    return np.log(answers @ remembered.T + 1e-300)


def _quantiles(weights: Floats) -> Floats:
    return np.exp(np.interp([0.05, 0.5, 0.95], np.cumsum(weights) - weights / 2, np.log(CANDIDATES)))
