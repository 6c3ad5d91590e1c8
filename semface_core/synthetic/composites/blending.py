"""One portrait from many sitters. Every part of it is an even blend of three, on a shape that is nobody's."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from semface_core.attributes import COLUMN, KEYS
from semface_core.synthetic import details, hair, landmarks, model, portrait
from semface_core.synthetic.composites import strands
from semface_core.synthetic.composites.cast import Part
from semface_core.synthetic.composites.donors import Donor
from semface_core.synthetic.fit import AGE_SD, MEAN_AGE, POOL
from semface_core.synthetic.paint import (
    X,
    Y,
    blur,
    bump,
    filled,
    noise,
    over,
    ramp,
    shaded,
    thin_plate_map,
    tinted,
    warp,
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
# How each decade past forty moves a measurement: lips thin, brows and lids sink, the nose lengthens.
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
        values[COLUMN[key]] += slope * _decades_past_forty(part)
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
    skin = shaded(_skin(part, donors, shade, rng), form**0.7)
    skin = strands.beard(skin, mean, part.beard_style, shade, rng)
    hair_layer, is_hair = _hair(part, donors, shade, rng)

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


def _decades_past_forty(part: Part) -> float:
    return max(part.age - 40, 0) / 10


def _fleshed(part: Part, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """A heavy person's neck and jaw spread, and an old one's cheeks sink into jowls."""
    across, heavy = x - model.MIDDLE, max(part.build, -0.5)
    spread = 1 + 0.035 * (heavy + 1.2 * part.is_man - 0.6) * bump(y, 470, 100) * ramp(np.abs(across), 20, 70)
    sinking = (1.5 * _decades_past_forty(part) + heavy) * bump(np.abs(across), 55, 45) * bump(y, 385, 45)
    return (model.MIDDLE + across / spread).astype(np.float32), (y - sinking).astype(np.float32)


def _choose(
    donors: Sequence[Donor], misfit: Callable[[Donor], float], rng: np.random.Generator
) -> list[Donor]:
    """Different sitters, the likelier the better they fit."""
    order = np.argsort([misfit(donor) - rng.gumbel() for donor in donors])
    firsts: dict[str, Donor] = {}
    for row in order:
        firsts.setdefault(donors[row].subject, donors[row])
    return list(firsts.values())[:POOL]


def _blended(layers: Sequence[Floats], weights: Sequence[Floats], otherwise: Floats, gain: float) -> Floats:
    """The weighted mean, with `gain` making up for the fine grain that averaging takes away."""
    total = np.sum(weights, 0)[..., None]
    weighted = sum(layer * weight[..., None] for layer, weight in zip(layers, weights, strict=True))
    mean = ((weighted + 0.05 * otherwise) / (total + 0.05)).astype(np.float32)
    return mean + (gain - 1) * (mean - blur(mean, 2.5).reshape(mean.shape))


def _skin(part: Part, donors: Sequence[Donor], shade: Floats, rng: np.random.Generator) -> Floats:
    fitted, decades = model.load(), _decades_past_forty(part)
    cheek = np.mean([donor.cheek for donor in donors], 0) + part.skin_tone * fitted["colour_slopes"][0]
    bare = np.hstack([fitted["texture_mean"], fitted["texture_mean"][:, ::-1]]).astype(np.float32)
    bare -= bare[270:300, 130:160].mean(axis=(0, 1))
    same_sex = [donor for donor in donors if (donor.labels["masculinity"] > 0) == part.is_man]

    def misfit(donor: Donor) -> float:
        return (
            np.square((donor.cheek - cheek).mean() / 0.22)
            + abs(donor.labels["apparent_age"] - min(part.age, 52)) / 9
            + abs(donor.labels["build"] - part.build) / 1.5
        )

    def misfit_of_jaw(donor: Donor) -> float:
        whiskers = {"stubble": 1.5, "beard": 2, "goatee": 1}.get(part.beard_style, 0)
        return misfit(donor) + 4 * abs(donor.labels["facial_hair"] - whiskers) * part.is_man

    def misfit_of_brow(donor: Donor) -> float:
        return misfit(donor) + 60 * float(np.mean(1 - donor.is_skin[140:180, 125:275]))

    upper, lower = ramp(Y, 285, 250), ramp(Y, 285, 315)
    middle = 1 - upper - lower
    layers, weights, tones = [], [], []
    for share, judge in ((upper, misfit_of_brow), (middle, misfit), (lower, misfit_of_jaw)):
        for donor in _choose(same_sex, judge, rng):
            rim = 1 if donor.labels["ears_and_neck_clear"] else ramp(np.abs(X), 100, 70) * ramp(Y, 440, 400)
            layers.append(donor.skin)
            weights.append(share * np.square(blur(donor.is_skin, 5)) * donor.is_skin * rim * ramp(Y, 95, 160))
            tones.append(donor.cheek)
    logs = _with_scalp(_blended(layers, weights, bare, gain=1.45), rng)
    # The donors' own hue, at the wanted darkness. Going all the way would bleach the whites of the eyes.
    tone = np.mean(tones, 0)
    tone = (
        tone + 0.75 * (cheek - tone).mean() * fitted["colour_slopes"][0] / fitted["colour_slopes"][0].mean()
    )

    brows = blur(
        filled(*(fitted["shape_mean"][brow] for brow in (landmarks.LEFT_BROW, landmarks.RIGHT_BROW))), 4
    )
    fading = np.interp(shade.mean(), (60, 180), (0, 0.9)) * np.minimum(1.5 * brows, 1)
    logs = logs - shaded(np.minimum(blur(logs, 2.5) + 0.3, 0), 0.7 * fading)
    if decades:
        oldest = [donor for donor in donors if donor.labels["apparent_age"] >= 42]
        elders = _choose(oldest, lambda donor: 2.0 * (donor not in same_sex), rng)
        grey = [donor.skin.mean(-1) for donor in elders]
        creases = np.mean(
            [
                (blur(g, 0.7) - blur(g, 7)) * blur(d.is_skin, 5) ** 6
                for g, d in zip(grey, elders, strict=True)
            ],
            0,
        )
        features = blur(filled(*(fitted["shape_mean"][points] for points in landmarks.FEATURES)), 4)
        free = ramp(features, 0.35, 0.02) * (1 if part.is_man else 1 - 0.7 * lower)
        logs += (0.42 * decades * np.clip(creases, -0.15, 0.06) * free * ramp(Y, 115, 150))[..., None]
        lips = blur(filled(fitted["shape_mean"][landmarks.LIPS]), 2)
        logs += shaded(logs.mean(-1, keepdims=True) - logs, 0.14 * decades * lips)
    skin = np.exp(logs + tone).astype(np.float32) - model.BLACK_LEVEL
    skin -= np.square(np.maximum(np.minimum(skin, 320) - 165, 0)) / 330  # Highlights roll off as on film.
    return details.weather(skin, 0.75 * decades - 0.4, rng)


def _with_scalp(logs: Floats, rng: np.random.Generator) -> Floats:
    """Carries the forehead up over the crown, where the sitters have hair."""
    forehead = blur(logs, 8)[165, 150:250].mean(0)
    sheen = 0.16 * bump(X, 0, 45) * bump(Y, 118, 30) - 0.3 * ramp(hair.SKULL, 0.5, 1.05)
    scalp = forehead + (sheen + 0.012 * noise(rng, 3, 3) + 0.012 * noise(rng, 9, 9))[..., None]
    return over(logs, scalp, ramp(Y - 45 * ramp(np.abs(X), 65, 105), 165, 120))


def _hair(
    part: Part, donors: Sequence[Donor], shade: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    style = {"balding": "short", "bald": "cropped"}.get(part.hairstyle, part.hairstyle)
    chosen = _choose([donor for donor in donors if style in donor.hairstyles], lambda donor: 0, rng)
    outline = np.average([donor.outline for donor in chosen], 0, rng.dirichlet([3] * len(chosen)))
    hairline, rim = np.split(outline, [len(landmarks.HAIRLINE)])
    # The hair has to cover the bare skull that is drawn under it.
    offsets = rim - [model.MIDDLE, 215]
    skull = warp(hair.SKULL, rim[None, :, 0], rim[None, :, 1])[0]
    rim += offsets * np.maximum(1.05 / skull - 1, 0)[:, None]
    rim[:, 1] += 0.6 * np.maximum(48 - rim[:, 1], 0)
    hairline[2:-2, 1] -= 3 * _decades_past_forty(part) * part.is_man
    outline = np.vstack([hairline, rim])
    fixed = model.load()["shape_mean"][[*landmarks.JAW, 72, 81, 116, 121]]
    maps = [thin_plate_map(np.vstack([outline, fixed]), np.vstack([d.outline, fixed])) for d in chosen]
    covers = [warp(donor.is_hair, *to) for donor, to in zip(chosen, maps, strict=True)]
    lights = [warp(donor.hair, *to)[..., None] for donor, to in zip(chosen, maps, strict=True)]
    light = _blended(lights, covers, np.float32(0), gain=1.7)[..., 0]
    cover = np.mean(covers, 0)
    cover = np.clip(1.25 * (cover + 0.8 * (cover - blur(cover, 2))) - 0.15, 0, 1)
    cover *= ramp(blur(cover, 9), 0.1, 0.3)
    # Fair hair hides less of the skin at its roots.
    cover *= 1 - np.interp(shade.mean(), (25, 120), (0.3, 0.9)) * ramp(blur(cover, 6), 0.95, 0.4) * (
        hair.SKULL < 1
    )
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
