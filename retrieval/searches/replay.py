"""Computing a stored search again from what it pinned. Nothing here writes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from labelling.training.models import Snapshot
from records.gallery.models import Subject
from retrieval.searches import identity, probes
from retrieval.searches.models import Search
from retrieval.searches.ranker import Ranker
from semface_core.errors import SemFaceError
from semface_core.search.probe import TooLittleInformationError

TOLERANCE = 1e-3
"""Single-precision sums differ a little between processors."""
TIES = 100
"""A replay looks this far past the end of the stored list."""

Place = tuple[int, int, float]
"""Rank, subject id and score."""


@dataclass(frozen=True)
class Replay:
    same: bool
    """The candidates who remain have the scores and the order that were stored."""
    gaps: list[str]
    """In words: what has been erased since, or could not be computed again."""
    ranking: list[tuple[int, float]]
    """Subject ids and scores, as computed now."""


def record_of(search: Search) -> dict[str, Any]:
    """All that `replay_record` needs, as JSON."""
    fields = ("kind", "method", "probe", "parameters", "outcome", "candidate_count")
    return {field: getattr(search, field) for field in fields} | {
        "created_at": search.created_at.isoformat(),
        "gallery": search.gallery_id,
        "snapshot": search.snapshot_id,
        "candidates": [list(place) for place in search.candidates.values_list("rank", "subject", "score")],
    }


def replay(search: Search) -> Replay:
    return replay_record(record_of(search))


def replay_record(record: dict[str, Any]) -> Replay:
    """The record may be older than an erasure, as in a disclosure bundle."""
    if record["kind"] == Search.Kind.IDENTITY:
        return _replay_identity(record)
    snapshot = Snapshot.objects.filter(pk=record["snapshot"], run__gallery=record["gallery"]).first()
    if snapshot is None:
        return Replay(False, [_("The snapshot that this search pinned is gone.")], [])
    ranker = Ranker(snapshot, record["method"], record["parameters"])
    stored: list[Place] = record["candidates"]
    kept = ranker.ratings.contains([subject for _rank, subject, _score in stored])
    stored = [place for place, present in zip(stored, kept, strict=True) if present]

    gaps = _erased_candidates(record, stored)
    if erased := int((~ranker.ratings.contains(probes.reference_ids(record["probe"]))).sum()):
        message = ngettext(
            "%(count)s reference face has been erased, so the answers about it no longer count.",
            "%(count)s reference faces have been erased, so the answers about them no longer count.",
            erased,
        )
        gaps.append(message % {"count": erased})

    left_out = record["parameters"]["left_out"]
    try:
        ranked = ranker.rank(record["probe"], len(stored) + TIES, without=left_out, outlook=False)
    except TooLittleInformationError:
        return Replay(record["outcome"] == Search.Outcome.TOO_LITTLE, gaps, [])
    except SemFaceError as error:
        return Replay(False, [*gaps, str(error)], [])
    ranking = list(zip(ranked.subject_ids.tolist(), ranked.scores.tolist(), strict=True))
    same = record["outcome"] == Search.Outcome.RANKED and _agree(stored, ranking[: len(stored)], ranking)
    return Replay(same, gaps, ranking[: len(stored)])


def _replay_identity(record: dict[str, Any]) -> Replay:
    stored: list[Place] = record["candidates"]
    present = Subject.objects.filter(gallery=record["gallery"], pk__in=[place[1] for place in stored])
    people = dict(present.values_list("pk", "merged_into"))
    stored = [place for place in stored if place[1] in people]
    gaps = _erased_candidates(record, stored)

    try:
        ranking = identity.match_again(record, people.keys())
    except SemFaceError as error:
        return Replay(False, [*gaps, str(error)], [])
    if any(people.values()):
        gaps.append(_("A candidate has since been merged with another subject."))
    if record["candidate_count"]:
        ranking = ranking[: len(stored)]
    return Replay(_agree(stored, ranking, ranking), gaps, ranking)


def _erased_candidates(record: dict[str, Any], remaining: list[Place]) -> list[str]:
    ranks = set(range(1, record["candidate_count"] + 1)) - {rank for rank, _subject, _score in remaining}
    return [_("The candidate at rank %(rank)s has been erased.") % {"rank": rank} for rank in sorted(ranks)]


def _agree(stored: list[Place], ranking: list[tuple[int, float]], longer: list[tuple[int, float]]) -> bool:
    """Two whose scores tie within the tolerance may change places, even across the end of the list."""
    now = dict(longer)
    then = [score for _rank, _subject, score in stored]
    same_people = [now.get(subject, np.nan) for _rank, subject, _score in stored]
    return len(ranking) == len(stored) and all(
        np.allclose(then, scores, rtol=0, atol=TOLERANCE)
        for scores in (same_people, [score for _subject, score in ranking])
    )
