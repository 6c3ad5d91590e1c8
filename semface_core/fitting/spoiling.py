"""Poor copies of good photos, from which a fit learns how far to distrust poor ones."""

import io
from enum import StrEnum

import cv2
import numpy as np
import PIL.Image

from semface_core.types import Image
from semface_core.vision import geometry
from semface_core.vision.images import decode_image
from semface_core.vision.subject import find_subject


class Flaw(StrEnum):
    REDUCED = "reduced"
    TINY = "tiny"
    BLURRED = "blurred"
    COVERED = "covered"
    GREY = "grey"


PUPIL_DISTANCES = {Flaw.REDUCED: (36, 48), Flaw.TINY: (13, 30), Flaw.BLURRED: (10, 24)}
"""The range of pixels between the pupils that a copy is reduced to."""
LARGEST = 64
"""The same for the other copies, unless the photo is smaller already."""
COVER_SIZES = ((0.4, 0.22), (1.1, 0.5))
"""The least and greatest half-width and half-height of a cover, in pupil distances."""
COVERED_POINTS = (geometry.FOREHEAD, 159, 386, geometry.NOSE_TIP, 13, 199)
"""The mesh's points on the forehead, each eye, the nose, the mouth and the chin."""
JPEG_QUALITIES = (60, 92)


def spoil(file: bytes, flaw: Flaw, rng: np.random.Generator) -> bytes:
    original = decode_image(file)
    mesh = find_subject(original)
    usual = min(LARGEST, mesh.pupil_distance)
    distance = rng.uniform(*PUPIL_DISTANCES[flaw]) if flaw in PUPIL_DISTANCES else usual
    image = _scaled(original, distance / mesh.pupil_distance, cv2.INTER_AREA)
    if flaw == Flaw.BLURRED:
        image = _scaled(image, usual / distance, cv2.INTER_CUBIC)
    elif flaw == Flaw.COVERED:
        centre = mesh.points[rng.choice(COVERED_POINTS), :2] * distance / mesh.pupil_distance
        size, colour = distance * rng.uniform(*COVER_SIZES), rng.uniform(0, 200) + rng.uniform(0, 50, 3)
        ellipse = centre.astype(int).tolist(), size.astype(int).tolist()
        cv2.ellipse(image, *ellipse, 0, 0, 360, colour.tolist(), cv2.FILLED)
    saved = io.BytesIO()
    copy = PIL.Image.fromarray(image).convert("L" if flaw == Flaw.GREY else "RGB")
    copy.save(saved, "JPEG", quality=int(rng.integers(*JPEG_QUALITIES)))
    return saved.getvalue()


def _scaled(image: Image, factor: float, interpolation: int) -> Image:
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=interpolation)
