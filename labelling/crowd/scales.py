"""Bringing a gallery's Elo and Bradley-Terry ratings, and its figures per attribute, up to date."""

import hashlib
import math
from dataclasses import replace
from datetime import timedelta

import numpy as np
from django.db import transaction

from foundation.jobs.registry import Progress
from labelling.crowd import bulk
from labelling.crowd.assessment import assess_workers
from labelling.crowd.labels import load, numbered
from labelling.crowd.models import Rating, Scale, Study
from labelling.training import snapshots
from records.gallery.models import Gallery, Subject
from semface_core.attributes import COLUMN, KEYS
from semface_core.ratings import bradley_terry, choice, elo, graph, learning
from semface_core.types import Comparisons, Floats, Ints, Signatures

TOLERANCES = {
    "labels": 0,
    "elo": 0.005,
    "mean": 0.002,
    "sd": 0.002,
    "belief_mean": 0.02,
    "belief_sd": 0.02,
    "island": 0,
}
"""A stored rating is rewritten only when one of its fields is out by more than this."""
ROWS_PER_WRITE = 500
LIVE_INFERENCE_FACES = 2000
LEAST_PRIOR_SD = 0.1


def update(gallery: Gallery, progress: Progress) -> None:
    progress(0, 0, "Assessing the workers")
    stored = load(gallery)
    agreement = assess_workers(gallery, stored)
    studies = gallery.studies.exclude(state=Study.State.CLOSED)
    shown = Subject.objects.filter(studies__in=studies).in_use().values_list("pk", flat=True)
    subject_pks = np.union1d(stored.subject_pks, np.array(shown, np.int64))
    asked = {key for study in studies for key in study.attributes}
    prior, last_in_prior = _published(gallery, subject_pks)
    number, weighted, nothing = numbered(stored.subject_pks, subject_pks), stored.weighted(), np.zeros(0, int)

    keys = [key for key in KEYS if key in weighted or key in asked]
    gallery.scales.exclude(attribute__in=keys).delete()
    for done, key in enumerate(keys):
        progress(done, len(keys), "Rating the faces")
        labels = weighted.get(key, Comparisons(nothing, nothing, nothing, nothing, np.zeros(0)))
        is_new = (stored.ids.get(key, nothing) > last_in_prior)[labels.weight > 0]
        labels = replace(labels, left=number[labels.left], right=number[labels.right]).select(
            labels.weight > 0
        )
        belief = Signatures(prior.mean[:, COLUMN[key]], prior.sd[:, COLUMN[key]]) if key in asked else None
        scale, _created = Scale.objects.get_or_create(gallery=gallery, attribute=key)
        inputs = _digest(subject_pks, *vars(labels).values(), *((belief.mean, belief.sd) if belief else ()))
        if inputs != scale.inputs:
            _rate(scale, subject_pks, labels, belief, labels.select(is_new))
        share = agreement.get(key, math.nan)
        scale.inputs, scale.agreement = inputs, None if math.isnan(share) else share
        scale.save()


def _published(gallery: Gallery, subject_pks: Ints) -> tuple[Signatures, int]:
    """The published signatures, and the id of the last label that they already reflect."""
    snapshot = snapshots.latest(gallery)
    if snapshot is None:
        return Signatures(*np.full((2, len(subject_pks), len(KEYS)), np.nan)), 0
    began = snapshot.run.created_at - timedelta(seconds=snapshot.run.seconds)
    last = (
        gallery.comparisons.filter(created_at__lte=began).order_by("pk").values_list("pk", flat=True).last()
    )
    return snapshots.load(snapshot).of(subject_pks), last or 0


def _rate(
    scale: Scale, subject_pks: Ints, labels: Comparisons, prior: Signatures | None, new: Comparisons
) -> None:
    faces = len(subject_pks)
    winner, loser, _weight = bradley_terry.decided(labels)
    slope = bradley_terry.estimate_slope(labels, faces)
    fit = belief = bradley_terry.fit(labels, faces, slope=slope)
    if prior:
        sd = np.maximum(prior.sd, LEAST_PRIOR_SD)
        belief = bradley_terry.fit(
            choice.with_ties(new), faces, prior_mean=prior.mean, prior_sd=sd, slope=slope
        )
    counts = np.bincount(np.concatenate([labels.left, labels.right]), minlength=faces)
    # Here "can't tell" joins two faces too, or a face that is hard to see would be in every pair.
    joined = graph.islands(labels.left, labels.right, faces)
    columns = {
        "labels": counts,
        "elo": elo.ratings(labels, faces),
        "mean": fit.mean,
        "sd": fit.sd,
        "belief_mean": belief.mean,
        "belief_sd": belief.sd,
        "island": subject_pks[np.unique(joined, return_index=True)[1]][joined],
    }
    kept = (counts > 0) | (prior is not None)
    _store(scale, subject_pks[kept], np.column_stack([columns[name][kept] for name in TOLERANCES]))

    sizes = np.bincount(graph.islands(winner, loser, faces)[counts > 0])
    scale.labels, scale.unsure, scale.faces = len(labels), len(labels) - len(winner), int(sizes.sum())
    scale.islands, scale.largest_island = int(np.count_nonzero(sizes)), int(sizes.max(initial=0))
    scale.pairs, scale.slope = graph.compared_pairs(labels), slope
    scale.inferred = len(graph.infer(labels)) if scale.faces <= LIVE_INFERENCE_FACES else None
    scale.curve = learning.curve(labels, faces, slope).round(4).tolist()


def _store(scale: Scale, subject_pks: Ints, values: Floats) -> None:
    before = np.array(scale.ratings.values_list("subject", *TOLERANCES)).reshape(-1, len(TOLERANCES) + 1)
    stored_pks = before[:, 0].astype(np.int64)
    row = numbered(subject_pks, stored_pks)
    changed = row < 0
    changed[row >= 0] = (
        np.abs(before[row[row >= 0], 1:] - values[row >= 0]) > list(TOLERANCES.values())
    ).any(axis=1)
    for gone in _in_parts(np.setdiff1d(stored_pks, subject_pks)):
        scale.ratings.filter(subject__in=gone.tolist()).delete()
    # Short transactions, so that workers' answers never wait long for SQLite's one writer.
    for rows in _in_parts(np.flatnonzero(changed)):
        with transaction.atomic():
            alive = Subject.objects.filter(pk__in=subject_pks[rows].tolist()).values_list("pk", flat=True)
            if len(kept := rows[np.isin(subject_pks[rows], list(alive))]):
                columns = {"subject": subject_pks[kept], **dict(zip(TOLERANCES, values[kept].T, strict=True))}
                bulk.insert(Rating, columns, replacing=("scale", "subject"), scale=scale.pk)


def _in_parts(numbers: Ints) -> list[Ints]:
    return [numbers[start : start + ROWS_PER_WRITE] for start in range(0, len(numbers), ROWS_PER_WRITE)]


def _digest(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
