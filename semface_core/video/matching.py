"""Look a face up among a gallery's photos. Imports no model library.

A score depends only on the two faces and the matcher, so it can be computed again after others are erased.
Whether a score is close depends on the gallery and the camera too, so a search pins that verdict.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path

import numpy as np

from semface_core import arrays
from semface_core.saan.aggregator import aggregator_for
from semface_core.saan.calibration import Strangers
from semface_core.saan.space import Space
from semface_core.types import Arrays, Floats, Ints
from semface_core.video.conditions import Conditions
from semface_core.vision import packs
from semface_core.vision.packs import unit

MOST_CANDIDATES = 20
SHORTLIST = 100
"""This many subjects, the most alike by plain cosine, are scored in full."""
FALSE_LEAD_RATES = {"nearly": 0.2, "threshold": 0.02, "strong": 0.001}
"""Of searches for someone who is not in the gallery, the share in which a stranger reaches each bar."""
FITTED = Path(__file__).with_name("matchers")
"""Searches pin a matcher by its name, so a file here never changes. A new fit takes a new name."""
CURRENT = {"base": "dlib-1"}
GALLERY_SIZES = (50, 250, 500)
_RUNNERS_UP = 15
_FEWEST = 20
"""A gallery of fewer photos gets no lower bars."""


@dataclass(frozen=True)
class Template:
    vector: Floats
    """Of length one."""
    structure: Floats | None = None
    """A late layer of dlib's network, which keeps some of what its vector leaves out."""
    conditions: Conditions | None = None


@dataclass(frozen=True)
class Photos:
    """A row for each. A photo that has no structure has zeros."""

    subjects: Ints
    vectors: Floats
    structures: Floats


@dataclass(frozen=True)
class Matcher:
    structure: Space
    """Shrinks the directions in which one person's structure varies, such as those that blur moves along."""
    structure_weight: float
    strangers: Strangers
    margins: tuple[float, ...] = ()
    """For each of GALLERY_SIZES, what every bar needs added so that held-out strangers pass as is said."""

    def margin(self, among: int) -> float:
        return float(np.interp(np.log(among), np.log(GALLERY_SIZES), self.margins))

    def scores(self, template: Template, photos: Photos) -> Floats:
        """The cosine, with its distance from 1 shortened by likeness of structure.

        A template of many rows gives a column for each.
        """
        assert template.structure is not None
        known = self.structure.project(unit(photos.structures)) * photos.structures.any(axis=1, keepdims=True)
        shortening = np.exp(-self.structure_weight * known @ self.structure.project(template.structure).T)
        return np.maximum(1 - (1 - photos.vectors @ template.vector.T) * shortening, -1)

    def to_arrays(self) -> Arrays:
        numbers = np.array([self.structure_weight, *astuple(self.strangers), *self.margins])
        basis = self.structure.basis.astype(np.float16)
        return {"centre": self.structure.centre, "basis": basis, "numbers": numbers}


@cache
def fitted(name: str) -> Matcher:
    stored = arrays.load((FITTED / f"{name}.safetensors").read_bytes())
    weight, mean, sd, *margins = stored["numbers"].tolist()
    return Matcher(
        Space(stored["centre"], stored["basis"].astype(np.float32)),
        weight,
        Strangers(mean, sd),
        tuple(margins),
    )


@dataclass(frozen=True)
class Ranking:
    """The most alike first. A subject scores as their most alike photo."""

    subjects: Ints
    scores: Floats
    rows: Ints
    """That photo."""


def rank(template: Template, photos: Photos, matcher: Matcher | None) -> Ranking:
    """With no matcher, by plain cosine."""
    scores = matcher.scores(template, photos) if matcher else photos.vectors @ template.vector
    return _best_of_each(photos.subjects, scores)


def _best_of_each(subjects: Ints, scores: Floats) -> Ranking:
    order = np.lexsort((subjects, -scores))
    rows = order[np.sort(np.unique(subjects[order], return_index=True)[1])]
    return Ranking(subjects[rows], scores[rows], rows)


def shortlist_floor(subjects: Ints, cosines: Floats) -> float:
    """The cosine that SHORTLIST subjects reach. It lies between two, so that rounding moves neither."""
    most = 50 * SHORTLIST
    rows = np.argpartition(-cosines, most)[:most] if len(cosines) > most else slice(None)
    best = _best_of_each(subjects[rows], cosines[rows]).scores
    if len(best) > SHORTLIST:
        return float(best[SHORTLIST - 1 : SHORTLIST + 1].mean())
    return float(best[-1]) - 1e-3


@dataclass(frozen=True)
class Verdict:
    ranking: Ranking
    bars: dict[str, float]
    """The score at each of FALSE_LEAD_RATES."""
    same_camera: list[int]
    """Subjects who pass the threshold, but no further than a stranger before the same camera might."""

    @property
    def close(self) -> np.ndarray:
        ranking = self.ranking
        return (ranking.scores >= self.bars["threshold"]) & ~np.isin(ranking.subjects, self.same_camera)


def judge(
    template: Template, photos: Photos, among: int, pack: str, conditions_of: Callable[[int], Conditions]
) -> Verdict:
    """`photos` are those of the shortlist from `among` photos, each of which is a chance for a stranger."""
    matcher = fitted(CURRENT[pack]) if pack in CURRENT else None
    ranking = rank(template, photos, matcher)
    strangers = matcher.strangers if matcher else aggregator_for(pack).calibration.gallery
    strangers = as_in_this_gallery(strangers, ranking.scores, among)
    strangers = strangers.raised_by(matcher.margin(among) if matcher else 0)
    bars = {name: strangers.best_of(max(among, _FEWEST), rate) for name, rate in FALSE_LEAD_RATES.items()}
    doubtful = (ranking.scores >= bars["threshold"]) & (
        photos.vectors[ranking.rows] @ template.vector < packs.thresholds(pack).duplicate
    )
    same_camera = [
        int(photos.subjects[row])
        for row in ranking.rows[doubtful]
        if template.conditions and template.conditions.resemble(conditions_of(row))
    ]
    return Verdict(ranking, bars, same_camera)


def as_in_this_gallery(strangers: Strangers, ranked_scores: Floats, among: int) -> Strangers:
    """Cohort normalisation, with the runners-up as the cohort.

    They are strangers, so where they score above what strangers usually do, this face is of a kind that
    is common in this gallery. Where they score below, one photo may still be of its kind, so nothing falls.
    """
    runners_up = ranked_scores[1 : min(_RUNNERS_UP, among // 3)]
    if len(runners_up) < 3:
        return strangers
    usual = [strangers.reached_by(place / among) for place in range(1, len(runners_up) + 1)]
    excess = np.median(np.arctanh(runners_up.clip(-0.999, 0.999)) - np.arctanh(usual))
    return strangers.raised_by(max(float(excess), 0))
