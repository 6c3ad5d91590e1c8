"""Masks, noise and blending on the portrait's pixel grid."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from semface_core.synthetic.model import HEIGHT, MIDDLE, WIDTH
from semface_core.types import Floats

# X is measured from the middle of the face, and Y from the top of the picture.
Y, X = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
X -= MIDDLE
_SUBPIXEL_BITS = 4


def ramp(value: Any, start: Any, end: Any) -> Floats:
    """0 at `start`, easing to 1 at `end`."""
    share = np.clip((value - start) / (end - start), 0, 1).astype(np.float32)
    return share * share * (3 - 2 * share)


def bump(value: Floats, centre: float, width: float) -> Floats:
    return np.exp(-np.minimum(np.square((value - np.float32(centre)) / np.float32(width)), 30))


def blur(layer: Floats, sigma: float) -> Floats:
    if sigma < 4:
        return cv2.GaussianBlur(layer, (0, 0), sigma)
    small = cv2.resize(layer, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    return cv2.resize(cv2.GaussianBlur(small, (0, 0), sigma / 4), layer.shape[1::-1])


def rounded(points: ArrayLike, closed: bool = True) -> Floats:
    """Chaikin's corner cutting."""
    curve = np.asarray(points, float)
    for _ in range(3):
        following = np.roll(curve, -1, axis=0)
        cut = np.stack([0.75 * curve + 0.25 * following, 0.25 * curve + 0.75 * following], 1).reshape(-1, 2)
        curve = cut if closed else np.vstack([curve[0], cut[:-2], curve[-1]])
    return curve


def mirrored(points: ArrayLike) -> Floats:
    return np.asarray(points, float) * [-1, 1] + [2 * MIDDLE, 0]


def filled(*outlines: Floats) -> Floats:
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [_fixed_point(outline)], 255, cv2.LINE_AA, _SUBPIXEL_BITS)
    return mask.astype(np.float32) / 255


def stroked(curves: Any, thickness: int = 1) -> Floats:
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    lines = [_fixed_point(curve) for curve in curves]
    cv2.polylines(mask, lines, False, 255, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
    return mask.astype(np.float32) / 255


def noise(rng: np.random.Generator, across: float, down: float) -> Floats:
    """Smooth noise of about unit variance, with grains `across` by `down` pixels."""
    coarse = rng.standard_normal((int(HEIGHT / down) + 2, int(WIDTH / across) + 2), np.float32)
    return cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)


def warp(layer: Any, x: Floats, y: Floats, border: int = cv2.BORDER_REFLECT) -> Any:
    x, y = np.asarray(x, np.float32), np.asarray(y, np.float32)
    return cv2.remap(layer, x, y, cv2.INTER_LINEAR, borderMode=border)


def tinted(shade: Floats, colour: ArrayLike) -> Floats:
    return cv2.merge([shade * np.float32(channel) for channel in np.asarray(colour)])


def shaded(picture: Floats, shade: Floats) -> Floats:
    return picture * cv2.merge([shade.astype(np.float32, copy=False)] * 3)


def over(picture: Floats, layer: Floats, opacity: Floats) -> Floats:
    return picture + shaded(layer - picture, opacity)


def thin_plate_map(here: Floats, there: Floats) -> tuple[Floats, Floats]:
    """For each pixel of a picture with landmarks `here`, its x and y in one with landmarks `there`."""
    from scipy.interpolate import RBFInterpolator

    step = 4
    nodes = np.mgrid[(step - 1) / 2 : WIDTH : step, (step - 1) / 2 : HEIGHT : step].T
    shifts = RBFInterpolator(here, there - here, smoothing=8)(nodes.reshape(-1, 2))
    field = cv2.resize(shifts.reshape(nodes.shape).astype(np.float32), (WIDTH, HEIGHT))
    return X + MIDDLE + field[..., 0], Y + field[..., 1]


def _fixed_point(points: Floats) -> Any:
    return np.rint(np.asarray(points) * 2**_SUBPIXEL_BITS).astype(np.int32)
