"""A portrait from attributes: painted in layers on the mean shape, then warped to the person's own."""

from functools import cache

import cv2
import numpy as np

from semface_core.attributes import KEYS
from semface_core.synthetic import details, hair, landmarks, model
from semface_core.synthetic.model import HEIGHT, MIDDLE, WIDTH
from semface_core.synthetic.paint import (
    X,
    Y,
    blur,
    filled,
    mirrored,
    noise,
    over,
    ramp,
    rounded,
    shaded,
    thin_plate_map,
    tinted,
    warp,
)
from semface_core.types import Floats, Image

_SHIRTS = ((62, 72, 92), (88, 92, 98), (70, 88, 84), (104, 76, 78), (52, 54, 60), (122, 130, 144))
# Holds the edges of the picture nearly still while the face is warped.
_FRAME = np.array([(x, y) for x in (-120, MIDDLE, WIDTH + 119) for y in (-120, HEIGHT + 120)])


def draw(attributes: Floats, seed: int | None) -> Image:
    rating = dict(zip(KEYS, attributes.tolist(), strict=True))
    # A stream per layer, so that changing one attribute leaves the rest of the person as they were.
    shape_rng, skin_rng, hair_rng, beard_rng, frame_rng, rng = np.random.default_rng(seed or 0).spawn(6)
    mean = model.load()["shape_mean"]
    points = model.landmarks(attributes, None if seed is None else shape_rng)
    head_mask, neck_mask, shirt_mask, form = body()

    skin = shaded(model.skin(attributes, None if seed is None else skin_rng), form)
    skin -= np.square(np.maximum(np.minimum(skin, 320) - 170, 0)) / 330  # Highlights roll off as on film.
    skin = details.weather(skin, rating["age"], rng)
    colour = hair.colour(rating, hair_rng)
    skin = details.beard(skin, mean, rating["facial_hair"], colour, beard_rng)
    style = hair.style(rating, colour, hair_rng, plain=seed is None)

    picture = tinted(1 - 0.07 * (X * X + (Y - 260) ** 2) / 250**2, (216, 219, 221))
    picture = over(picture, style.behind, style.behind_opacity)
    picture = over(picture, skin, neck_mask)
    cloth = (1 + 0.03 * noise(rng, 25, 90) + 0.015 * noise(rng, 1.5, 1.5)) * (0.6 + 0.4 * blur(shirt_mask, 5))
    picture = over(picture, tinted(cloth, _SHIRTS[rng.integers(len(_SHIRTS))]), shirt_mask)
    picture = over(picture, skin, head_mask)
    shadow = np.roll(blur(style.opacity, 5), 4, axis=0) * np.maximum(head_mask, neck_mask)
    picture = over(shaded(picture, 1 - 0.4 * shadow), style.layer, style.opacity)

    picture = warp(picture, *thin_plate_map(anchors(points), anchors(mean)), cv2.BORDER_REPLICATE)
    picture = details.spectacles(picture, points, rating["spectacles"], frame_rng)
    picture = picture + 0.2 * (picture - blur(picture, 1.3))
    return _bytes(shaded(picture, 1 + rng.uniform(-0.05, 0.05) * X / 120))


def photograph(portrait: Image, rng: np.random.Generator) -> Image:
    matrix = cv2.getRotationMatrix2D((MIDDLE, HEIGHT / 2), rng.uniform(-7, 7), rng.uniform(0.85, 1.02))
    matrix[:, 2] += rng.uniform(-12, 12, 2)
    picture = cv2.warpAffine(portrait, matrix, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    light = rng.uniform(0.88, 1.08) + rng.uniform(-0.1, 0.1) * X / 150 + 0.015 * noise(rng, 1, 1)
    return _bytes(blur(picture * tinted(light, rng.uniform(0.97, 1.03, 3)), rng.uniform(0.3, 0.8)))


def anchors(points: Floats) -> Floats:
    """The points that steer the warp. The skull is an arch, since the sitters' hairlines would dent it."""
    left, right, crown = points[109], points[112], points[139, 1]
    centre = (left + right) / 2
    turn = np.linspace(0.5, np.pi - 0.5, 5)
    arch = np.column_stack([np.cos(turn) * (right[0] - centre[0]), np.sin(turn) * (crown - centre[1])])
    above = centre + arch * 1.25 - [0, 20]
    above[:, 1] += 0.4 * (model.load()["shape_mean"][139, 1] - crown) * np.sin(turn)
    face = [point for point in landmarks.ANCHORS if point not in landmarks.CRANIUM]
    return np.vstack([points[face], centre + arch, above, _FRAME])


@cache
def body() -> tuple[Floats, Floats, Floats, Floats]:
    """Masks of the head, neck and shirt on the mean shape, and the shading that rounds the bare skull."""
    mean = model.load()["shape_mean"]
    ear = rounded(np.vstack([mean[landmarks.LEFT_EAR] + [1, 0], [110, 310], [110, 240]]))
    jaw = filled(rounded(np.vstack([mean[landmarks.JAW], [314, 200], [85, 200]])))
    skull = ramp(hair.SKULL, 1.005, 0.995) * (Y < 245)
    head = blur(np.maximum.reduce([jaw, skull, filled(ear, mirrored(ear))]), 0.8)
    side = rounded([(108, 330), (119, 385), (122, 428), (106, 448), (70, 470), (70, 520)], closed=False)
    neck = blur(filled(np.vstack([side, mirrored(side)[::-1]])), 0.9)
    shoulder = rounded([(-20, 520), (-20, 492), (50, 470), (106, 441)], closed=False)
    collar = rounded([(106, 441), (122, 478), (MIDDLE, 505), (277, 478), (293, 441)], closed=False)
    shirt = blur(filled(np.vstack([shoulder, collar, mirrored(shoulder)[::-1]])), 0.8)
    form = 1 - 0.3 * ramp(hair.SKULL, 0.7, 1.05) * ramp(Y, 235, 170)
    form *= 1 - 0.25 * ramp(np.abs(X), 50, 95) * (1 - blur(head, 3)) * (Y > 320)
    return head, neck, shirt, form


def _bytes(picture: Floats) -> Image:
    return cv2.convertScaleAbs(np.maximum(picture, 0))
