"""Sampling people from the face model."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from semface_core.attributes import COLUMN, KEYS
from semface_core.synthetic import model
from semface_core.types import Floats, Image

GOLD_GAP = 5.0
"""How far apart the faces of a gold pair are, in standard deviations, where the attribute's range allows."""

# Attributes that are not normal in real people, as (normal score, value) knots. Most wear no spectacles.
_MARGINALS = {
    "spectacles": ((0.6, 0.601, 2.5), (-0.59, 0.9, 3.2)),
    "facial_hair": ((0.4, 0.401, 2.5), (-0.65, 0.3, 3.1)),
    "forehead_hair": ((-2.5, 0, 1, 2.5), (-2.2, -0.15, 1.15, 2.6)),
    "skin_tone": ((-2.5, -1, 0, 1, 2.5), (-1.5, -1.0, -0.3, 1.35, 2.2)),
    "masculinity": ((-2.5, -0.25, 0.25, 2.5), (-1.7, -0.7, 0.7, 1.7)),
    "age": ((-2.5, 0, 2.5), (-1.8, -0.25, 3.0)),
}
_LIMIT = 2.6
MARGIN = 50


@dataclass(frozen=True, eq=False)
class Face:
    attributes: Floats
    """One value per entry of `attributes.ALL`, in between-person standard deviations."""
    seed: int | None = None
    """Settles all that the attributes leave open. None gives the most typical face that has them."""

    @cached_property
    def image(self) -> Image:
        from semface_core.synthetic.portrait import draw

        return draw(self.attributes, self.seed)

    @property
    def photo(self) -> Image:
        """The portrait with a margin, for enrolment, whose alignment would otherwise expose its edges."""
        return np.pad(self.image, ((MARGIN, MARGIN), (MARGIN, MARGIN), (0, 0)), mode="edge")


def sample_faces(count: int, rng: np.random.Generator) -> list[Face]:
    """People at random. Each picture is drawn when it is first asked for."""
    return _faces(_scores(count, rng), rng)


def reference_faces(count: int, rng: np.random.Generator) -> list[Face]:
    """People spread evenly over every attribute, with the attributes' usual ties."""
    quantiles = np.array([NormalDist().inv_cdf((rank + 0.5) / count) for rank in range(count)])
    return _faces(quantiles[_scores(count, rng).argsort(0).argsort(0)], rng)


def gold_pair(key: str, rng: np.random.Generator) -> tuple[Face, Face]:
    """Two people, the first with plainly less of the attribute than the second."""
    column = COLUMN[key]
    scores = 0.7 * _scores(2, rng)
    # Hair and frames would hide the brows and eyes that many questions are about.
    scores[:, [COLUMN["forehead_hair"], COLUMN["spectacles"], COLUMN["facial_hair"]]] = -0.3
    scores[:, COLUMN["skin_tone"]] = scores[0, COLUMN["skin_tone"]]
    if key in ("facial_hair", "hair_length", "forehead_hair"):
        scores[1, COLUMN["masculinity"]] = 1 if key == "facial_hair" else -1
        scores[1, COLUMN["hair_length"]] = 0
    scores[:, column] = -GOLD_GAP / 2, GOLD_GAP / 2
    less, more = _faces(scores, rng)
    return less, more


def render(ratings: Floats) -> Image:
    """The most typical face with these ratings. NaN stands for the average."""
    values = np.nan_to_num(np.asarray(ratings, float)).clip(-3, 3)
    values[COLUMN["skin_tone"]] = values[COLUMN["skin_tone"]].clip(-1.5, 2.3)
    return Face(values).image


def another_photo(face: Face, rng: np.random.Generator) -> Image:
    """The same person with other framing, tilt, light and grain."""
    from semface_core.synthetic.portrait import photograph

    return photograph(face.image, rng)


def _scores(count: int, rng: np.random.Generator) -> Floats:
    return rng.standard_normal((count, len(KEYS))) @ np.linalg.cholesky(model.load()["correlation"]).T


def _faces(scores: Floats, rng: np.random.Generator) -> list[Face]:
    values = scores.clip(-_LIMIT, _LIMIT)
    for key, knots in _MARGINALS.items():
        values[:, COLUMN[key]] = np.interp(scores[:, COLUMN[key]], *knots)
    return [
        Face(row, int(seed)) for row, seed in zip(values, rng.integers(2**31, size=len(values)), strict=True)
    ]
