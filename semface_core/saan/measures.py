"""The measures of the paper's Tables 2 to 4, on unit vectors."""

from dataclasses import dataclass

import numpy as np

from semface_core.types import Floats, Ints


def intra_class_distance(first: Floats, second: Floats) -> float:
    """E(Intra): the mean cosine distance between two templates of each person. ICPG is its fall."""
    return float(1 - (first * second).sum(axis=1).mean())


@dataclass(frozen=True)
class Recognition:
    tar: float
    auc: float
    rank_1: float


def recognition(probes: Floats, people: Ints, gallery: Floats, far: float = 1e-3) -> Recognition:
    """Compares every probe with every gallery face. `people` gives each probe's row in the gallery."""
    scores = probes @ gallery.T
    same = people[:, None] == np.arange(len(gallery))
    genuine, impostor = scores[same], np.sort(scores[~same])
    return Recognition(
        tar=float((genuine > np.quantile(impostor, 1 - far, method="higher")).mean()),
        auc=float(np.searchsorted(impostor, genuine).mean() / len(impostor)),
        rank_1=float((scores.argmax(axis=1) == people).mean()),
    )
