"""Finding the few faces of a large gallery that are worth scoring exactly."""

import numpy as np

from semface_core.search import codes
from semface_core.search.index import SearchIndex
from semface_core.search.likelihood import Likelihood
from semface_core.search.ranking import best
from semface_core.types import Floats, Ints

FIRST_PASS = 40_000
MARGIN = 3.0
"""The first pass lets more through until that is this many times the deepest place a winner came from."""
SLACK = 1.25
"""Rounding a face to the table's nearest entries moves its score by less than this."""
COARSE_BLOCK, FINE_BLOCK = 65_536, 2048
"""Faces handled at a time, so that the work on them stays in the processor's cache."""


def shortlist(likelihood: Likelihood, index: SearchIndex, top: int) -> Ints:
    """Ascending positions of the index, among which are its `top` best faces.

    Coarse codes score every face without the correlation between attributes. Fine codes score the best of
    those with it.
    """
    rated = index.population.rated
    at = np.searchsorted(rated, likelihood.columns)
    tables = np.zeros((2, len(rated), *likelihood.tables.shape[2:]), dtype=np.float32)
    copula = np.zeros((len(rated), len(rated)), dtype=np.float32)
    tables[:, at], copula[np.ix_(at, at)] = likelihood.tables, likelihood.copula

    rough = _coarse_scores(index.codes, tables[0])
    # A sample finds a cut-off that lets about the wanted number through, for far less than a partition.
    stride = max(1, len(rough) // 10_000)
    sample = np.sort(rough[::stride])[::-1]
    listed, scores = np.empty(0, dtype=np.intp), np.empty(0, dtype=np.float32)
    wanted, reached = max(FIRST_PASS, 20 * top), np.inf
    while True:
        cut = sample[wanted // stride] if wanted // stride < len(sample) else -np.inf
        added = np.flatnonzero(rough >= cut)
        added = added[rough[added] < reached]
        listed = np.concatenate([listed, added])
        scores = np.concatenate([scores, _fine_scores(index.codes, added, tables, copula)])
        winners, places = best(scores, top), rough[listed]
        deepest = np.count_nonzero(places >= places[winners].min())
        if len(listed) >= MARGIN * deepest or len(listed) == len(rough):
            return np.sort(listed[scores >= scores[winners[-1]] - SLACK])
        wanted, reached = int(1.2 * max(MARGIN * deepest, wanted)), cut


def _coarse_scores(faces: codes.Codes, table: Floats) -> Floats:
    scores = np.zeros(faces.coarse.shape[1], dtype=np.float32)
    for sums, group in zip(codes.coarse_table(table), faces.coarse, strict=True):
        for start in range(0, len(scores), COARSE_BLOCK):
            part = slice(start, start + COARSE_BLOCK)
            scores[part] += sums.take(group[part], mode="wrap")
    return scores


def _fine_scores(faces: codes.Codes, positions: Ints, tables: Floats, copula: Floats) -> Floats:
    scores, ones = np.empty(len(positions), dtype=np.float32), np.ones(len(copula), dtype=np.float32)
    for start in range(0, len(positions), FINE_BLOCK):
        part = slice(start, start + FINE_BLOCK)
        entries = faces.fine.take(positions[part], axis=0).astype(np.intp)
        alone, residuals = (table.take(entries, mode="wrap") for table in tables)
        scores[part] = (alone + residuals @ copula * residuals) @ ones
    return scores
