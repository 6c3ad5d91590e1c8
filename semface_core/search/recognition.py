"""What face recognition made of a clip, as evidence that can be added to a witness's."""

from collections.abc import Mapping
from statistics import NormalDist

import numpy as np

from semface_core.search.evidence import Evidence, Reason
from semface_core.search.faces import Faces
from semface_core.types import Floats

CLIP = Reason("clip", "The clip")
BARS = {"threshold": 0.02, "strong": 0.001}
"""The false-lead rates of two scores that a look-up pins. A replay needs all of these numbers unchanged."""
SLOPE, INTERCEPT = 3.0, -5.6
"""The log-likelihood ratio by standard deviations above strangers, fitted to filmed tracks of lfw/train."""
MISSED = 0.4
"""How often poor footage fails to list a person who is in the gallery."""


class Recognition(Evidence):
    """Strangers' scores are normal after Fisher's transform, so two bars give their mean and spread."""

    reasons = (CLIP,)

    def __init__(self, scores: Mapping[int, float], bars: Mapping[float, float], gallery_size: int) -> None:
        """`scores` are by subject id. `bars` gives, for two false-lead rates, the score that has each."""
        deviations = [NormalDist().inv_cdf(1 - rate / max(gallery_size, 20)) for rate in bars]
        line = np.polyfit(np.arctanh(list(bars.values())), deviations, 1)
        self.ids = np.array(sorted(scores), np.int64)
        transformed = np.arctanh(np.clip([scores[pk] for pk in sorted(scores)], -0.9999, 0.9999))
        self.ratios = np.maximum(SLOPE * np.polyval(line, transformed) + INTERCEPT, np.log(MISSED))

    def terms(self, faces: Faces) -> Floats:
        terms = np.full((len(faces), 1), np.log(MISSED), np.float32)
        listed = np.isin(faces.ids, self.ids)
        terms[listed, 0] = self.ratios[np.searchsorted(self.ids, faces.ids[listed])]
        return terms


class Appearance(Evidence):
    """The ratings of a clip's face, as one reason beside the witness's many."""

    reasons = (CLIP,)

    def __init__(self, ratings: Evidence) -> None:
        self.ratings = ratings

    def terms(self, faces: Faces) -> Floats:
        return self.ratings.terms(faces).sum(axis=1, keepdims=True)

    def score(self, faces: Faces) -> Floats:
        return self.ratings.score(faces)
