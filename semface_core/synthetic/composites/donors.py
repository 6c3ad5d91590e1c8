"""The sitters' photos as layers that can be blended: skin on the mean shape, and hair with its outline."""

import csv
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.interpolate import RBFInterpolator

from semface_core.synthetic import landmarks, model
from semface_core.synthetic.fit import POOL
from semface_core.synthetic.paint import X, Y, blur, filled, mirrored, ramp, rounded, thin_plate_map, warp
from semface_core.types import Floats

FACE = [point for point in landmarks.ANCHORS if point not in landmarks.CRANIUM]
_RAYS = np.radians(np.linspace(-84, 84, 15))
_HEAD_CENTRE = np.array([model.MIDDLE, 215])


@dataclass(frozen=True, eq=False)
class Donor:
    """One sitter, or their mirror image, with the face on the mean shape."""

    subject: str
    labels: dict[str, float]
    hairstyles: set[str]
    cheek: Floats
    """Log RGB."""
    skin: Floats
    """Log RGB, less `cheek`."""
    is_skin: Floats
    is_hair: Floats
    hair: Floats
    """Log brightness, less its mean over the hair."""
    outline: Floats
    """Points along the hairline, then round the outside of the hair."""

    @property
    def is_man(self) -> bool:
        return self.labels["masculinity"] > 0


def choose(
    donors: Sequence[Donor], misfit: Callable[[Donor], float], rng: np.random.Generator
) -> list[Donor]:
    """Different sitters, the likelier the better they fit."""
    order = np.argsort([misfit(donor) - rng.gumbel() for donor in donors])
    firsts: dict[str, Donor] = {}
    for row in order:
        firsts.setdefault(donors[row].subject, donors[row])
    return list(firsts.values())[:POOL]


def blended(layers: Sequence[Floats], weights: Sequence[Floats], otherwise: Floats, gain: float) -> Floats:
    """The weighted mean, with `gain` making up for the fine grain that averaging takes away."""
    total = np.sum(weights, 0)[..., None]
    weighted = sum(layer * weight[..., None] for layer, weight in zip(layers, weights, strict=True))
    mean = ((weighted + 0.05 * otherwise) / (total + 0.05)).astype(np.float32)
    return mean + (gain - 1) * (mean - blur(mean, 2.5).reshape(mean.shape))


def read_donors(london: Path) -> list[Donor]:
    with model.PATH.with_name("sitters.csv").open() as file:
        labels = {row.pop("subject"): row for row in csv.DictReader(file)}
    with Path(__file__).with_name("hairstyles.csv").open() as file:
        styles = list(csv.DictReader(file))
    points = landmarks.read(london, list(labels))
    donors = []
    for subject, own in zip(labels, points, strict=True):
        photo = np.asarray(Image.open(london / "neutral_front" / f"{subject}.jpg"), np.float32)
        details = {name: float(value) for name, value in labels[subject].items()}
        hairstyles = {row["hairstyle"] for row in styles if row["subject"] == subject}
        donor = Donor(subject, details, hairstyles, *_layers(photo, own))
        donors += [donor, _mirrored(donor)]
    return donors


def _mirrored(donor: Donor) -> Donor:
    hairline, rim = np.split(mirrored(donor.outline), [len(landmarks.HAIRLINE)])
    skin, is_skin, is_hair, hair = (
        np.ascontiguousarray(layer[:, ::-1])
        for layer in (donor.skin, donor.is_skin, donor.is_hair, donor.hair)
    )
    outline = np.vstack([hairline[::-1], rim[::-1]])
    return replace(donor, skin=skin, is_skin=is_skin, is_hair=is_hair, hair=hair, outline=outline)


def _layers(photo: Floats, own: Floats) -> list[Floats]:
    mean = model.load()["shape_mean"]
    picture = warp(photo, *thin_plate_map(mean[FACE], own[FACE]), cv2.BORDER_REPLICATE)
    hairline = RBFInterpolator(own[FACE], mean[FACE], smoothing=30)(own[landmarks.HAIRLINE])
    logs = np.log(picture + model.BLACK_LEVEL)
    cheeks = filled(*(rounded(mean[side]) for side in landmarks.CHEEKS))
    cheek = np.einsum("yxc,yx->c", logs, cheeks / cheeks.sum())

    backdrop = np.median(picture[60:160, :20], axis=(0, 1))
    difference = backdrop - picture
    contrast = np.maximum(difference.mean(-1), 2.2 * (difference[..., 2] - difference[..., 0]))
    # The backdrop has shadows of its own, so only what adjoins the plainly dark counts.
    is_person = ramp(contrast, 22, 105) * ramp(blur(ramp(contrast, 70, 100), 5), 0.04, 0.25)
    ear = rounded(mean[landmarks.LEFT_EAR])
    neck = ((np.abs(X) < 86) & (Y > 330)).astype(np.float32)
    bare = np.maximum.reduce(
        [filled(np.vstack([mean[landmarks.JAW], hairline[::-1]])), filled(ear, mirrored(ear)), neck]
    )
    outside = blur(1 - bare, 6)
    is_dark = ramp(logs.mean(-1) - cheek.mean(), -0.3, -0.85)
    is_hair = is_person * np.maximum(
        ramp(blur(outside, 5), 0.5, 0.95), is_dark * ramp(outside, 0.0, 0.3) * ramp(Y, 250, 215)
    )
    is_skin = ramp(contrast, 25, 60) * ramp(outside, 0.65, 0.25) * (1 - is_hair)
    is_skin = np.maximum(is_skin, ramp(outside, 0.1, 0.01) * (Y < 430))
    # A fringe hangs below the published hairline.
    is_skin *= 1 - ramp(blur(is_dark, 2), 0.15, 0.5) * ramp(Y + 20 * ramp(np.abs(X), 100, 70), 200, 188)

    # Backdrop that shows between the outer hairs must not be taken for their brightness.
    core = is_hair * ramp(blur(is_person, 2), 0.85, 1) + 1e-4
    brightness = logs.mean(-1)
    brightness = brightness - np.average(brightness, weights=core * (Y < 220))
    hair = core * brightness + (1 - core) * blur(core * brightness, 6) / blur(core, 6)

    radii = np.arange(60, 215)
    x, y = (
        _HEAD_CENTRE[axis] + np.outer(way, radii) for axis, way in enumerate([np.sin(_RAYS), -np.cos(_RAYS)])
    )
    reach = radii[0] + warp(np.maximum(blur(is_person, 3), bare), x, y).round().sum(1)
    rim = _HEAD_CENTRE + reach[:, None] * np.column_stack([np.sin(_RAYS), -np.cos(_RAYS)])
    return [cheek, logs - cheek, is_skin, is_hair, hair, np.vstack([hairline, rim])]
