"""Whether two witnesses describe the same face."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from semface_core.search.memory import Memory
from semface_core.types import Floats

ONE_LOOK = 0.6
"""The least by which one look at a face errs, in between-person standard deviations."""
CLEAR_ODDS = 10.0
WIDE_GAP = 2.5
"""In standard deviations. Two sound witnesses differ by more on about one attribute in eighty."""


class Verdict(StrEnum):
    AGREE = "agree"
    DISAGREE = "disagree"
    TOO_LITTLE = "too_little"


@dataclass(frozen=True)
class Agreement:
    verdict: Verdict
    gaps: dict[int, float]
    """By attribute, widest first: the gaps that noise does not explain. Above 0 the first remembers more."""


def between(first: Memory, second: Memory, correlation: Floats) -> Agreement:
    """Compares the chance of all their differences if they saw one face with that if they saw two."""
    columns = np.flatnonzero(first.described & second.described)
    difference = (first.value - second.value)[columns]
    noise = sum(
        1 / each.precision[columns] + np.maximum(each.drift[columns], ONE_LOOK**2) for each in (first, second)
    )
    one_face = np.diag(noise)
    two_faces = one_face + 2 * correlation[np.ix_(columns, columns)]
    log_odds = _log_density(difference, one_face) - _log_density(difference, two_faces)
    verdict = Verdict.AGREE if log_odds > 0 else Verdict.DISAGREE
    gaps = difference / np.sqrt(noise)
    return Agreement(
        verdict if abs(log_odds) > np.log(CLEAR_ODDS) else Verdict.TOO_LITTLE,
        {int(columns[at]): float(gaps[at]) for at in np.argsort(-np.abs(gaps)) if abs(gaps[at]) > WIDE_GAP},
    )


def _log_density(values: Floats, covariance: Floats) -> float:
    return -0.5 * float(values @ np.linalg.solve(covariance, values) + np.linalg.slogdet(covariance)[1])
