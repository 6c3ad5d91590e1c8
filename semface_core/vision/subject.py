"""Decide whose photo this is."""

import numpy as np

from semface_core.errors import RefusedInputError
from semface_core.types import Image
from semface_core.vision.detector import Detection, Detector
from semface_core.vision.geometry import Mesh
from semface_core.vision.landmarker import MIN_PRESENCE, Landmarker

MIN_PUPIL_DISTANCE = 12
RIVAL_SHARE = 0.5
"""A second face this prominent beside the first leaves the subject in doubt."""


def find_subject(image: Image, detector: Detector, landmarker: Landmarker) -> Mesh:
    """The one face that the photo is of. Small bystanders and those at its edge are passed over."""
    height, width = image.shape[:2]
    for smallest in (None, max(height, width) / 64):
        faces: list[tuple[float, Mesh]] = []
        ranked = [(_prominence(face, width, height), face) for face in detector.detect(image, smallest)]
        for prominence, detection in sorted(ranked, key=lambda pair: -pair[0]):
            if faces and prominence < RIVAL_SHARE * faces[0][0]:
                break
            if (mesh := landmarker.locate(image, detection)).presence >= MIN_PRESENCE:
                faces.append((prominence, mesh))
        if faces:
            break
    else:
        raise RefusedInputError("No face was found in the photo.")
    if len(faces) > 1:
        count = "two" if len(faces) == 2 else len(faces)
        raise RefusedInputError(f"The photo shows {count} faces. Crop it to one person.")
    mesh = faces[0][1]
    if mesh.pupil_distance < MIN_PUPIL_DISTANCE:
        raise RefusedInputError(
            f"The face is too small: {mesh.pupil_distance:.0f} pixels between the eyes, "
            f"where {MIN_PUPIL_DISTANCE} are needed."
        )
    return mesh


def _prominence(face: Detection, width: int, height: int) -> float:
    """The face's size, discounted where it is off centre and so near the edge that the head is cut."""
    half = np.array([width, height]) / 2
    offset = np.abs(face.centre - half)
    crowded = ((offset + face.size - half) / (0.3 * face.size)).clip(0, 1)
    off_centre = (offset / (0.5 * face.size) - 0.3).clip(0, 1)
    return face.size * (1 - 0.75 * float((crowded * off_centre).max()))
