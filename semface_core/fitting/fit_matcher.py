"""Fit the base pack's matcher."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from semface_core.saan.calibration import Strangers
from semface_core.saan.filming import film
from semface_core.saan.footage import aligned_people, photos_by_person
from semface_core.saan.space import Space
from semface_core.types import Floats, Ints
from semface_core.video.matching import (
    FALSE_LEAD_RATES,
    GALLERY_SIZES,
    Matcher,
    Photos,
    Template,
    as_in_this_gallery,
)
from semface_core.video.templates import describe, pool_crops
from semface_core.vision.embedder import embedder_for
from semface_core.vision.packs import unit

# Chosen by two-fold cross-validation over people.
COMPONENTS = 128
STRUCTURE_WEIGHT = 0.9
PHOTOS_EACH, FRAMES = 3, 4
HEADROOM = 0.75
"""Of the promised rate of false leads, the share that these people may use up."""


@dataclass(frozen=True)
class Material:
    gallery: Photos
    """Each person's first photo, as enrolment measures it."""
    stills: Photos
    """Their next photos, as templates."""
    tracks: Photos
    """Their second photo, filmed."""


def collect(folder: Path) -> Material:
    rng, rows = np.random.default_rng(0), []
    for person, crops in enumerate(aligned_people(photos_by_person(folder), embedder_for("base"), print)):
        first, *others = (pool_crops(crop[None], "base")[0] for crop in crops[:PHOTOS_EACH])
        enrolled = replace(first, vector=unit(describe(crops[0][None], "base")[0][0]))
        track = pool_crops(np.array(film(crops[1], FRAMES, rng)), "base")[0]
        rows += [(0, person, enrolled), *((1, person, each) for each in others), (2, person, track)]
    kinds = ([(person, t.vector, t.structure) for of, person, t in rows if of == kind] for kind in range(3))
    return Material(*(Photos(*map(np.array, zip(*each, strict=True))) for each in kinds))


def _of(photos: Photos, people: Ints) -> Photos:
    rows = np.isin(photos.subjects, people)
    return Photos(photos.subjects[rows], photos.vectors[rows], photos.structures[rows])


def _structure_space(material: Material, people: Ints) -> Space:
    parts = [_of(each, people) for each in vars(material).values()]
    structures = np.concatenate([each.structures for each in parts])
    owners = np.unique(np.concatenate([each.subjects for each in parts]), return_inverse=True)[1]
    centre = structures.mean(axis=0)
    axes = np.linalg.eigh(np.cov(structures.T))[1][:, -COMPONENTS:]
    return Space(centre, (axes @ Space.fit((structures - centre) @ axes, owners).basis).astype(np.float32))


def _strangers_scores(material: Material, people: Ints, matcher: Matcher) -> list[Floats]:
    """For stills and for tracks, each one's scores against the photos of all the other people."""
    gallery = _of(material.gallery, people)
    return [
        matcher.scores(Template(probes.vectors, probes.structures), gallery)
        .T[probes.subjects[:, None] != gallery.subjects]
        .reshape(len(probes.subjects), -1)
        for probes in (_of(material.stills, people), _of(material.tracks, people))
    ]


def _shortfall(strangers: Strangers, scores: Floats, size: int) -> float:
    """By how much the threshold must rise, after Fisher's transform, in galleries of this size."""
    rate, excess = FALSE_LEAD_RATES["threshold"], []
    for gallery in scores[:, : scores.shape[1] // size * size].reshape(-1, size):
        ranked = np.sort(gallery)[::-1]
        threshold = as_in_this_gallery(strangers, ranked, size).best_of(size, rate)
        excess.append(np.arctanh(ranked[0]) - np.arctanh(threshold))
    return float(np.quantile(excess, 1 - HEADROOM * rate))


def fit(material: Material) -> Matcher:
    """Strangers' scores come from people who were held out of the projection's fit."""
    everyone = material.gallery.subjects
    halves, unknown = (everyone[0::2], everyone[1::2]), Strangers(0, 1)
    held_out = [
        _strangers_scores(
            material, others, Matcher(_structure_space(material, own), STRUCTURE_WEIGHT, unknown)
        )
        for own, others in (halves, halves[::-1])
    ]
    width = min(each.shape[1] for half in held_out for each in half)
    kinds = [np.vstack([each[:, :width] for each in kind]) for kind in zip(*held_out, strict=True)]
    strangers = Strangers.fit(np.vstack(kinds))
    margins = tuple(max(_shortfall(strangers, each, size) for each in kinds) for size in GALLERY_SIZES)
    return Matcher(_structure_space(material, everyone), STRUCTURE_WEIGHT, strangers, margins)
