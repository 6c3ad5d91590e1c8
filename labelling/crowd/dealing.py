"""Dealing a worker their next block of pairs, all on one attribute."""

import random

import numpy as np
from django.db.models import F, Max, Q, QuerySet
from django.utils import timezone

from labelling.crowd.labels import numbered
from labelling.crowd.models import Assignment, GoldPair, Rating, RatingUpdate, Scale, Study, Worker
from semface_core.ratings import bradley_terry, choice
from semface_core.types import Ints

BLOCK = 10
REPEAT_EVERY = 3
"""A whole block holds one check: a repeat in every third block, and a gold pair in the others."""
RECENT_ASSIGNMENTS = 4000
PENDING_PAIRS = 100


def deal(worker: Worker, study: Study, count: int) -> list[Assignment]:
    """Nothing, if the study no longer has two faces that may be shown."""
    faces = np.array(study.faces.for_crowd().order_by("pk").values_list("pk", flat=True), np.int64)
    if len(faces) < 2:
        return []
    studies = Study.objects.filter(pk=study.pk)
    studies.update(blocks_dealt=F("blocks_dealt") + 1)
    attribute = study.attributes[
        (studies.values_list("blocks_dealt", flat=True).get() - 1) % len(study.attributes)
    ]

    repeats = count == BLOCK and (worker.answered + BLOCK // 2) // BLOCK % REPEAT_EVERY == REPEAT_EVERY - 1
    gold = list(GoldPair.objects.filter(attribute=attribute).values_list("pk", flat=True))
    has_gold = count == BLOCK and not repeats and bool(gold)
    asked = Assignment.objects.filter(attribute=attribute, kind=Assignment.Kind.PAIR)
    left, right = choice.choose(
        _belief(study, attribute, faces),
        count - repeats - has_gold,
        np.random.default_rng(),
        pending=_numbered_pairs(_pending(study, asked), faces),
        avoid=_numbered_pairs(asked.filter(worker=worker), faces),
    )
    common = {"worker": worker, "attribute": attribute}
    pairs = list(zip(faces[left].tolist(), faces[right].tolist(), strict=True))
    block = [Assignment(left_id=one, right_id=other, **common) for one, other in pairs]
    if repeats:
        one, other = random.choice(pairs[:3])
        block.append(Assignment(kind=Assignment.Kind.REPEAT, left_id=other, right_id=one, **common))
    if has_gold:
        check = Assignment(
            kind=Assignment.Kind.GOLD, gold_id=random.choice(gold), expected=random.choice((-1, 1)), **common
        )
        block.insert(random.randrange(BLOCK), check)
    return Assignment.objects.bulk_create(block)


def _belief(study: Study, attribute: str, faces: Ints) -> choice.Belief:
    scale = (
        Scale.objects.filter(gallery=study.gallery_id, attribute=attribute).values_list("pk", "slope").first()
    )
    scale_id, slope = scale or (0, None)
    ratings = Rating.objects.filter(
        scale=scale_id, subject__in=Study.faces.through.objects.filter(study=study).values("subject")
    )
    rows = np.array(ratings.values_list("subject", "belief_mean", "belief_sd", "island")).reshape(-1, 4)
    known = np.vstack([rows, [0, 0, 1, 0]])[numbered(faces, rows[:, 0])]
    island = np.where(known[:, 3], known[:, 3], faces).astype(np.int64)
    return choice.Belief(known[:, 1], known[:, 2], island, slope or bradley_terry.SLOPE)


def _pending(study: Study, asked: QuerySet[Assignment]) -> QuerySet[Assignment]:
    """Pairs that others are about to answer, or have answered since the ratings were last updated."""
    newest = Assignment.objects.aggregate(last=Max("pk", default=0))["last"]
    rated = (
        RatingUpdate.objects.filter(gallery=study.gallery_id).values_list("dealt_through", flat=True).first()
    )
    working = study.workers.real().filter(lease_until__gt=timezone.now()).values_list("pk", flat=True)
    recent = asked.filter(Q(outcome=None) | Q(pk__gt=rated or 0), pk__gt=newest - RECENT_ASSIGNMENTS)
    # Adding 0 keeps the database on the short range of ids, and off each worker's whole history.
    return recent.alias(by=F("worker") + 0).filter(by__in=working).order_by("-pk")[:PENDING_PAIRS]


def _numbered_pairs(assignments: QuerySet[Assignment], faces: Ints) -> Ints:
    pairs = numbered(np.array(assignments.values_list("left", "right"), np.int64).ravel(), faces).reshape(
        -1, 2
    )
    return pairs[(pairs >= 0).all(axis=1)]
