"""What photos say of each attribute before any label. See docs/models/prior.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from semface_core import arrays, attributes
from semface_core.features import per_photo, photo_counts
from semface_core.types import Arrays, Floats, Signatures, SubjectFeatures
from semface_core.vision.geometry import APPEARANCE_PARTS
from semface_core.vision.measurements import MEASURED
from semface_core.vision.outline import PATCHES

FILE = Path(__file__).with_name("prior.safetensors")

FEATURES = ("measures", "shape", "doubts", "colours", "conditions", "structure", "appearance")
PRESENT = ("spectacles", "facial_hair", "forehead_hair")
"""Attributes that most faces lack altogether."""
SEEN = PRESENT + attributes.GENERAL_KEYS
"""Attributes that are judged from appearance. The others are measured."""
BLOCKS = (*APPEARANCE_PARTS, "structure", "shape", "skin_colour", "hair_colour")

SHARED_ERROR = 0.6
"""The share of the best photo's error variance that further photos of the person would repeat."""
UNKNOWN_VARIANCE = 1.1

MEASURED_COLUMNS = [attributes.COLUMN[key] for key in MEASURED]
SEEN_COLUMNS = [attributes.COLUMN[key] for key in SEEN]
_PATCH_OF = [list(PATCHES).index(patch) for patch in MEASURED.values()]


@dataclass(frozen=True)
class Estimate:
    signatures: Signatures
    blocks: dict[str, Floats]
    """Each of `BLOCKS`, centred and of about unit total variance, for labels to build on."""


@cache
def shipped() -> Arrays:
    return {name: values.astype(np.float32) for name, values in arrays.load(FILE.read_bytes()).items()}


def estimate(subjects: Sequence[SubjectFeatures], fitted: Arrays | None = None) -> Estimate:
    """For one or more people, each with one or more photos."""
    fitted = fitted or shipped()
    photos = stack(subjects)
    blocks = project(photos, fitted)
    mean, variance = rate_photos(photos, blocks, fitted)
    if len(mean) == len(subjects):
        return Estimate(Signatures(mean, np.sqrt(variance)), blocks)
    counts = photo_counts(subjects)
    starts = np.cumsum([0, *counts[:-1]])

    def average(values: Floats, weights: Floats) -> Floats:
        return np.add.reduceat(values * weights, starts) / np.add.reduceat(weights, starts)

    shared = SHARED_ERROR * np.minimum.reduceat(variance, starts)
    precision = 1 / (variance - np.repeat(shared, counts, axis=0))
    pooled = Signatures(average(mean, precision), np.sqrt(shared + 1 / np.add.reduceat(precision, starts)))
    worth = 1 / variance.mean(axis=1, keepdims=True) ** 2
    return Estimate(pooled, {name: average(block, worth) for name, block in blocks.items()})


def stack(subjects: Sequence[SubjectFeatures]) -> dict[str, Floats]:
    return {name: per_photo(subjects, name).astype(np.float32) for name in FEATURES}


def raw_blocks(photos: Arrays) -> dict[str, Floats]:
    colours = photos["colours"].reshape(-1, 3, 9)
    return dict(zip(APPEARANCE_PARTS, photos["appearance"].swapaxes(0, 1), strict=True)) | {
        "structure": photos["structure"],
        "shape": photos["shape"],
        "skin_colour": colours[:, 0],
        "hair_colour": colours[:, 1],
    }


def project(photos: Arrays, fitted: Arrays) -> dict[str, Floats]:
    raw = raw_blocks(photos)
    return {name: (raw[name] - fitted[f"{name}.centre"]) @ fitted[f"{name}.axes"] for name in BLOCKS}


def rate_photos(photos: Arrays, blocks: Arrays, fitted: Arrays) -> tuple[Floats, Floats]:
    """The mean and variance of every attribute, from each photo alone."""
    conditions, shares = circumstances(photos, blocks, fitted)
    cues = cues_of(photos, blocks, conditions, fitted)
    mean, variance = np.empty((2, len(cues), len(attributes.ALL)), np.float32)
    weights = np.tensordot(shares, fitted["experts"], 1)
    mean[:, MEASURED_COLUMNS] = np.einsum("nak,nak->na", cues, weights)
    variance[:, MEASURED_COLUMNS] = shares @ fitted["expert_variances"]
    mean[:, SEEN_COLUMNS], variance[:, SEEN_COLUMNS] = _seen(blocks, fitted)
    return discount(mean, variance, hindrances(photos, shares, fitted) @ fitted["hindrance"])


def circumstances(photos: Arrays, blocks: Arrays, fitted: Arrays) -> tuple[Floats, Floats]:
    """What distorts each photo's measures (nothing in a large neutral one), and each expert's share in it.

    The experts are for neutral, smiling, turned and small photos. Each has its own weights and errors.
    """
    pupil_distance, turn, nod, opening = photos["conditions"].T
    grin = affine(np.hstack([blocks["shape"], blocks["mouth"]]), fitted["smile"])
    smile, turned = _ramp(grin, 0.3, 0.75), _ramp(turn, 10, 35)
    small = _ramp(-pupil_distance, -60, -45)
    conditions = [
        (grin - 0.3).clip(0, 1),
        (opening / 15 - 0.1).clip(0, 2),
        turn.clip(0, 50) / 40,
        (turn.clip(0, 50) / 40) ** 2,
        nod.clip(-25, 25) / 15,
        60 / pupil_distance.clip(20, 60) - 1,
    ]
    large = np.array([(1 - turned) * (1 - smile), (1 - turned) * smile, turned]) * (1 - small)
    return np.column_stack(conditions), np.column_stack([*large, small])


def corrected_measures(photos: Arrays, conditions: Floats, fitted: Arrays) -> Floats:
    """In between-person deviations, less the usual effect of the conditions."""
    standard = (photos["measures"] - fitted["measure_centres"]) / fitted["measure_scales"]
    return (standard - np.tensordot(conditions, fitted["distortion"], 1)).clip(-5, 5)


def cues_of(photos: Arrays, blocks: Arrays, conditions: Floats, fitted: Arrays) -> Floats:
    """Photos x measured attributes x what an expert weighs.

    These are the three measures; what the person's other photos would measure, as predicted from dlib's
    structure and from all the measures; the smile; the mouth's opening; and a constant.
    """
    measures = corrected_measures(photos, conditions, fitted)
    from_structure = affine(np.hstack([blocks["structure"], conditions]), fitted["from_structure"])
    from_measures = affine(
        np.hstack([measures.reshape(len(measures), -1), conditions]), fitted["from_measures"]
    )
    cues = [*measures.swapaxes(0, 1), from_structure, from_measures, conditions[:, :1], conditions[:, 1:2], 1]
    return np.stack(np.broadcast_arrays(*cues), axis=2, dtype=np.float32)


def hindrances(photos: Arrays, shares: Floats, fitted: Arrays) -> Floats:
    """Photos x attributes x signs that a photo is worse than its experts are used to."""
    excess = np.log(photos["doubts"].mean(axis=1)) - shares @ fitted["usual_doubts"]
    pupil_distance, turn = photos["conditions"].T[:2]
    signs = np.zeros((len(excess), len(attributes.ALL), 4), np.float32)
    signs[:, MEASURED_COLUMNS, 0] = (excess[:, _PATCH_OF] - 0.25).clip(0)
    # Spectacles and hair hide the outline, and are no hindrance to seeing them.
    signs[:, MEASURED_COLUMNS, 1] = (np.median(excess, axis=1, keepdims=True) - 0.2).clip(0)
    signs[..., 2] = (35 / pupil_distance[:, None] - 1).clip(0)
    signs[..., 3] = (turn[:, None] / 45 - 1).clip(0)
    return signs


def discount(mean: Floats, variance: Floats, hindrance: Floats) -> tuple[Floats, Floats]:
    """Draw a hindered estimate towards the population's, so that it is neither favoured nor buried."""
    trust = 1 / (1 + hindrance)
    return trust * mean, trust * variance + (1 - trust) * np.maximum(variance, UNKNOWN_VARIANCE)


def _seen(blocks: Arrays, fitted: Arrays) -> tuple[Floats, Floats]:
    mean = affine(np.hstack([blocks[name] for name in BLOCKS]), fitted["seen"])
    variance = np.tile(fitted["seen_variances"], (len(mean), 1))
    # For these the score is a log-odds. A little of it is kept, so that clear cases are ordered too.
    log_odds = mean[:, : len(PRESENT)].copy()
    chance, usual = 0.5 + 0.5 * np.tanh(log_odds / 2), fitted["prevalence"]
    spread = np.sqrt(usual * (1 - usual))
    mean[:, : len(PRESENT)] = (chance - usual) / spread + 0.04 * (log_odds - fitted["usual_log_odds"])
    variance[:, : len(PRESENT)] += chance * (1 - chance) / spread**2 / 2
    return mean, variance


def affine(inputs: Floats, weights: Floats) -> Floats:
    """The last row of `weights` is the constant."""
    return inputs @ weights[:-1] + weights[-1]


def _ramp(values: Floats, start: float, end: float) -> Floats:
    return ((values - start) / (end - start)).clip(0, 1)
