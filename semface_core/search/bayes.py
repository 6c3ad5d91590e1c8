"""The default ranking: the full likelihood of every face, or in a large gallery of a shortlist."""

import numpy as np

from semface_core.search.evidence import Remembered
from semface_core.search.index import Population, SearchIndex
from semface_core.search.likelihood import Likelihood
from semface_core.search.probe import TooLittleInformationError, require_attributes
from semface_core.search.ranking import Ranking, best
from semface_core.search.shortlist import shortlist
from semface_core.types import Floats, Ints

FEWEST_BITS = 0.5
SCORE_ALL_BELOW = 20_000
RESCORED_AT_ONCE = 1024


def likelihood_of(
    evidence: Remembered, index: SearchIndex, population: Population | None = None
) -> Likelihood:
    """Raises TooLittleInformationError unless the evidence can support a ranking of this gallery.

    `population` replaces the index's own summary, as when a stored search is replayed.
    """
    require_attributes(int(evidence.described[index.population.rated].sum()))
    likelihood = Likelihood(evidence, population or index.population)
    if likelihood.bits() >= FEWEST_BITS:
        return likelihood
    if evidence.guessing > 0.5:
        raise TooLittleInformationError("The answers contradict each other as often as guesses would.")
    raise TooLittleInformationError(
        "The description fits almost every face in the gallery about equally well. "
        "It needs more answers, or the gallery needs surer ratings."
    )


def rank(likelihood: Likelihood, index: SearchIndex, top: int | None = None) -> Ranking:
    """The `top` faces, or all of them."""
    if top is None or len(index) < max(SCORE_ALL_BELOW, 10 * top):
        positions: Ints = np.arange(len(index))
    else:
        positions = shortlist(likelihood, index, top)
    scores = score(likelihood, index, positions)
    order = best(scores, top or len(scores))
    return Ranking(index.rows[positions[order]], scores[order])


def score(likelihood: Likelihood, index: SearchIndex, positions: Ints) -> Floats:
    """The full likelihood of the faces at these positions of the index."""
    scores = np.empty(len(positions))
    for start in range(0, len(positions), RESCORED_AT_ONCE):
        part = slice(start, start + RESCORED_AT_ONCE)
        scores[part] = likelihood.score(index.faces(positions[part], likelihood.columns))
    return scores
