"""The London Set's reference sitters. Nothing here reads a benchmark target."""

import csv
from pathlib import Path

import numpy as np

from semface_core.types import Floats
from semface_core.vision.features import brightness
from semface_core.vision.images import decode_image
from semface_core.vision.measurements import lengths
from semface_core.vision.outline import BROW, PATCHES

VIEWS = NEUTRAL, SMILING, TURNED, SMILING_TURNED = (
    "neutral_front",
    "smiling_front",
    "neutral_left_3quarter",
    "smiling_left_3quarter",
)
PROFILE = "neutral_left_profile"
SITTERS = Path(__file__).parents[1] / "synthetic" / "sitters.csv"
POINTS = 189
OUTLINE = np.array([pair for patch in PATCHES.values() for pair in patch.points.values()]).T
"""Two sides x the published landmarks that make up an outline."""


def rows_of(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def sitters() -> list[str]:
    return sorted(row["subject"] for row in rows_of(SITTERS))


def photos(data: Path, view: str) -> list[Path]:
    return [data / "london" / view / f"{sitter}.jpg" for sitter in sitters()]


def landmarks(data: Path) -> Floats:
    """Sitters x points x 2, on the neutral front photos."""
    found = {(row["subject"], int(row["point"])): row for row in rows_of(data / "london/landmarks.csv")}
    return np.array(
        [
            [[float(found[sitter, point][axis]) for axis in "xy"] for point in range(POINTS)]
            for sitter in sitters()
        ]
    )


def published_lengths(data: Path) -> Floats:
    """Sitters x `MEASURED`, from the published landmarks, in deviations between the sitters."""
    rows = []
    for path, outline in zip(photos(data, NEUTRAL), landmarks(data)[:, OUTLINE], strict=True):
        image, points = decode_image(path.read_bytes()), outline @ [1, 1j]
        darkness = -np.mean([brightness(image, side[BROW]) for side in outline])
        rows.append([*lengths(points - points.mean()).mean(axis=0), darkness])
    return (np.array(rows) - np.mean(rows, axis=0)) / np.std(rows, axis=0)
