"""Decide whose photo this is."""

import numpy as np

from semface_core.errors import RefusedInputError
from semface_core.types import Floats, Image
from semface_core.vision.detector import Detection, Detector, merge, windows
from semface_core.vision.geometry import Mesh
from semface_core.vision.landmarker import MIN_PRESENCE, Landmarker

MIN_PUPIL_DISTANCE = 12
RIVAL_SHARE = 0.62
"""A second face this large beside the first leaves the subject in doubt."""
EDGE_SHARE = 0.3
"""What is left of the size of a head that the photo's edge cuts, beside a face at the centre."""

# The detector is lenient, because the landmarker then checks each face.
_detector, landmarker = Detector(min_score=0.25), Landmarker()


def find_subject(image: Image) -> Mesh:
    """The one face that the photo is of. Small bystanders and those at its edge are passed over."""
    height, width = image.shape[:2]
    side = max(height, width)
    # The detector overlooks a face that fills the frame, so it also looks from further back.
    whole = [((width - zoom * side) / 2, (height - zoom * side) / 2, zoom * side) for zoom in (1, 1.8)]
    for areas in (whole, windows(width, height, side / 64)):
        found = merge([face for area in areas for face in _detector.scan(image, area)])
        if faces := _contenders(image, found):
            break
    else:
        raise RefusedInputError("No face was found in the photo.")
    if len(faces) > 1:
        count = "two" if len(faces) == 2 else len(faces)
        raise RefusedInputError(f"The photo shows {count} faces. Crop it to one person.")
    if (distance := faces[0].pupil_distance) < MIN_PUPIL_DISTANCE:
        raise RefusedInputError(
            f"The face is too small: {int(distance)} pixels between the eyes, "
            f"where {MIN_PUPIL_DISTANCE} are needed."
        )
    return faces[0]


def _contenders(image: Image, found: list[Detection]) -> list[Mesh]:
    """The faces that are prominent enough to be the subject."""
    faces: list[Mesh] = []
    for detection in sorted(found, key=lambda face: -face.size):
        if faces and detection.size < EDGE_SHARE * RIVAL_SHARE * _size(faces[0]):
            break
        mesh = landmarker.locate(image, detection)
        is_new = all(np.linalg.norm(_centre(mesh) - _centre(other)) > 0.3 * _size(mesh) for other in faces)
        if is_new and mesh.presence >= (MIN_PRESENCE if detection.score >= 0.5 else 0.95):
            faces.append(mesh)
    if len(faces) < 2:
        return faces
    half = np.array(image.shape[1::-1]) / 2
    offsets = np.abs([_centre(face) - half for face in faces])
    sizes = np.array([_size(face) for face in faces])
    central = offsets.max(axis=1) < 0.3 * sizes
    if central.any():
        cut = (offsets + 0.8 * sizes[:, None] > half).any(axis=1)
        sizes *= np.where(cut & ~central, EDGE_SHARE, 1)
    return [face for face, size in zip(faces, sizes, strict=True) if size >= RIVAL_SHARE * sizes.max()]


def _centre(mesh: Mesh) -> Floats:
    return (mesh.box[:2] + mesh.box[2:]) / 2


def _size(mesh: Mesh) -> float:
    return float((mesh.box[2:] - mesh.box[:2]).max())
