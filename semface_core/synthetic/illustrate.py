"""Draw less and more of each attribute: `python -m semface_core.synthetic.illustrate static/attributes`."""

import argparse
from pathlib import Path

import numpy as np
import PIL.Image

from semface_core.attributes import COLUMN, KEYS
from semface_core.synthetic import render
from semface_core.types import Image

SIZE = (240, 300)
_BASE = {"hair_colour": 0.3, "hair_length": -0.8, "age": -0.5, "forehead_hair": -0.2, "eyebrow_colour": 0.4}
# What must change with an attribute for the picture to read as it.
_COMPANIONS = {
    "chin_height": {"face_height": 0.8},
    "lip_thickness": {"face_height": 0.4},
    "nose_length": {"face_height": 0.5},
    "inter_pupil_distance": {"inter_eyebrow_distance": 0.4},
    "build": {"face_width": 0.9},
    "masculinity": {"hair_length": -0.65, "eyebrow_thickness": 0.3, "eye_to_eyebrow_distance": -0.4},
    "skin_tone": {"eyebrow_colour": 0.3},
    "face_height": {"chin_height": 0.4, "nose_length": 0.3},
}
_RANGES = {
    "eyebrow_colour": (-1.8, 2.8),
    "spectacles": (0, 2.4),
    "facial_hair": (0, 2.6),
    "skin_tone": (-1.2, 1.9),
    "masculinity": (-1.5, 1.5),
    "age": (-1.5, 2.6),
    "forehead_hair": (-1.8, 2.5),
    "hair_colour": (-2.2, 2),
    "hair_length": (-1.6, 2),
}


def illustration(key: str, more: bool) -> Image:
    """One plain face in which only this attribute departs from the average."""
    value = _RANGES.get(key, (-3, 3))[more]
    ratings = np.zeros(len(KEYS))
    ratings[[COLUMN[name] for name in _BASE]] = list(_BASE.values())
    ratings[COLUMN["masculinity"]] = key == "facial_hair"
    for companion, share in _COMPANIONS.get(key, {}).items():
        ratings[COLUMN[companion]] += share * value
    ratings[COLUMN[key]] = value
    return render(ratings)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for key in KEYS:
        for end in ("less", "more"):
            picture = PIL.Image.fromarray(illustration(key, end == "more"))
            picture.resize(SIZE, PIL.Image.Resampling.LANCZOS).save(
                folder / f"{key}-{end}.jpg", quality=85, optimize=True
            )
