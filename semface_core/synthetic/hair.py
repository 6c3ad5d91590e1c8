"""Hair, drawn on the mean shape as streaks of noise bent along a style's flow.

A linear model of hair is a blur, and the sitters wore theirs back, so none of this is fitted.
"""

from dataclasses import dataclass

import numpy as np

from semface_core.synthetic.paint import X, Y, blur, bump, noise, over, ramp, tinted, warp
from semface_core.types import Floats

_CENTRE, _HALF_WIDTH, _HALF_HEIGHT = 195, 115, 138
SKULL = np.hypot(X / _HALF_WIDTH, np.minimum(Y - _CENTRE, 0) / _HALF_HEIGHT)
"""1 on the outline of the bare head, continued straight down from its widest point."""
_ANGLE = np.arctan2(X / _HALF_WIDTH, np.maximum(_CENTRE - Y, 0) / _HALF_HEIGHT)
_ALONG = np.abs(_ANGLE) * 125 + np.maximum(Y - _CENTRE, 0)
"""Distance from the crown, round the skull and then down."""

_DARKNESS = (-2.4, -1.4, -0.7, 0, 0.8, 2.2)
_SHADES = np.array([(206, 180, 136), (164, 130, 90), (112, 82, 58), (66, 49, 39), (38, 31, 29), (22, 21, 22)])


@dataclass(frozen=True)
class Style:
    layer: Floats
    opacity: Floats
    behind: Floats
    behind_opacity: Floats


def colour(rating: dict[str, float], rng: np.random.Generator) -> Floats:
    rgb = np.array([np.interp(rating["hair_colour"], _DARKNESS, channel) for channel in _SHADES.T])
    rgb *= 1 + rng.uniform(-0.06, 0.04) * np.array([1, -0.2, -1])
    grey = np.clip((rating["age"] - 0.7) / 1.2, 0, 0.92)
    return (1 - grey) * rgb + grey * rgb.mean() * np.array([1.03, 1, 0.98])


def style(rating: dict[str, float], rgb: Floats, rng: np.random.Generator, *, plain: bool) -> Style:
    length, fringe = rating["hair_length"], rating["forehead_hair"]
    parting = 30.0 if plain else rng.choice([-1, 1]) * rng.uniform(0, 48)
    curl = 0.15 if plain else float(np.clip(rng.normal(0.15 + 0.33 * rating["skin_tone"], 0.25), 0, 1))
    volume = float(np.interp(length, (-2.3, -1, 0, 1), (0.015, 0.1, 0.18, 0.19))) * (0.9 + 0.5 * curl)
    fibres = 0.55 * noise(rng, 1.3, 45) + 0.55 * noise(rng, 3.5, 80) + 0.5 * noise(rng, 11, 130)
    waves = (1.2 + 4 * curl) * noise(rng, 34, 30) + 3 * curl**2 * noise(rng, 8, 8)
    lumps = noise(rng, 45, 45)
    loose = length > -0.1

    if loose:
        # Arches that meet in a point at the parting.
        dip = 30 * np.exp(-np.abs(X - parting) / 45) * (Y < _CENTRE)
        across = 125 * SKULL - dip * ramp(SKULL, 1.25, 0.7) + waves
        streaks = warp(fibres, across + np.where(parting < X, 150, 0), _ALONG)
    else:
        # Brushed up and back from the forehead, leaning away from the parting.
        across = 150 * np.arctan2(X - parting, 250 - Y) + (SKULL - 0.7) * parting * 1.5 + waves
        streaks = warp(fibres, across + 200, SKULL * float(np.interp(length, (-2, -0.1), (1500, 330))))
    coils = noise(rng, 2.2, 2.2) * 0.7 + 0.4 * noise(rng, 6, 6)
    coiled = max(float(ramp(curl, 0.55, 0.9)), float(ramp(length, -1.2, -2)))
    streaks = (1 - coiled) * streaks + coiled * coils

    taper = 1 if loose else 1 - 0.72 * ramp(Y, 110, 235)
    outline = 1 + volume * taper * (1 + 0.1 * lumps) + 0.05 * ramp(Y, 200, 400) * loose
    hem = float(np.interp(length, (-0.1, 0.5, 1.2, 2.2), (265, 365, 450, 560))) if loose else 240
    outline = outline - 0.2 * ramp(Y, hem - 80, hem + 30) * loose
    rough = streaks * min(0.012, volume / 5)
    mass = ramp(SKULL - rough, outline + 0.018, outline - 0.018) * ramp(
        Y - (7 - 4 * coiled) * streaks, hem + 10, hem - 10
    )

    # The hairline is an arch over the face, which climbs as the forehead gets barer.
    top = float(np.interp(fringe, (-2.5, -1, 0.2), (66, 100, 118)))
    power = 2.3 if loose else 3.4
    temple = 108 if loose else 106
    arch = (np.abs(X / temple) ** power + (np.maximum(225 - Y, 0) / (225 - top)) ** power) ** (1 / power)
    if loose:
        arch = arch - 0.06 * np.exp(-np.abs(X - parting) / 25)
    front = mass * ramp(arch + 0.014 * streaks + 0.008 * lumps, 0.96, 1.04)
    if loose:
        front *= np.maximum(ramp(Y, 270, 215), ramp(np.abs(X) + 2 * streaks, 112, 120))
    else:
        front *= 1 - 0.45 * ramp(Y, 165, 245)
    front *= float(np.interp(length, (-2.6, -1.3), (0.45, 1)))

    sheen = bump(_ALONG + 8 * lumps, 80, 38) if loose else bump(SKULL + 0.03 * lumps, 0.92, 0.13)
    light = (0.8 + 0.45 * sheen * (1 - 0.6 * coiled)) * (1 - 0.22 * ramp(Y, 140, 300))
    light *= 0.68 + 0.32 * ramp(arch, 0.98, 1.16)
    if loose:
        light *= 1 - 0.3 * bump(X + waves / 3, parting, 4.5) * (Y < 150) * (1 - coiled)
    layer = _lit(rgb, light, streaks, sheen * (1 - 0.6 * coiled))
    behind = _lit(rgb, light * (0.35 + 0.65 * ramp(np.abs(X), 90, 135)), streaks, sheen)
    if fringe > 0.2:
        locks, opacity = _fringe(fringe, parting, rgb, fibres, waves, coils * coiled, coiled)
        opacity *= mass
        layer = over(layer, locks, np.maximum(opacity * ramp(arch, 1.35, 1.0), (1 - front) * (arch < 1.04)))
        front = np.maximum(front, opacity)
    return Style(layer, blur(front, 0.6), behind, mass * loose)


def _fringe(
    amount: float, parting: float, rgb: Floats, fibres: Floats, waves: Floats, coils: Floats, coiled: float
) -> tuple[Floats, Floats]:
    """Locks that fan out from the crown and end above the brows, swept away from the parting."""
    drop = np.maximum(Y - 30, 1)
    across = (X - parting + parting * drop * drop / 150**2) * (150 / drop) ** 0.55 + waves
    streaks = (1 - coiled) * warp(fibres, across + 200, Y + 60) + coils
    hem = float(np.interp(amount, (0.2, 2.6), (116, 186)))
    sweep = np.clip(-X * parting / 220, -25, 12) * float(ramp(amount, 3.2, 1))
    edge = hem + sweep + 14 * (X / 100) ** 2 + (5 - 2 * coiled) * streaks
    sheen = bump(Y - 22 * (X / 100) ** 2, 98, 20) * (1 - 0.6 * coiled)
    return _lit(rgb, 0.74 + 0.4 * sheen, streaks, sheen), ramp(Y, edge + 7, edge - 9)


def _lit(rgb: Floats, light: Floats, streaks: Floats, sheen: Floats) -> Floats:
    contrast = np.float32(np.interp(rgb.mean(), (30, 170), (0.24, 0.1)))
    gloss = sheen * np.maximum(streaks + 0.7, 0)
    return tinted(light * np.exp(contrast * streaks), rgb) + tinted(gloss, (11, 11, 12))
