"""A composite's bare head, on the mean shape: eyes, nose and jaw each from their own three sitters."""

from collections.abc import Sequence

import numpy as np

from semface_core.synthetic import details, hair, landmarks, model
from semface_core.synthetic.composites.cast import Part
from semface_core.synthetic.composites.donors import Donor, blended, choose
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
)
from semface_core.types import Floats


def skin_of(part: Part, donors: Sequence[Donor], shade: Floats, rng: np.random.Generator) -> Floats:
    fitted, decades = model.load(), part.decades_past_forty
    cheek = np.mean([donor.cheek for donor in donors], 0) + part.skin_tone * fitted["colour_slopes"][0]
    bare = np.hstack([fitted["texture_mean"], fitted["texture_mean"][:, ::-1]]).astype(np.float32)
    bare -= bare[270:300, 130:160].mean(axis=(0, 1))
    same_sex = [donor for donor in donors if donor.is_man == part.is_man]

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
        for donor in choose(same_sex, judge, rng):
            rim = 1 if donor.labels["ears_and_neck_clear"] else ramp(np.abs(X), 100, 70) * ramp(Y, 440, 400)
            layers.append(donor.skin)
            weights.append(share * np.square(blur(donor.is_skin, 5)) * donor.is_skin * rim * ramp(Y, 95, 160))
            tones.append(donor.cheek)
    logs = _with_scalp(blended(layers, weights, bare, gain=1.45), rng)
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
        logs = _aged(logs, part, donors, rng)
    skin = np.exp(logs + tone).astype(np.float32) - model.BLACK_LEVEL
    skin -= np.square(np.maximum(np.minimum(skin, 320) - 165, 0)) / 330  # Highlights roll off as on film.
    return details.weather(skin, 0.75 * decades - 0.4, rng)


def _with_scalp(logs: Floats, rng: np.random.Generator) -> Floats:
    """Carries the forehead up over the crown, where the sitters have hair."""
    forehead = blur(logs, 8)[165, 150:250].mean(0)
    sheen = 0.16 * bump(X, 0, 45) * bump(Y, 118, 30) - 0.3 * ramp(hair.SKULL, 0.5, 1.05)
    scalp = forehead + (sheen + 0.012 * noise(rng, 3, 3) + 0.012 * noise(rng, 9, 9))[..., None]
    return over(logs, scalp, ramp(Y - 45 * ramp(np.abs(X), 65, 105), 165, 120))


def _aged(logs: Floats, part: Part, donors: Sequence[Donor], rng: np.random.Generator) -> Floats:
    """Deepens the creases that the oldest sitters share, and fades the lips."""
    mean, decades = model.load()["shape_mean"], part.decades_past_forty
    oldest = [donor for donor in donors if donor.labels["apparent_age"] >= 42]
    elders = choose(oldest, lambda donor: 2.0 * (donor.is_man != part.is_man), rng)

    def creases_of(donor: Donor) -> Floats:
        grey = donor.skin.mean(-1)
        return (blur(grey, 0.7) - blur(grey, 7)) * blur(donor.is_skin, 5) ** 6

    creases = np.mean([creases_of(donor) for donor in elders], 0).clip(-0.15, 0.06)
    features = blur(filled(*(mean[points] for points in landmarks.FEATURES)), 4)
    # The elders are mostly men, whose stubble a woman must not inherit.
    free = ramp(features, 0.35, 0.02) * (1 if part.is_man else 1 - 0.7 * ramp(Y, 285, 315))
    logs = logs + (0.42 * decades * creases * free * ramp(Y, 115, 150))[..., None]
    lips = blur(filled(mean[landmarks.LIPS]), 2)
    return logs + shaded(logs.mean(-1, keepdims=True) - logs, 0.14 * decades * lips)
