"""One portrait from many sitters. Every part of it is a blend of three, on a shape that is nobody's."""

from collections.abc import Sequence

import cv2
import numpy as np

from semface_core.attributes import COLUMN, KEYS
from semface_core.synthetic import details, landmarks, model, portrait
from semface_core.synthetic.composites import strands
from semface_core.synthetic.composites.cast import Part
from semface_core.synthetic.composites.donors import Donor
from semface_core.synthetic.composites.hairdo import hair_of
from semface_core.synthetic.composites.skin import skin_of
from semface_core.synthetic.fit import AGE_SD, MEAN_AGE
from semface_core.synthetic.paint import (
    X,
    Y,
    blur,
    bump,
    noise,
    over,
    ramp,
    shaded,
    thin_plate_map,
    tinted,
)
from semface_core.types import Floats, Image
from semface_core.vision.geometry import EYE_CENTRE, PUPIL_DISTANCE

HAIR_SHADES = {
    "black": (25, 23, 24),
    "brown": (66, 49, 39),
    "blond": (146, 118, 90),
    "red": (112, 66, 45),
    "grey": (102, 98, 95),
    "white": (168, 164, 160),
}
_CLOTHES = (
    (38, 42, 54),
    (60, 62, 68),
    (30, 30, 33),
    (70, 80, 98),
    (86, 58, 60),
    (66, 76, 70),
    (140, 146, 156),
)
_BEARDS = {"none": -0.6, "stubble": 0.5, "moustache": 1.2, "goatee": 1.8, "beard": 2.6}
_LENGTHS = {"bald": -2.6, "balding": -2, "cropped": -1.6, "coiled": -1, "short": -0.8, "tousled": -0.4}
# How each decade past forty moves a measurement: lips thin, brows and lids sink, the nose widens.
_AGEING = {"lip_thickness": -0.5, "eye_size": -0.42, "eye_to_eyebrow_distance": -0.15, "nose_width": 0.15}


def attributes_of(part: Part, rng: np.random.Generator) -> Floats:
    """In between-person standard deviations, as the face model takes them."""
    darkness = -(np.log(np.mean(HAIR_SHADES[part.hair_shade])) - 4) / 0.55
    given = {
        "masculinity": 1.1 if part.is_man else -1.1,
        "age": (part.age - MEAN_AGE) / AGE_SD,
        "build": part.build,
        "skin_tone": part.skin_tone,
    }
    known, correlation = [COLUMN[key] for key in given], model.load()["correlation"]
    values = 0.75 * np.linalg.cholesky(correlation) @ rng.standard_normal(len(KEYS))
    # The sitters are young and few are heavy, so their ties to age and build are not followed far.
    wanted = np.clip(list(given.values()), -1.5, [1.5, 0.3, 1.6, 1.8])
    values += correlation[:, known] @ np.linalg.solve(
        correlation[np.ix_(known, known)], wanted - values[known]
    )
    for key, slope in _AGEING.items():
        values[COLUMN[key]] += slope * part.decades_past_forty
    values[COLUMN["face_width"]] += 0.25 * part.build
    values = values.clip(-2.2, 2.6)
    given |= {
        "hair_colour": darkness,
        "hair_length": _LENGTHS.get(part.hairstyle, 0.3 + part.hem / 400),
        "forehead_hair": min(_LENGTHS.get(part.hairstyle, 0) + 0.8, 0.5),
        "eyebrow_colour": 0.6 * darkness + 0.4 * part.skin_tone,
        "facial_hair": _BEARDS[part.beard_style],
        "spectacles": part.spectacles or -0.6,
    }
    values[[COLUMN[key] for key in given]] = list(given.values())
    return values


def compose(part: Part, attributes: Floats, donors: Sequence[Donor], rng: np.random.Generator) -> Image:
    mean = model.load()["shape_mean"]
    shade = np.array(HAIR_SHADES[part.hair_shade]) * rng.uniform(0.85, 1.15)
    head, neck, shirt, form = portrait.body()
    skin = shaded(skin_of(part, donors, shade, rng), form**0.7)
    skin = strands.beard(skin, mean, part.beard_style, shade, rng)
    hair_layer, is_hair = hair_of(part, donors, shade, rng)

    picture = tinted(1 - 0.1 * (X * X + (Y - 260) ** 2) / 250**2, (208, 212, 214))
    cloth = (1 + 0.05 * noise(rng, 25, 90) + 0.02 * noise(rng, 1.5, 1.5)) * (0.6 + 0.4 * blur(shirt, 5))
    if part.hem:
        picture = over(picture, *strands.loose_hair(shade, part.hem, rng, behind=True))
    picture = over(picture, skin, neck)
    picture = over(picture, tinted(cloth, _CLOTHES[rng.integers(len(_CLOTHES))]), shirt)
    picture = over(picture, skin, head * np.maximum(ramp(Y, 170, 215), 1 - ramp(blur(is_hair, 5), 0.75, 1)))
    if part.hem:
        locks, opacity = strands.loose_hair(shade, part.hem, rng, behind=False)
        picture = over(shaded(picture, 1 - 0.55 * blur(opacity, 9) * np.maximum(head, neck)), locks, opacity)
        is_hair = is_hair * ramp(Y, 230, 130)
    picture = over(shaded(picture, 1 - 0.25 * blur(is_hair, 5) * head), hair_layer, is_hair)

    shape = attributes.copy()
    shape[COLUMN["age"]] = min(shape[COLUMN["age"]], 1.5)
    shape[COLUMN["build"]] *= 0.7
    points = model.landmarks(shape, rng)
    # The sitters' heads are drawn towards one height, since a tall crown looks odd under borrowed hair.
    points[landmarks.CRANIUM, 1] = (points + mean)[landmarks.CRANIUM, 1] / 2 + 4
    pupils = points[landmarks.PUPILS]
    points = (points - pupils.mean(0)) * PUPIL_DISTANCE / np.ptp(pupils[:, 0]) + EYE_CENTRE
    x, y = thin_plate_map(portrait.anchors(points), portrait.anchors(mean))
    x, y = _fleshed(part, x, y)
    picture = cv2.remap(picture, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    picture = details.spectacles(picture, points, part.spectacles, rng)
    picture = picture + 0.25 * (picture - blur(picture, 1.2))
    return picture.clip(0, 255).round().astype(np.uint8)


def _fleshed(part: Part, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """A heavy person's neck and jaw spread, and an old one's cheeks sink into jowls."""
    across, heavy = x - model.MIDDLE, max(part.build, -0.5)
    spread = 1 + 0.035 * (heavy + 1.2 * part.is_man - 0.6) * bump(y, 470, 100) * ramp(np.abs(across), 20, 70)
    sinking = (1.5 * part.decades_past_forty + heavy) * bump(np.abs(across), 55, 45) * bump(y, 385, 45)
    return (model.MIDDLE + across / spread).astype(np.float32), (y - sinking).astype(np.float32)
