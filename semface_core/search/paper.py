"""The ranking of Almudhahka, Nixon and Hare (2017): an Elo probe and the Pearson distance."""

from dataclasses import replace

import numpy as np

from semface_core.ratings import elo
from semface_core.search.index import BLOCK, SearchIndex
from semface_core.search.probe import (
    SAME,
    UNSURE,
    WIDTH,
    Probe,
    TooLittleInformationError,
    require_attributes,
)
from semface_core.types import Floats, Ints, Signatures

FLAT = 1e-6


def elo_probe(probe: Probe, references: Signatures) -> Floats:
    """An Elo rating per attribute from the answers in their order (section IV.B); NaN where unanswered."""
    # The paper's form has no "same", so it is passed over as "not sure" is.
    probe = replace(probe, answer=np.where(probe.answer == SAME, UNSURE, probe.answer))
    order = np.argsort(probe.attribute, kind="stable")
    attribute, reference = probe.attribute[order], probe.reference[order]
    turn = np.arange(len(probe)) - np.searchsorted(attribute, attribute)
    opponents = np.zeros((WIDTH, turn.max(initial=0) + 1))
    outcomes = np.zeros(opponents.shape, dtype=int)
    opponents[attribute, turn] = references.mean[reference, attribute]
    outcomes[attribute, turn] = probe.answer[order]
    return elo.probe(opponents, outcomes)


def score(ratings: Floats, index: SearchIndex) -> Floats:
    """Pearson's r with `ratings` over the attributes they share. The distance of equation 8 is 1 - r."""
    columns = shared_columns(ratings, index)
    require_attributes(len(columns))
    if np.ptp(ratings[columns]) < FLAT:
        raise TooLittleInformationError(
            "The description gives every attribute the same rating, so it has no pattern to compare."
        )
    blocks = np.split(index.faces.mean, range(BLOCK, len(index.faces), BLOCK))
    return np.concatenate([agreement(ratings, block, columns).sum(axis=1) for block in blocks])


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
