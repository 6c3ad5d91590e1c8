"""Decide whose photo this is."""

from collections.abc import Iterable

import numpy as np

from semface_core.errors import RefusedInputError
from semface_core.types import Floats, Image
from semface_core.vision import geometry, packs
from semface_core.vision.detector import Detector, Window, merge, windows
from semface_core.vision.embedder import embedder_for
from semface_core.vision.geometry import Mesh
from semface_core.vision.landmarker import MIN_PRESENCE, Landmarker
from semface_core.vision.warping import warp

MIN_PUPIL_DISTANCE = 12
RIVAL_SHARE = 0.62
"""A second face this large beside the first leaves the subject in doubt."""
EDGE_SHARE = 0.3
"""What is left of the size of a head that the photo's edge cuts, beside a face at the centre."""
SURE = 1 - 6e-6
"""The landmarker puts an upright mesh on an upside-down face too, but is less sure of it than this."""
FRONT_YAW, SIDE_YAW, PROFILE_YAW = 20, 25, 45
"""Degrees. Past the last, the identity network cannot tell one person from another."""

# The detector is lenient, because the landmarker then checks each face.
_detector, landmarker = Detector(min_score=0.25), Landmarker()


def find_subject(image: Image) -> Mesh:
    """The one face that the photo is of, which on a booking card is the front view.

    Small bystanders and those at the edge are passed over.
    """
    height, width = image.shape[:2]
    faces = _in_whole(image)
    if not any(map(_is_upright, faces)):
        faces = _in_turned(image) or faces
    faces = faces or _in_windows(image, windows(width, height, max(height, width) / 64))
    if not faces:
        raise RefusedInputError("No face was found in the photo.")
    faces.sort(key=lambda face: abs(face.pose[0]))
    if len(faces) > 3 or not all(_is_side_view(image, faces[0], other) for other in faces[1:]):
        count = "two" if len(faces) == 2 else len(faces)
        raise RefusedInputError(f"The photo shows {count} faces. Crop it to one person.")
    if (distance := faces[0].pupil_distance) < MIN_PUPIL_DISTANCE:
        raise RefusedInputError(
            f"The face is too small: {int(distance)} pixels between the eyes, "
            f"where {MIN_PUPIL_DISTANCE} are needed."
        )
    return faces[0]


def _is_side_view(image: Image, front: Mesh, side: Mesh) -> bool:
    """On a card, the views are level and to one scale."""
    front_height, side_height = (face.box[3] - face.box[1] for face in (front, side))
    is_laid_out = (
        abs(front.pose[0]) < FRONT_YAW
        and abs(side.pose[0]) > SIDE_YAW
        and 0.68 < side_height / front_height < 1.25
        and abs(_centre(side)[1] - _centre(front)[1]) < 0.3 * front_height
    )
    if not is_laid_out or abs(side.pose[0]) > PROFILE_YAW:
        return is_laid_out
    embedder = embedder_for("base")
    vectors = embedder.embed(
        [embedder.align(image, landmarker.locate(image, face)) for face in (front, side)]
    )
    return bool(packs.similarity(*vectors) >= packs.thresholds("base").same_person)


def _is_upright(mesh: Mesh) -> bool:
    return mesh.presence > SURE and abs(mesh.pose[2]) < 45


def _in_whole(image: Image) -> list[Mesh]:
    """The detector overlooks a face that fills the frame, so it also looks from further back."""
    height, width = image.shape[:2]
    sides = [zoom * max(height, width) for zoom in (1, 1.8)]
    return _in_windows(image, [((width - side) / 2, (height - side) / 2, side) for side in sides])


def _in_turned(image: Image) -> list[Mesh]:
    """For scans that lie on their side or head with no tag to say so."""
    height, width = image.shape[:2]
    scale = min(1, 1000 / max(height, width))
    for turns in (1, 2, 3):
        columns, rows = (round(scale * side) for side in ((height, width) if turns % 2 else (width, height)))
        middle = np.array([width - 1, height - 1]) / 2
        matrix = geometry.frame(middle, turns * np.pi / 2, scale, ((columns - 1) / 2, (rows - 1) / 2))
        faces = _in_whole(warp(image, matrix, max(columns, 1), max(rows, 1)))
        if any(map(_is_upright, faces)):
            return [face.moved(geometry.invert(matrix)) for face in faces]
    return []


def _in_windows(image: Image, areas: Iterable[Window]) -> list[Mesh]:
    """The faces there that are prominent enough to be the subject."""
    found = merge([face for area in areas for face in _detector.scan(image, area)])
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
