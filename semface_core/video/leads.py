"""Look a person's template up among a gallery's identity vectors. Imports no model library."""

from dataclasses import dataclass

import numpy as np

from semface_core.saan.calibration import Calibration
from semface_core.types import Floats, Ints
from semface_core.vision.packs import unit

MOST_CANDIDATES = 20


@dataclass(frozen=True)
class Leads:
    """The subjects who reach the threshold, the most alike first. None means that no one is close."""

    subjects: Ints
    scores: Floats
    threshold: float


def find_leads(
    template: Floats, vectors: Floats, subjects: Ints, searchable: np.ndarray, calibration: Calibration
) -> Leads:
    """`vectors` has a unit row per photo. A subject scores as their most alike photo."""
    # Every photo is one more chance for a stranger to look alike, so photos are counted, not people.
    threshold = calibration.lead_threshold(int(searchable.sum()))
    scores = vectors @ unit(template) if len(vectors) else np.zeros(0)
    close = np.flatnonzero(searchable & (scores >= threshold))
    close = close[np.argsort(-scores[close], kind="stable")]
    best = close[np.sort(np.unique(subjects[close], return_index=True)[1])][:MOST_CANDIDATES]
    return Leads(subjects[best], scores[best], threshold)
