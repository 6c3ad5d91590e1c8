"""How far each worker can be trusted, from agreement with the others, repeats and gold pairs.

A worker is careful (with some skill), answers at random, keeps to one side, or answers backwards. Bayes' rule
weighs the four. Each label is judged against ratings from which all of that worker's labels are taken out,
so nobody vouches for themselves, and a worker whom nothing can check keeps full weight.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from semface_core.ratings import bradley_terry
from semface_core.ratings.bradley_terry import SLOPE, sigmoid
from semface_core.types import Comparisons, Floats, Ints

HABITS = ("careful", "random", "one_side", "backwards")
PRIOR = np.array([0.88, 0.07, 0.03, 0.02])
FLAG_BELOW = 0.2
"""A worker is flagged when the probability that they are careful falls under this."""

_SKILLS = np.geomspace(0.3, 2.5, 13)
"""A careful worker's slope, as a multiple of the crowd's."""
_SKILL_PRIOR = np.exp(-(np.log(_SKILLS) ** 2) / (2 * 0.35**2))
_FULL_SKILL = 0.8
"""From here up a worker has weight 1, so that an ordinary crowd is not down-weighted."""
_SLIPS = 0.02
_LOG_ODDS = np.linspace(-8, 8, 129)
_ROUNDS = 4
_GOLD_UNSURE, _SHARE_UNSURE = 3, 0.9


@dataclass(frozen=True)
class Checks:
    """Per worker, counts of answers that test them and rate nobody. "Can't tell" is in none of them."""

    gold: Ints
    gold_right: Ints
    repeats: Ints
    repeats_same: Ints
    on_left: Ints
    """How many of the gold and repeated pairs they answered with the left face."""
    random_sides: np.ndarray
    """Whether sides were drawn at random. An imported file may simply list each winner first."""

    @classmethod
    def none(cls, workers: int) -> "Checks":
        nothing = np.zeros(workers, int)
        return cls(nothing, nothing, nothing, nothing, nothing, np.zeros(workers, bool))


@dataclass(frozen=True)
class Assessment:
    """Each array has an entry per worker."""

    weight: Floats
    careful: Floats
    """The probability that the worker is careful."""
    habit: Ints
    """An index of HABITS; above 0 for a flagged worker."""
    agreement: Floats
    """The share of their labels that go the way of the others' ratings; NaN where none can be checked."""
    side_bias: Floats
    """From -1 (always right) to 1 (always left), drawn towards 0 while answers are few."""
    agreement_by_attribute: Mapping[str, float]
    """The same share over the workers' labels on each attribute, by weight."""


def assess(labels: Mapping[str, Comparisons], faces: int, checks: Checks) -> Assessment:
    """`labels` has an entry per attribute. A label with weight 0 is judged, but judges nobody."""
    workers = len(checks.gold)
    scales = {key: _Scale(each, faces) for key, each in labels.items() if each.outcome.any()}
    answers, on_left = checks.gold + checks.repeats, checks.on_left
    for scale in scales.values():
        answers = answers + np.bincount(scale.labels.worker, minlength=workers)
        on_left = on_left + np.bincount(scale.labels.worker[scale.labels.outcome > 0], minlength=workers)
    one_side = np.where(checks.random_sides, _one_side_evidence(on_left, answers), -np.inf)

    def judge(tally: Floats, careful: Floats) -> tuple[Floats, Floats]:
        """The posterior over habits, and the weights."""
        forwards, backwards = _evidence(tally, checks, careful)
        evidence = [_pooled(forwards), np.zeros(workers), one_side, _pooled(backwards)]
        posterior = _normalised(np.stack(evidence, axis=1) + np.log(PRIOR))
        skill = _normalised(forwards + np.log(_SKILL_PRIOR)) @ _SKILLS
        return posterior, np.minimum(1, posterior[:, 0] / PRIOR[0] * np.minimum(1, skill / _FULL_SKILL))

    # The checks speak first and alone, or a backwards majority would set the scales that judge everyone.
    no_labels = np.zeros((workers, len(_LOG_ODDS)))
    posterior, weight = judge(no_labels, np.zeros(workers))
    for _ in range(_ROUNDS):
        tallies = {key: scale.tally(weight) for key, scale in scales.items()}
        tally = sum(tallies.values(), no_labels)
        posterior, weight = judge(tally, posterior[:, 0])

    careful = posterior[:, 0]
    side_bias = (2 * on_left - answers) / (answers + 4)
    habit = np.where(careful < FLAG_BELOW, 1 + posterior[:, 1:].argmax(axis=1), 0)
    habit[(habit == HABITS.index("random")) & (np.abs(side_bias) > 0.7)] = HABITS.index("one_side")
    weight[habit > 0] = 0
    by_attribute = {key: float(_agreement(weight @ each)) for key, each in tallies.items()}
    return Assessment(weight, careful, habit, _agreement(tally), side_bias, by_attribute)


def never_commits(answers: Ints, unsure: Ints, gold_unsure: Ints) -> np.ndarray:
    """Who says "can't tell" to nearly everything, even to gold pairs, whose difference is plain.

    The share alone proves nothing: most pairs of faces really are the same in, say, glasses.
    """
    return (gold_unsure >= _GOLD_UNSURE) & (unsure >= _SHARE_UNSURE * answers)


def weighted(comparisons: Comparisons, worker_weight: Floats) -> Comparisons:
    return replace(comparisons, weight=comparisons.weight * worker_weight[comparisons.worker])


class _Scale:
    """One attribute's labels, judged anew in each round."""

    def __init__(self, comparisons: Comparisons, faces: int) -> None:
        self.labels = labels = comparisons.select(comparisons.outcome != 0)
        self.faces = faces
        self.mean: Floats = np.zeros(faces)
        self.ends = np.stack([labels.left, labels.right]).astype(np.intp)
        pairs = np.unique(labels.worker.astype(np.int64) * faces + self.ends, return_inverse=True)[1]
        self.worker_and_face = pairs.reshape(2, -1)

    def tally(self, worker_weight: Floats) -> np.ndarray:
        """Per worker, a histogram over _LOG_ODDS of the odds that the others give to each of their labels."""
        labels = weighted(self.labels, worker_weight)
        fit = bradley_terry.fit(labels, self.faces, start=self.mean, tolerance=0.02)
        self.mean = fit.mean
        left_wins = sigmoid(SLOPE * (fit.mean[labels.left] - fit.mean[labels.right]))
        pull = SLOPE * labels.weight * ((labels.outcome > 0) - left_wins)
        told = SLOPE**2 * labels.weight * left_wins * (1 - left_wins)

        def own(on_left: Floats, on_right: Floats) -> np.ndarray:
            totals = np.bincount(self.worker_and_face.ravel(), np.concatenate([on_left, on_right]))
            return totals[self.worker_and_face]

        # One Newton step back from the mode takes out the worker's own labels.
        everyone = np.bincount(self.ends.ravel(), np.tile(told, 2), self.faces)
        others = everyone[self.ends] - own(told, told)
        variance = 1 / (1 + others)
        mean = np.where(others > 1e-9, fit.mean[self.ends] - own(pull, -pull) * variance, 0)
        spread = np.sqrt(1 + np.pi / 8 * SLOPE**2 * variance.sum(axis=0))
        odds = labels.outcome * SLOPE * (mean[0] - mean[1]) / spread
        step = _LOG_ODDS[1] - _LOG_ODDS[0]
        cell = np.clip(
            np.rint((odds * _gain(odds, labels.weight) - _LOG_ODDS[0]) / step), 0, len(_LOG_ODDS) - 1
        )
        cells = labels.worker.astype(np.intp) * len(_LOG_ODDS) + cell.astype(np.intp)
        return np.bincount(cells, minlength=len(worker_weight) * len(_LOG_ODDS)).reshape(-1, len(_LOG_ODDS))


def _agreement(tally: Floats) -> Floats:
    agreed, checked = tally @ (_LOG_ODDS > 0), tally @ (_LOG_ODDS != 0)
    return np.divide(agreed, checked, out=np.full(np.shape(checked), np.nan), where=checked > 0)


def _gain(odds: Floats, weight: Floats) -> float:
    """The factor that calibrates these log odds: attributes differ in how plainly people see them."""
    gain, firmness = 1.0, 4.0
    for _ in range(4):
        chance = sigmoid(gain * odds)
        rise = (weight * odds) @ (1 - chance) - firmness * (gain - 1)
        gain = float(np.clip(gain + rise / ((weight * odds**2) @ (chance * (1 - chance)) + firmness), 0, 4))
    return gain


def _evidence(tally: Floats, checks: Checks, careful: Floats) -> tuple[Floats, Floats]:
    """Log likelihood ratios against random answers, per worker and skill: if careful, and if backwards."""

    def chance(log_odds: Floats) -> Floats:
        return _SLIPS + (1 - 2 * _SLIPS) * sigmoid(np.multiply.outer(log_odds, _SKILLS))

    def counted(hits: Ints, trials: Ints, rate: Floats) -> Floats:
        return np.outer(hits, np.log(2 * rate)) + np.outer(trials - hits, np.log(2 * (1 - rate)))

    def usual(hits: Ints, trials: Ints, guess: float) -> Floats:
        rate = np.clip((careful @ hits + 30 * guess) / (careful @ trials + 30), 0.55, 0.97)
        return chance(np.log(rate / (1 - rate)))

    gold = usual(checks.gold_right, checks.gold, 0.9)
    steady = counted(checks.repeats_same, checks.repeats, usual(checks.repeats_same, checks.repeats, 0.7))
    agrees = np.log(2 * chance(_LOG_ODDS))
    return (
        tally @ agrees + steady + counted(checks.gold_right, checks.gold, gold),
        tally @ agrees[::-1] + steady + counted(checks.gold_right, checks.gold, 1 - gold),
    )


def _one_side_evidence(on_left: Ints, answers: Ints) -> Floats:
    leaning = np.array([0.02, 0.1, 0.9, 0.98])
    ratios = np.outer(on_left, np.log(2 * leaning)) + np.outer(answers - on_left, np.log(2 * (1 - leaning)))
    return np.logaddexp.reduce(ratios, axis=1) - np.log(len(leaning))


def _pooled(by_skill: Floats) -> Floats:
    return np.logaddexp.reduce(by_skill + np.log(_SKILL_PRIOR / _SKILL_PRIOR.sum()), axis=1)


def _normalised(log_weights: Floats) -> Floats:
    return np.exp(log_weights - np.logaddexp.reduce(log_weights, axis=1, keepdims=True))
