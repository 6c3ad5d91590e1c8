"""The searchable signatures of a snapshot, and a summary of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from semface_core.search.evidence import Evidence, Together
from semface_core.search.faces import Faces
from semface_core.search.probe import WIDTH
from semface_core.search.ranking import Ranking, best
from semface_core.types import Floats, Ints, Signatures

BLOCK = 8192
"""Faces handled at a time, so that the work on them stays in the processor's cache."""
SCORE_ALL_BELOW = 20_000
SEEDS_PER_PLACE = 4
"""This many faces for each place in a list are scored in full first, to find a score to beat."""
SUMMARY_FACES = 4096
PRIOR_FACES = 15
"""A summary is pulled towards uncorrelated unit attributes as if by this many faces."""
USUAL_SD = 0.6
ERROR_LIKENESS = 0.6
"""Where the errors' correlation was not measured, it is this share of the ratings' own correlation."""


@dataclass(frozen=True)
class Population:
    """The signatures of a gallery in the large. Its size does not depend on the gallery's."""

    rated: Ints
    """The attributes that the gallery has ratings on."""
    centre: Floats
    covariance: Floats
    """Of the signatures' means."""
    sd: Floats
    """Per attribute, the root mean square of the signatures' uncertainty."""
    error_correlation: Floats
    caution: float
    """What a face pays for wide intervals, beyond what the likelihood asks."""

    @classmethod
    def of(cls, faces: Faces, error_correlation: Floats | None = None) -> "Population":
        if not len(faces):
            # A witness may be interviewed before anyone is enrolled, while the memory is fresh.
            faces = Faces.numbered(Signatures(np.zeros((1, WIDTH)), np.full((1, WIDTH), USUAL_SD)))
        rated = np.flatnonzero(np.isfinite(faces.mean).any(axis=0))
        faces = faces.filled()
        weight = len(faces) + PRIOR_FACES
        sd = np.sqrt(np.square(faces.sd, dtype=float).sum(axis=0) / len(faces))
        centre = faces.mean.sum(axis=0, dtype=float) / weight
        offsets = faces.mean - centre
        covariance = (offsets.T @ offsets + PRIOR_FACES * np.diag(np.maximum(1 - sd**2, 0.01))) / weight
        population = cls(rated, centre, covariance, sd, np.eye(len(sd)), _caution(len(faces)))
        return replace(population, error_correlation=population.errors_correlated_as(error_correlation))

    def errors_correlated_as(self, measured: Floats | None) -> Floats:
        """The correlation of the ratings' errors, given what training measured of it, if anything."""
        correlation = ERROR_LIKENESS * _correlation(self.covariance) if measured is None else measured
        correlation = np.nan_to_num(correlation).astype(float)
        np.fill_diagonal(correlation, 1)
        return correlation

    @property
    def error_covariance(self) -> Floats:
        return self.error_correlation * np.outer(self.sd, self.sd)

    @property
    def correlation(self) -> Floats:
        """Between the true attributes."""
        return _correlation(self.covariance + self.error_covariance)


class SearchIndex:
    """Faces, and the `rows` of them (all by default) that a search may return."""

    def __init__(
        self, faces: Faces, rows: Ints | None = None, error_correlation: Floats | None = None
    ) -> None:
        self.faces = faces
        self.rows = np.arange(len(faces)) if rows is None else rows
        spread = np.linspace(0, len(self.rows) - 1, min(len(self.rows), SUMMARY_FACES)).round()
        self.population = Population.of(faces.select(self.rows[spread.astype(np.intp)]), error_correlation)

    def __len__(self) -> int:
        return len(self.rows)

    def score(
        self, evidence: Evidence, top: int | None = None, listable: NDArray[np.bool_] | None = None
    ) -> Floats:
        """Of every face, whether or not it may be returned.

        Given `top`, a large gallery's faces that cannot be among the best `top` of the `listable` ones,
        even at the ceiling of the costly evidence, borrow that part of their score from a sample of the
        likeliest among them. So the scores keep their distribution, which the length of a list depends on.
        """
        parts = Together([evidence]).parts
        costly = Together([part for part in parts if part.ceiling is not None])
        if top is None or listable is None or not costly.parts or len(self.faces) < SCORE_ALL_BELOW:
            return np.concatenate([evidence.score(block) for block in self._blocks])
        scores = self.score(Together([part for part in parts if part.ceiling is None]))
        rows = np.flatnonzero(listable)
        likely = np.sort(rows[best(scores[rows], SEEDS_PER_PLACE * top)])
        to_beat = np.sort(scores[likely] + self._score_rows(costly, likely))[-top:][0]
        reach = to_beat - sum(part.ceiling or 0 for part in costly.parts)
        in_reach = np.flatnonzero(listable & (scores >= reach))
        just_short = np.flatnonzero((scores < reach) & (scores > reach - 2))[:BLOCK]
        added = np.resize(self._score_rows(costly, just_short), len(scores))
        added[in_reach] = self._score_rows(costly, in_reach)
        return scores + added

    def handicaps(self, evidence: Evidence) -> Floats:
        return np.concatenate([evidence.handicap(block) for block in self._blocks])

    def ranking(self, scores: Floats, top: int | None = None) -> Ranking:
        """The `top` rows, or all of them, by the scores of every face."""
        rows = self.rows[best(scores[self.rows], top or len(self))]
        return Ranking(rows, scores[rows])

    def _score_rows(self, evidence: Evidence, rows: Ints) -> Floats:
        parts = (self.faces.select(part) for part in np.split(rows, range(BLOCK, len(rows), BLOCK)))
        return np.concatenate([evidence.score(part if self._is_full else part.filled()) for part in parts])

    @cached_property
    def _is_full(self) -> bool:
        return not np.isnan(self.faces.mean.sum() + self.faces.sd.sum())

    @cached_property
    def _blocks(self) -> list[Faces]:
        starts = range(0, len(self.faces), BLOCK)
        return [self.faces.select(slice(start, start + BLOCK)).filled() for start in starts]


def _caution(gallery_size: int) -> float:
    """Nothing rules out a face with wide intervals, so poor photos crowd the top of a small gallery's list.

    In simulations this keeps them to their share of the first ten. From about 500 faces none is needed.
    """
    return round(float(np.clip(32 / gallery_size - 0.06, 0, 0.6)), 3)


def _correlation(covariance: Floats) -> Floats:
    scale = np.sqrt(np.diag(covariance))
    return covariance / np.outer(scale, scale)
