"""What to show a witness next: a screen of likenesses, or a comparison.

The choice sees the reference faces and a summary of the gallery. It costs the same for any size of gallery,
and never depends on which face would lead the ranking.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from semface_core.attributes import COLUMN, KEYS
from semface_core.search.bayes import Weigher
from semface_core.search.evidence import Together
from semface_core.search.faces import Faces
from semface_core.search.memory import Memory
from semface_core.search.probe import HARD_TO_JUDGE, LESS, MORE, UNSURE, WIDTH
from semface_core.search.ranking import best
from semface_core.search.testimony import Testimony
from semface_core.types import Floats, Ints

JUDGEABLE = tuple(key for key in KEYS if key not in HARD_TO_JUDGE)

MOST_SCREENS, SCREEN_SIZE, SMALLEST_SCREEN = 3, 30, 6
MOST_QUESTIONS = 80
LEAST_GAIN, LEAST_GAIN_ALONE = 0.026, 0.012
"""Bits about the face. The interview ends when no comparison is expected to give more.

The second holds where comparisons are all that the witness gives, since they then have the time.
"""
UNSURE_IN_A_ROW = 2
"""After this many on one attribute, the witness is taken not to have seen it."""
KINDRED = [COLUMN["masculinity"], COLUMN["age"]]
KINDRED_SHARE, FEWEST_KINDRED = 1 / 3, 12
"""A witness is shown only this share of the references: those nearest in sex and age."""
CATCH_EVERY = 3
SURELY_SINCERE, SURELY_GUESSING = 4.0, -6.0
"""Easy questions are mixed in until `Memory.sincerity` passes one of these, as in Wald's sequential test."""
# The binary entropy of a probit is close to a Gaussian bump of this variance (Houlsby and others, 2011).
ENTROPY_WIDTH = np.pi * np.log(2) / 2

Mask = NDArray[np.bool_]
Oracle = Mapping[str, Ints]
"""By attribute, what a witness would say of each of an interviewer's references."""


@dataclass(frozen=True)
class Question:
    attribute: str
    reference: int


class Interviewer:
    """Each choice follows from the testimony so far. Its tables are attributes by references."""

    def __init__(self, weigher: Weigher, references: Faces) -> None:
        self._weigher, self._references = weigher, references.filled()
        self.rows = {face: row for row, face in enumerate(references.ids.tolist())}
        population, noise = weigher.population, weigher.noise
        self._rated = np.isfinite(references.mean.T) & np.isin(np.arange(WIDTH), population.rated)[:, None]
        self._answer_variance = (self._references.sd**2 + noise.answer**2).T
        # A remembered value is the signature's mean, which tells faces apart, plus errors, which do not.
        errors = population.error_covariance + np.diag(noise.memory**2)
        self._given_face = np.linalg.inv(errors)
        self._overall = np.linalg.inv(errors + population.covariance)

    def next_screen(self, testimony: Testimony, size: int = SCREEN_SIZE) -> tuple[int, ...] | None:
        """The faces not yet shown that best fit all that was said and picked, in order of id."""
        memory = self._weigher.memory(testimony)
        shown = [face for screen in testimony.screens for face in screen.shown]
        fresh = self._references.select(self._kindred(memory, size) & ~np.isin(self._references.ids, shown))
        if len(testimony.screens) >= MOST_SCREENS or len(fresh) < min(size, SMALLEST_SCREEN):
            return None
        fit = Together([self._weigher.recall(memory), self._weigher.beyond_attributes([testimony])]).score(
            fresh
        )
        return tuple(sorted(fresh.ids[best(fit, size)].tolist()))

    def next_question(
        self, testimony: Testimony, attributes: Iterable[str], *, may_end: bool = True
    ) -> Question | None:
        """None once the interview should end or, without `may_end`, once nothing is left to ask."""
        memory, asked = self._weigher.memory(testimony), len(testimony.comparisons)
        is_open = self._open(testimony, attributes, memory)
        if not is_open.any() or (may_end and (asked >= MOST_QUESTIONS or memory.sincerity < SURELY_GUESSING)):
            return None
        worth = np.where(is_open, self._gain(memory), -np.inf)
        least = LEAST_GAIN if testimony.goes_beyond_comparisons else LEAST_GAIN_ALONE
        is_done, is_doubted = worth.max() < least, memory.sincerity < SURELY_SINCERE
        if is_doubted and (is_done or asked % CATCH_EVERY == CATCH_EVERY - 1):
            worth = np.where(is_open, self._ease(testimony, memory), -np.inf)
        elif is_done and may_end:
            return None
        column, row = np.unravel_index(worth.argmax(), worth.shape)
        return Question(KEYS[column], int(self._references.ids[row]))

    def _kindred(self, memory: Memory, fewest: int = FEWEST_KINDRED) -> Mask:
        distance = (self._references.mean[:, KINDRED] - memory.value[KINDRED]) ** 2 @ memory.weight[KINDRED]
        count = min(max(fewest, round(KINDRED_SHARE * len(distance))), len(distance))
        return distance <= np.sort(distance)[:count].max(initial=0)

    def _open(self, testimony: Testimony, attributes: Iterable[str], memory: Memory) -> Mask:
        is_open = np.zeros_like(self._rated)
        is_open[[COLUMN[key] for key in attributes]] = True
        is_open[~np.isin(np.arange(WIDTH), KINDRED)] &= self._kindred(memory)
        unsure: Counter[str] = Counter()
        for key, face, answer in testimony.comparisons:
            unsure[key] = unsure[key] + 1 if answer == UNSURE else 0
            if unsure[key] >= UNSURE_IN_A_ROW:
                is_open[COLUMN[key]] = False
            elif face in self.rows:
                is_open[COLUMN[key], self.rows[face]] = False
        return is_open & self._rated

    def _gain(self, memory: Memory) -> Floats:
        """In bits: the entropy of each answer, less its expected entropy if the face were known."""
        answered = np.diag(memory.precision)
        covariance = np.linalg.inv(self._overall + answered)
        shift = memory.value * memory.precision + self._overall @ self._weigher.population.centre
        gap = (covariance @ shift)[:, None] - self._references.mean.T
        doubt = np.diag(covariance)[:, None] + self._answer_variance
        noise = np.diag(np.linalg.inv(self._given_face + answered))[:, None] + self._answer_variance
        width = ENTROPY_WIDTH * noise + doubt - noise
        if_known = np.sqrt(ENTROPY_WIDTH * noise / width) * np.exp(-(gap**2) / (2 * width))
        return np.exp(-(gap**2) / (2 * ENTROPY_WIDTH * doubt)) - if_known

    def _ease(self, testimony: Testimony, memory: Memory) -> Floats:
        """The chance of the answer that the witness has given less often, which a habit would miss."""
        answers = Counter(answer for _key, _face, answer in testimony.comparisons)
        rarer = MORE if answers[MORE] < answers[LESS] else LESS
        variance = 1 / (memory.precision + 1 / (1 + memory.drift))
        gap = (memory.value * memory.precision * variance)[:, None] - self._references.mean.T
        chance = ndtr(rarer * gap / np.sqrt(variance[:, None] + self._answer_variance))
        # One misremembered attribute must not fail every easy question.
        times_asked = Counter(key for key, _face, _answer in testimony.comparisons)
        return chance - 0.02 * np.array([[times_asked[key]] for key in KEYS])


def replay(
    interviewer: Interviewer, testimony: Testimony, oracle: Oracle, questions: int | None = None
) -> Testimony:
    """Go on with the oracle's answers: for this many questions, or to the interview's end."""
    while questions is None or len(testimony.comparisons) < questions:
        if (question := interviewer.next_question(testimony, oracle, may_end=questions is None)) is None:
            break
        answer = int(oracle[question.attribute][interviewer.rows[question.reference]])
        testimony = replace(
            testimony, comparisons=[*testimony.comparisons, (question.attribute, question.reference, answer)]
        )
    return testimony
