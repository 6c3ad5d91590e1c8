"""What the sitters lack, drawn one hair at a time: loose long hair, moustaches and full beards."""

import cv2
import numpy as np

from semface_core.synthetic import landmarks
from semface_core.synthetic.model import HEIGHT, MIDDLE, WIDTH
from semface_core.synthetic.paint import X, Y, blur, bump, filled, mirrored, over, ramp, rounded, shaded
from semface_core.types import Floats

_OVERSAMPLING = 3
_MOUSTACHE = [(168, 306), (199, 309), (231, 306), (254, 346), (236, 336), (199, 329), (163, 336), (145, 346)]
_GOATEE = [(150, 325), (249, 325), (254, 375), (236, 424), (163, 424), (145, 375)]
_CHEEK = np.array([(88, 262), (100, 272), (116, 312), (146, 330), (170, 312), (199, 309)])


def lit(shade: Floats, light: Floats) -> Floats:
    """Hair of this shade at this log brightness. Its highlights are paler than its shadows."""
    gain = np.exp(light)[..., None]
    colour = shade * gain + (shade.mean() - shade) * 0.5 * np.maximum(gain - 1, 0)
    return (235 * np.tanh(colour / 215)).astype(np.float32)


def _drawn(curves: Floats, lights: Floats) -> tuple[Floats, Floats]:
    """Log brightness and opacity of hairs laid one over another."""
    canvas = np.zeros((HEIGHT * _OVERSAMPLING, WIDTH * _OVERSAMPLING, 2), np.float32)
    for curve, light in zip(np.rint(curves * _OVERSAMPLING).astype(np.int32), lights, strict=True):
        cv2.polylines(canvas, [curve], False, (float(light), 1.0))
    light, opacity = cv2.split(blur(cv2.resize(canvas, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA), 0.5))
    return light / np.maximum(opacity, 1e-3), opacity


def loose_hair(shade: Floats, hem: float, rng: np.random.Generator, *, behind: bool) -> tuple[Floats, Floats]:
    """Locks that fall from the crown, over the ears or behind the neck."""
    locks, hairs, along = 130, 45, np.linspace(0, 1, 40)
    depth = rng.random((locks, 1, 1))
    reach = (40 + 95 * depth if behind else 110 + 27 * depth) + rng.normal(0, 2.2, (locks, hairs, 1))
    ends = hem - 70 * rng.random((locks, 1, 1)) * (1.3 - depth) - rng.exponential(14, (locks, hairs, 1))
    y = 90 + (ends - 90) * along
    curl, phase = rng.uniform(1, 7), rng.normal(0, 0.9, (locks, 1, 1)) + rng.uniform(0, 6)
    waves = curl * np.sin(y / rng.uniform(17, 30) + phase) * ramp(y, 150, 300)
    stray = rng.normal(0, 6, (locks, 1, 1)) + rng.laplace(0, 2, (locks, hairs, 1))
    skull = np.sqrt(1 - np.square(np.maximum(225 - y, 0) / 178))
    x = reach * skull + waves + stray * along**2 - 16 * ramp(y, 290, 440) * (1 - 0.8 * depth)
    x = MIDDLE + x * rng.choice([-1, 1], (locks, 1, 1))
    lights = rng.normal(0, 0.2, (locks, 1)) + rng.normal(0, 0.33, (locks, hairs))
    light, opacity = _drawn(np.stack([x, y], -1).reshape(-1, len(along), 2), lights.ravel())
    light *= np.interp(shade.mean(), (25, 180), (1.7, 0.7))
    light += 0.25 * bump(Y, 170, 60) - 0.7 * ramp(np.abs(X), 128, 85) * ramp(Y, 200, 300) - 0.3 * behind
    return lit(shade, light - 0.05), 1 - np.square(1 - opacity)


def beard(skin: Floats, mean: Floats, style: str, shade: Floats, rng: np.random.Generator) -> Floats:
    if style == "none":
        return skin
    density = blur(filled(rounded(_MOUSTACHE)), 3)
    jaw = np.vstack([mean[landmarks.JAW[2:-2]] + [0, 8], mirrored(_CHEEK), _CHEEK[::-1]])
    if style != "moustache":
        region = blur(filled(rounded(_GOATEE if style == "goatee" else jaw)), 7) ** 2
        density = np.maximum(density, 0.8 * region * (1 - 0.9 * bump(np.abs(X), 27, 17) * bump(Y, 362, 14)))
    density *= 1 - ramp(blur(filled(mean[landmarks.LIPS]), 3), 0.2, 0.7)
    length, per_pixel = (1.5, 0.5) if style == "stubble" else (rng.uniform(5, 9), rng.uniform(0.6, 1.1))
    rows = rng.choice(
        density.size, int(per_pixel * density.sum()), p=density.ravel() / density.sum(dtype=float)
    )
    y, x = np.array(np.divmod(rows, WIDTH)) + rng.random((2, len(rows)))
    on_lip = (y < 345) & (np.abs(x - MIDDLE) < 55)
    heading = (x - MIDDLE) / np.where(on_lip, 60, -400) + rng.normal(0, 0.3, len(rows))
    headings = heading[:, None] + rng.normal(0, 0.3, (len(rows), 1)) * np.arange(4)
    steps = np.stack([np.sin(headings), np.cos(headings)], -1) * length / 3
    curves = np.column_stack([x, y])[:, None] + steps.cumsum(1) - 2 * steps[:, :1]
    light, opacity = _drawn(curves, rng.normal(0, 0.5, len(rows)))
    if shade.std() > 6:
        # Unless it is grey, a beard is darker than the hair.
        shade = shade * min(1, 85 / shade.mean())
    skin = shaded(skin, 1 - 0.35 * np.roll(blur(opacity, 3), 2, axis=0))
    return over(skin, lit(shade, light - 0.5 * ramp(Y, 385, 435)), opacity)
