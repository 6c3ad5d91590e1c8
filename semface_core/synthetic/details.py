"""What the sitters lack or averaging wipes out: the grain and lines of skin, beards and spectacles."""

from functools import cache

import numpy as np

from semface_core.synthetic import landmarks
from semface_core.synthetic.paint import (
    X,
    Y,
    blur,
    bump,
    filled,
    mirrored,
    noise,
    over,
    ramp,
    rounded,
    shaded,
    stroked,
    tinted,
    warp,
)
from semface_core.types import Floats

_FRAME_COLOURS = ((24, 22, 24), (58, 36, 26), (34, 40, 58), (62, 58, 56))


def weather(skin: Floats, age: float, rng: np.random.Generator) -> Floats:
    years = float(np.clip(age + 0.4, 0, 3))
    grain = (0.011 + 0.003 * years) * noise(rng, 1.5, 1.5) + 0.007 * noise(rng, 5, 5)
    wobble = noise(rng, 22, 22)
    lines = warp(_lines(), X + X.max(), Y + 1.1 * wobble) * (1 + 0.25 * wobble)
    return shaded(skin, 1 + grain + 0.006 * wobble - 0.075 * years * lines)


@cache
def _lines() -> Floats:
    """Creases, each with a lit ridge below it."""

    def creases(curves: list[list[tuple[int, int]]], thickness: int, softness: float) -> Floats:
        left = [rounded(curve, closed=False) for curve in curves]
        return blur(stroked([*left, *map(mirrored, left)], thickness), softness)

    brow = creases([[(125, y + 4), (160, y - 4), (200, y + 1)] for y in (142, 157, 171)], 1, 1.3)
    feet = [[(124, 233), (114, 233 + slope), (104, 232 + 3 * slope)] for slope in (-2, 2, 5)]
    bags = [[(170, 244), (152, 256), (128, 249)], [(168, 250), (150, 268), (130, 264)]]
    frown = [(192, 190), (194, 202), (193, 212)]
    eyes = creases([*feet, *bags, frown], 1, 1.3)
    folds = creases([[(168, 288), (150, 310), (142, 342)], [(155, 346), (149, 362), (150, 380)]], 3, 2.6)
    depth = 1.5 * brow * ramp(np.abs(X), 80, 40) + 1.1 * eyes + 1.6 * folds * ramp(Y, 400, 320)
    return depth - 0.55 * np.roll(blur(depth, 1.5), 3, axis=0)


def beard(skin: Floats, mean: Floats, amount: float, rgb: Floats, rng: np.random.Generator) -> Floats:
    """Stubble from just above 0, thickening to a full beard at about 2.5."""
    if amount <= 0.05:
        return skin
    cheek = np.array([(88, 262), (100, 272), (118, 306), (150, 322), (170, 306), (199, 303)])
    below = mean[landmarks.JAW[2:-2]] + np.array([0, 4 + 3 * amount])
    region = blur(filled(rounded(np.vstack([below, mirrored(cheek), cheek[::-1]]))), 6)
    moustache = blur(filled(rounded([(172, 305), (227, 305), (252, 343), (199, 328), (147, 343)])), 2.5)
    bare = bump(np.abs(X), 25, 15) * bump(Y, 363, 10)
    density = np.maximum(region * (1 - 0.65 * bare) * (0.8 + 0.2 * bump(X, 0, 60)), moustache)
    density *= 1 - ramp(blur(filled(mean[landmarks.LIPS]), 2), 0.45, 0.95)
    density *= ramp(Y + 0.4 * np.maximum(np.abs(X) - 35, 0) * 3, 300, 309)
    bristles = 0.8 * noise(rng, 1.2, 1.5 + 2 * amount) + 0.3 * noise(rng, 4, 3 + 4 * amount)
    bristles = warp(bristles, X * (1 + (Y - 350) / 700) + X.max(), Y)
    cover = float(np.interp(amount, (0, 0.4, 1.4, 3), (0, 0.3, 0.66, 1.1))) * density
    opacity = np.clip(cover + 0.3 * bristles * np.sqrt(cover) * (1.25 - cover), 0, 0.96)
    light = (0.72 - 0.25 * ramp(Y, 370, 425)) * np.exp(0.22 * np.roll(bristles, 7, axis=1))
    if rgb.std() > 6:
        # Unless it is grey, a beard is darker and redder than the skin and the hair.
        rgb = rgb * min(1, 0.6 * skin[270, 140].mean() / rgb.mean()) * np.array([1.06, 0.96, 0.96])
    return over(skin, tinted(light, rgb), opacity)


def spectacles(picture: Floats, points: Floats, amount: float, rng: np.random.Generator) -> Floats:
    """Thin frames from 0.5, growing larger and heavier, then tinted."""
    if amount < 0.5:
        return picture
    pupils = points[landmarks.PUPILS]
    centre, spacing = pupils.mean(0), pupils[1, 0] - pupils[0, 0]
    half_width = 0.36 * spacing + 1.6 * amount
    half_height = 17 + 4.5 * amount
    turn = np.linspace(0, 2 * np.pi, 61)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    rim = np.sign(circle) * np.abs(circle) ** rng.uniform(0.5, 0.85) * [half_width, half_height]
    rim[:, 0] *= 1 - 0.08 * rim[:, 1] / half_height
    sides = (-1, 1)
    lenses = [rim + centre + [side * (half_width + 10), 2 + 1.5 * amount] for side in sides]
    bridge = rounded(centre + np.array([(-11, -3), (0, -10), (11, -3)]), closed=False)
    arms = [
        np.array([centre + np.array([side * (2 * half_width + 11), -6]), points[ear] + [2 * side, -9]])
        for side, ear in zip(sides, (109, 112), strict=True)
    ]
    frame = blur(stroked([*lenses, bridge, *arms], round(0.4 + 1.5 * amount)), 0.6)
    glass = filled(*lenses)
    tint = float(np.interp(amount, (0.5, 2.2, 3.2), (0.03, 0.07, 0.35)))
    picture = shaded(picture, (1 - 0.3 * np.roll(blur(frame, 2.5), 5, axis=0)) * (1 - tint * glass))
    glare = glass * (0.03 + 0.08 * bump((X + 0.6 * Y) % (2 * half_width + 20), 30, 12))
    picture = over(picture, np.full_like(picture, 235), glare)
    glint = np.maximum(frame - np.roll(frame, 1, axis=0), 0)
    plastic = np.array(_FRAME_COLOURS[rng.integers(len(_FRAME_COLOURS))], np.float32) + tinted(
        glint, (90, 90, 90)
    )
    return over(picture, plastic, frame)
