"""The ranking of Almudhahka, Nixon and Hare (2017): an Elo probe and the Pearson distance."""

import numpy as np

from semface_core.ratings import elo
from semface_core.search.index import BLOCK, SearchIndex
from semface_core.search.probe import WIDTH, Probe, TooLittleInformationError, require_attributes
from semface_core.search.ranking import Ranking, best
from semface_core.types import Floats, Ints, Signatures

FLAT = 1e-6


def elo_probe(probe: Probe, references: Signatures) -> Floats:
    """An Elo rating per attribute from the answers in their order (section IV.B); NaN where unanswered."""
    order = np.argsort(probe.attribute, kind="stable")
    attribute, reference = probe.attribute[order], probe.reference[order]
    turn = np.arange(len(probe)) - np.searchsorted(attribute, attribute)
    opponents = np.zeros((WIDTH, turn.max(initial=0) + 1))
    outcomes = np.zeros(opponents.shape, dtype=int)
    opponents[attribute, turn] = references.mean[reference, attribute]
    outcomes[attribute, turn] = probe.answer[order]
    return elo.probe(opponents, outcomes)


def rank(ratings: Floats, index: SearchIndex, top: int | None = None) -> Ranking:
    """By Pearson's r with `ratings` over the attributes they share. The distance of equation 8 is 1 - r."""
    columns = shared_columns(ratings, index)
    require_attributes(len(columns))
    if np.ptp(ratings[columns]) < FLAT:
        raise TooLittleInformationError(
            "The description gives every attribute the same rating, so it has no pattern to compare."
        )
    scores = np.empty(len(index))
    for start in range(0, len(index), BLOCK):
        faces = index.signatures.mean.take(index.rows[start : start + BLOCK], axis=0)
        scores[start : start + BLOCK] = agreement(ratings, faces, columns).sum(axis=1)
    order = best(scores, top or len(scores))
    return Ranking(index.rows[order], scores[order])


def shared_columns(ratings: Floats, index: SearchIndex) -> Ints:
    rated = index.population.rated
    return rated[np.isfinite(ratings[rated])]


def agreement(ratings: Floats, faces: Floats, columns: Ints) -> Floats:
    """Per face and column, its term of Pearson's r. A face's unknown rating counts as Elo's start."""
    known = faces[:, columns].astype(float)
    known[np.isnan(known)] = elo.START
    return _standardised(known) * _standardised(ratings[columns])


def _standardised(ratings: Floats) -> Floats:
    centred = ratings - ratings.mean(axis=-1, keepdims=True)
    return centred / np.maximum(np.sqrt(np.einsum("...i,...i", centred, centred)), FLAT)[..., None]
