"""The searchable signatures of a snapshot, and a summary of them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from semface_core.search.codes import Codes, encode
from semface_core.search.probe import WIDTH
from semface_core.types import Floats, Ints, Signatures

BLOCK = 8192
"""Faces handled at a time, so that the work on them stays in the processor's cache."""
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
    sample: Signatures
    """All faces of a small gallery, and some spread through a large one."""
    error_correlation: Floats

    @classmethod
    def of(cls, faces: Signatures, error_correlation: Floats | None = None) -> "Population":
        faces = faces.select(_spread_rows(len(faces)))
        if not len(faces):
            # A witness may be interviewed before anyone is enrolled, while the memory is fresh.
            faces = Signatures(np.zeros((1, WIDTH)), np.full((1, WIDTH), USUAL_SD))
        rated = np.flatnonzero(np.isfinite(faces.mean).any(axis=0))
        faces = filled(faces)
        weight = len(faces) + PRIOR_FACES
        sd = np.sqrt(np.square(faces.sd, dtype=float).sum(axis=0) / len(faces))
        centre = faces.mean.sum(axis=0, dtype=float) / weight
        offsets = faces.mean - centre
        covariance = (offsets.T @ offsets + PRIOR_FACES * np.diag(np.maximum(1 - sd**2, 0.01))) / weight
        population = cls(rated, centre, covariance, sd, faces, np.eye(len(sd)))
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
    """The `rows` of `signatures` (all of them by default) that a search may return. They are not copied."""

    def __init__(
        self, signatures: Signatures, rows: Ints | None = None, error_correlation: Floats | None = None
    ) -> None:
        self.signatures = signatures
        self.rows = np.arange(len(signatures)) if rows is None else rows
        sample = signatures.select(self.rows[_spread_rows(len(self.rows))])
        self.population = Population.of(sample, error_correlation)

    def __len__(self) -> int:
        return len(self.rows)

    def faces(self, positions: Ints, columns: Ints) -> Signatures:
        """Some attributes of the faces at these positions of `rows`."""
        rows = self.rows[positions]
        mean, sd = self.signatures.mean.take(rows, axis=0), self.signatures.sd.take(rows, axis=0)
        return filled(Signatures(mean[:, columns], sd[:, columns]))

    @cached_property
    def codes(self) -> Codes:
        """Of the rated attributes. Only a large gallery needs them."""
        parts = np.split(np.arange(len(self)), range(BLOCK, len(self), BLOCK))
        each = [encode(self.faces(part, self.population.rated)) for part in parts]
        return Codes(np.vstack([part.fine for part in each]), np.hstack([part.coarse for part in each]))


def filled(faces: Signatures) -> Signatures:
    """An unknown rating becomes the population's, which neither helps nor harms the face."""
    mean, sd = faces.mean.astype(np.float32), faces.sd.astype(np.float32)
    unknown = np.isnan(mean + sd)
    if unknown.any():
        mean[unknown], sd[unknown] = 0, 1
    return Signatures(mean, sd)


def _spread_rows(count: int) -> Ints:
    return np.linspace(0, count - 1, min(count, SUMMARY_FACES)).round().astype(np.intp)


def _correlation(covariance: Floats) -> Floats:
    scale = np.sqrt(np.diag(covariance))
    return covariance / np.outer(scale, scale)
