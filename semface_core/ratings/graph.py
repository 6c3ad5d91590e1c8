"""The graph of who was compared with whom: islands, and the paper's transitive inference and coverage."""

from dataclasses import dataclass
from graphlib import TopologicalSorter

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from semface_core.errors import RefusedInputError
from semface_core.ratings.bradley_terry import decided
from semface_core.types import Comparisons, Ints

INFERENCE_FACES = 10_000
"""Inference can relate every pair, so its result grows with the square of the faces."""


@dataclass(frozen=True)
class Inferred:
    """Relations that follow from chains of labels. Not `Comparisons`: no fit can take them for evidence."""

    more: Ints
    less: Ints

    def __len__(self) -> int:
        return len(self.more)


def islands(left: Ints, right: Ints, faces: int) -> Ints:
    """A number per face, shared by the faces that a chain of pairs joins."""
    links = sparse.coo_array((np.ones(len(left), bool), (left, right)), shape=(faces, faces))
    return csgraph.connected_components(links, directed=False)[1]


def compared_pairs(comparisons: Comparisons) -> int:
    """How many different pairs have a label that is evidence."""
    winner, loser, _ = decided(comparisons)
    codes = np.sort(np.maximum(winner, loser) << 32 | np.minimum(winner, loser))
    return int(np.count_nonzero(np.diff(codes, prepend=-1)))


def coverage(pairs: float, faces: int) -> float:
    """Available over possible comparisons, n(n - 1)/2 (Table II of Almudhahka, Nixon and Hare, 2017)."""
    return pairs / (faces * (faces - 1) / 2) if faces > 1 else 0.0


def infer(comparisons: Comparisons) -> Inferred:
    """If A has more than B and B more than C, then A has more than C.

    Each compared pair points the way of its weighted majority. Nothing is inferred for a pair that people
    compared, nor between faces on a cycle, where chains lead both ways.
    """
    winner, loser, weight = decided(comparisons)
    labelled, numbers = np.unique(np.concatenate([winner, loser]), return_inverse=True)
    faces = len(labelled)
    if faces > INFERENCE_FACES:
        raise RefusedInputError(f"Inference takes up to {INFERENCE_FACES:,} labelled faces, not {faces:,}.")
    winner, loser = np.split(numbers, 2)
    wins = sparse.csr_array((weight, (winner, loser)), shape=(faces, faces))
    beats = ((wins - wins.T) > 1e-9).tocoo()
    groups, group = csgraph.connected_components(beats, connection="strong")
    related = _reachable(group[beats.row], group[beats.col], groups)[np.ix_(group, group)]
    related[winner, loser] = related[loser, winner] = False
    more, less = np.nonzero(related)
    return Inferred(labelled[more], labelled[less])


def _reachable(source: Ints, target: Ints, nodes: int) -> np.ndarray:
    """The transitive closure of a graph whose only cycles are loops, which are left out."""
    apart = source != target
    edges = sparse.csr_array((np.ones(apart.sum(), bool), (source[apart], target[apart])), (nodes, nodes))
    below = np.split(edges.indices, edges.indptr[1:-1])
    reach = np.zeros((nodes, nodes), bool)
    for node in TopologicalSorter({node: below[node].tolist() for node in range(nodes)}).static_order():
        reach[node] = reach[below[node]].any(axis=0)
        reach[node, below[node]] = True
    return reach
