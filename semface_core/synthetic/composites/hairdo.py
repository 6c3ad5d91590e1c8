"""A composite's hair: the outlines and streaks of three sitters with one style, in a new colour."""

from collections.abc import Sequence

import numpy as np

from semface_core.synthetic import hair, landmarks, model
from semface_core.synthetic.composites import strands
from semface_core.synthetic.composites.cast import Part
from semface_core.synthetic.composites.donors import Donor, blended, choose
from semface_core.synthetic.paint import (
    X,
    Y,
    blur,
    bump,
    filled,
    noise,
    ramp,
    thin_plate_map,
    warp,
)
from semface_core.types import Floats


def hair_of(
    part: Part, donors: Sequence[Donor], shade: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    style = {"balding": "short", "bald": "cropped"}.get(part.hairstyle, part.hairstyle)
    chosen = choose([donor for donor in donors if style in donor.hairstyles], lambda donor: 0, rng)
    outline = np.average([donor.outline for donor in chosen], 0, rng.dirichlet([3] * len(chosen)))
    hairline, rim = np.split(outline, [len(landmarks.HAIRLINE)])
    # The hair has to cover the bare skull that is drawn under it.
    offsets = rim - [model.MIDDLE, 215]
    skull = warp(hair.SKULL, rim[None, :, 0], rim[None, :, 1])[0]
    rim += offsets * np.maximum(1.05 / skull - 1, 0)[:, None]
    rim[:, 1] += 0.6 * np.maximum(48 - rim[:, 1], 0)
    hairline[2:-2, 1] -= 3 * part.decades_past_forty * part.is_man
    outline = np.vstack([hairline, rim])
    fixed = model.load()["shape_mean"][[*landmarks.JAW, 72, 81, 116, 121]]
    maps = [thin_plate_map(np.vstack([outline, fixed]), np.vstack([d.outline, fixed])) for d in chosen]
    covers = [warp(donor.is_hair, *to) for donor, to in zip(chosen, maps, strict=True)]
    lights = [warp(donor.hair, *to)[..., None] for donor, to in zip(chosen, maps, strict=True)]
    light = blended(lights, covers, np.zeros(1, np.float32), gain=1.7)[..., 0]
    cover = np.mean(covers, 0)
    cover = np.clip(1.25 * (cover + 0.8 * (cover - blur(cover, 2))) - 0.15, 0, 1)
    cover *= ramp(blur(cover, 9), 0.1, 0.3)
    # Fair hair hides less of the skin at its roots.
    roots = ramp(blur(cover, 6), 0.95, 0.4) * (hair.SKULL < 1)
    cover *= 1 - np.interp(shade.mean(), (25, 120), (0.3, 0.9)) * roots
    cover *= ramp(blur(filled(np.vstack([rim, [[365, 400], [34, 400]]])), 7), 0.03, 0.3)
    # No backdrop may show between the skull and the hair.
    cover = np.maximum(cover, np.minimum(1.5 * bump(hair.SKULL, 1.02, 0.06), 1) * ramp(Y, 225, 190))
    end = 290 if part.hairstyle == "medium" else 262
    cover *= ramp(Y, end, end - 30)
    if part.hairstyle == "balding":
        cover *= (
            ramp(Y + 6 * noise(rng, 3, 6), 110, 175) * ramp(hair.SKULL, 1.13, 1.03) * ramp(np.abs(X), 80, 100)
        )
    if part.hairstyle == "bald":
        cover *= 0.25 * ramp(Y, 130, 210) * ramp(hair.SKULL, 1.02, 0.98)
    contrast = np.interp(shade.mean(), (25, 110, 180), (1.3, 1.05, 0.7))
    light = contrast * light + 0.04 * noise(rng, 1.2, 2.5) + 0.12 - 0.4 * ramp(Y, 90, 240)
    return strands.lit(shade, light), cover
