"""The fitted face model: landmarks and skin as linear functions of the attributes, plus individual detail."""

from functools import cache
from pathlib import Path

import numpy as np

from semface_core import arrays
from semface_core.attributes import COLUMN
from semface_core.types import Arrays, Floats
from semface_core.vision import geometry

PATH = Path(__file__).with_name("face_model.safetensors")

WIDTH, HEIGHT = geometry.PORTRAIT_WIDTH, geometry.PORTRAIT_HEIGHT
MIDDLE, EYE_LEVEL = geometry.EYE_CENTRE

# Skin is modelled on the left half of the mean face, and varies between people only inside this box.
DETAIL_BOX = np.s_[150:425, 88 : WIDTH // 2]
# How far ratings of -3, 0 and 3 move the texture. A linear model turns garish beyond the sitters' range.
_REACH = {
    "skin_tone": (-2.8, 0, 2.8),
    "masculinity": (-2.8, 0, 2.8),
    "age": (-2.4, -0.3, 1.5),
    "build": (-2.4, 0, 2.4),
    "eyebrow_colour": (-1.8, 0, 3),
}
TEXTURE_KEYS = tuple(_REACH)
BLACK_LEVEL = 10
"""Added before taking logarithms, so that noise in shadows does not dominate the fit."""

# Brows, eyes, nose and mouth each draw their own texture, so that a face is never one sitter's blend.
_PART_ROWS = np.array([200, 228, 285, 345])
# Samples of a truncated model look more alike than people do; this makes up for the variance left out.
_DETAIL_GAIN = 1.05


@cache
def load() -> Arrays:
    return arrays.load(PATH.read_bytes())


def landmarks(ratings: Floats, rng: np.random.Generator | None) -> Floats:
    """189 points whose measurements equal the ratings. Without `rng`, the most typical such face."""
    model = load()
    points = model["shape_mean"] + np.tensordot(ratings, model["shape_slopes"], 1)
    if rng is None:
        return points
    weights = rng.standard_normal(len(model["shape_detail"])).clip(-2.2, 2.2)
    return points + 0.8 * np.tensordot(weights, model["shape_detail"], 1)


def skin(ratings: Floats, rng: np.random.Generator | None) -> Floats:
    """The bare head on the mean shape, as RGB from 0 to 255."""
    model = load()
    rows = np.arange(HEIGHT)[DETAIL_BOX[0]]
    values = np.array([np.interp(ratings[COLUMN[key]], (-3, 0, 3), _REACH[key]) for key in TEXTURE_KEYS])
    weights = np.zeros((len(rows), len(model["texture"])), np.float32)
    weights[:, : len(values)] = values
    colour = values @ model["colour_slopes"]
    if rng is not None:
        parts = rng.standard_normal((weights.shape[1] - len(values), len(_PART_ROWS))).clip(-2.2, 2.2)
        weights[:, len(values) :] = _DETAIL_GAIN * parts.dot(_part_shares()).T
        colour = colour + rng.standard_normal(2).clip(-1.5, 1.5) @ model["colour_detail"]
    half = model["texture_mean"] + colour.astype(np.float32)
    detail = (weights * model["texture_scale"])[:, None] @ _texture_by_row()
    half[DETAIL_BOX] += detail.reshape(len(rows), -1, 3)
    half = np.exp(half) - BLACK_LEVEL
    return np.hstack([half, half[:, ::-1]])


@cache
def _part_shares() -> Floats:
    rows = np.arange(HEIGHT)[DETAIL_BOX[0]]
    shares = np.array([np.interp(rows, _PART_ROWS, part) for part in np.eye(len(_PART_ROWS))])
    return shares / np.linalg.norm(shares, axis=0)


@cache
def _texture_by_row() -> Floats:
    texture = load()["texture"]
    return np.ascontiguousarray(texture.reshape(*texture.shape[:2], -1).swapaxes(0, 1), np.float32)
