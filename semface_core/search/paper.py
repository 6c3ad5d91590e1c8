"""The ranking of Almudhahka, Nixon and Hare (2017): an Elo probe and the Pearson distance."""

import numpy as np

from semface_core.ratings import elo
from semface_core.search.index import BLOCK, SearchIndex
from semface_core.search.probe import WIDTH, Probe, TooLittleInformationError, require_attributes
from semface_core.search.ranking import Ranking, best
from semface_core.types import Floats, Signatures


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
    rated = index.population.rated
    columns = rated[np.isfinite(ratings[rated])]
    require_attributes(len(columns))
    probe = ratings[columns] - ratings[columns].mean()
    if (length := np.linalg.norm(probe)) < 1e-9:
        raise TooLittleInformationError(
            "The description gives every attribute the same rating, so it has no pattern to compare."
        )
    scores = np.empty(len(index))
    for start in range(0, len(index), BLOCK):
        faces = index.signatures.mean[index.rows[start : start + BLOCK]][:, columns].astype(float)
        faces = np.nan_to_num(faces, nan=elo.START, copy=False)
        faces -= faces.mean(axis=1, keepdims=True)
        lengths = np.sqrt(np.einsum("ij,ij->i", faces, faces))
        scores[start : start + BLOCK] = faces @ probe / (length * np.maximum(lengths, 1e-9))
    order = best(scores, top or len(scores))
    return Ranking(index.rows[order], scores[order])
