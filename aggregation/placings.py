"""Ranking a video's people by a description, for the first time or again. Nothing here writes."""

from collections.abc import Sequence

import numpy as np
from django.utils.translation import gettext as _

from aggregation.models import Lookup
from retrieval.searches.ranker import Ranker
from retrieval.searches.replay import TOLERANCE, Replay
from semface_core import arrays
from semface_core.search.probe import TooLittleInformationError
from semface_core.search.ranking import Ranking
from semface_core.types import Signatures


def stored(signature: Signatures) -> bytes:
    return arrays.dump({name: each for name, each in vars(signature).items() if each is not None})


def rank(lookup: Lookup, rated: Sequence[bytes]) -> Ranking:
    """By what the look-up pins. Raises TooLittleInformationError with the reason."""
    assert lookup.snapshot
    people = Signatures(**{name: each[:, 0] for name, each in arrays.load_stacked(rated).items()})
    ranker = Ranker(lookup.snapshot, lookup.method, lookup.parameters)
    return ranker.rank_faces(lookup.probe, people)


def can_be_replayed(lookup: Lookup) -> bool:
    """The first release kept neither the description nor the people's signatures."""
    return bool(lookup.probe) and not lookup.refusal


def replay(lookup: Lookup, scores: dict[int, float] | None = None) -> Replay:
    """`scores` are by rank, where those to check are a disclosure bundle's."""
    if not can_be_replayed(lookup):
        return Replay(False, [_("This look-up holds no ranking that can be computed again.")], [])
    placings = list(lookup.placings.all())
    scores = scores or {placing.rank: placing.score for placing in placings}
    gone = _("The person at rank %(rank)s has since been deleted.")
    gaps = [gone % {"rank": placing.rank} for placing in placings if not placing.rated]
    if not (kept := [placing for placing in placings if placing.rated]):
        return Replay(False, gaps, [])
    try:
        ranking = rank(lookup, [bytes(placing.rated) for placing in kept])
    except TooLittleInformationError as error:
        return Replay(False, [*gaps, str(error)], [])
    then, now = [scores[kept[row].rank] for row in ranking.rows], ranking.scores.tolist()
    numbers = [kept[row].number for row in ranking.rows]
    return Replay(np.allclose(then, now, rtol=0, atol=TOLERANCE), gaps, list(zip(numbers, now, strict=True)))
