"""Which questions to ask: the short interview's next one, and the standard form's ten faces.

Both see only a summary of the gallery. They cost the same for any size of gallery, and no question
depends on which face would lead the ranking.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from semface_core.search import grid
from semface_core.search.index import Population, filled
from semface_core.search.probe import UNSURE, WIDTH, Noise, Probe
from semface_core.types import Floats, Ints, Signatures

FORM_FACES = 10
MOST_QUESTIONS = 80
LEAST_GAIN = 0.012
"""Bits about the face. The interview stops when no question is expected to give more."""
UNSURE_IN_A_ROW = 2
"""After this many on one attribute, the witness is taken not to have seen it."""
TOO_CLOSE = 0.75
"""A "not sure" may mean "the same", so references this near the one it was said of are not asked about."""
# The binary entropy of a probit is close to a Gaussian bump of this variance (Houlsby and others, 2011).
ENTROPY_WIDTH = np.pi * np.log(2) / 2


@dataclass(frozen=True)
class Question:
    attribute: int
    reference: int
    gain: float
    """The expected information about the face's signature, in bits."""


class ShortInterview:
    """Give it the answers so far, in order, with `record` and `skip`; then ask for `next_question`."""

    def __init__(
        self, references: Signatures, population: Population, noise: Noise, columns: Iterable[int]
    ) -> None:
        """`columns` are the attributes that may be asked."""
        self._columns = columns = np.intersect1d(np.fromiter(columns, dtype=np.intp), population.rated)
        self._position = {int(column): position for position, column in enumerate(columns)}
        self._open = np.isfinite(references.mean[:, columns]).T
        known = filled(references)
        self._reference = known.mean[:, columns].T.astype(float)
        self._answer_variance = (known.sd[:, columns] ** 2 + noise.answer[columns] ** 2).T
        self._slip = noise.slip

        block = np.ix_(columns, columns)
        # A remembered value is the signature's mean, which tells faces apart, plus errors, which do not.
        errors = population.error_covariance[block] + np.diag(noise.memory[columns] ** 2)
        self._given_face = np.linalg.inv(errors)
        self._overall = np.linalg.inv(errors + population.covariance[block])
        self._prior_shift = self._overall @ population.centre[columns]
        self._prior = grid.normal(0.0, np.hypot(1, noise.memory[columns]))
        self._likelihood = np.ones_like(self._prior)
        self._precision, self._shift, self._unsure = np.zeros((3, len(columns)))
        self._answers: list[tuple[int, int, int]] = []

    @property
    def probe(self) -> Probe:
        return Probe.of(self._answers)

    def record(self, attribute: int, reference: int, answer: int) -> None:
        self._answers.append((attribute, reference, answer))
        if (row := self._position.get(attribute)) is None:
            return
        self._open[row, reference] = False
        self._unsure[row] = self._unsure[row] + 1 if answer == UNSURE else 0
        if self._unsure[row] >= UNSURE_IN_A_ROW:
            self.skip(attribute)
        if answer == UNSURE:
            self._open[row] &= np.abs(self._reference[row] - self._reference[row, reference]) > TOO_CLOSE
        else:
            sd = np.sqrt(self._answer_variance[row, reference])
            chance = grid.chance_of_answer(answer, self._reference[row, reference], sd, self._slip)
            self._likelihood[row] *= chance / (chance * self._likelihood[row]).max()
            self._precision[row], self._shift[row] = grid.gaussian_fit(
                self._likelihood[row], self._prior[row]
            )

    def skip(self, attribute: int) -> None:
        """Ask no more about this attribute."""
        if attribute in self._position:
            self._open[self._position[attribute]] = False

    def best_question(self) -> Question | None:
        """The most informative question not yet asked, however little it would add."""
        if not self._open.any():
            return None
        answered = np.diag(self._precision)
        covariance = np.linalg.inv(self._overall + answered)
        remembered = covariance @ (self._shift + self._prior_shift)
        doubt = np.diag(covariance)[:, None] + self._answer_variance
        noise = np.diag(np.linalg.inv(self._given_face + answered))[:, None] + self._answer_variance
        gap = remembered[:, None] - self._reference
        # The entropy of the answer, less its expected entropy if the face were known.
        gain = np.exp(-(gap**2) / (2 * ENTROPY_WIDTH * doubt))
        width = ENTROPY_WIDTH * noise + doubt - noise
        gain -= np.sqrt(ENTROPY_WIDTH * noise / width) * np.exp(-(gap**2) / (2 * width))
        row, reference = np.unravel_index(np.where(self._open, gain, -np.inf).argmax(), gain.shape)
        return Question(int(self._columns[row]), int(reference), float(gain[row, reference]))

    def next_question(self) -> Question | None:
        """None once the interview should end."""
        question = self.best_question()
        if question is None or question.gain < LEAST_GAIN or len(self._answers) >= MOST_QUESTIONS:
            return None
        return question


def replay(interview: ShortInterview, oracle: Ints, questions: int | None = None) -> Probe:
    """Answer from `oracle` (attributes by references): this many questions, or until the interview ends."""
    ask = interview.next_question if questions is None else interview.best_question
    for _ in range(MOST_QUESTIONS if questions is None else questions):
        if (question := ask()) is None:
            break
        at = (question.attribute, question.reference)
        interview.record(*at, int(oracle[at]))
    return interview.probe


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
