"""The faces in a second of footage."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from semface_core.saan import cues
from semface_core.types import Floats, Image
from semface_core.video.sightings import MIN_PUPIL_DISTANCE, Picture, Sighting
from semface_core.vision import geometry
from semface_core.vision.detector import Detection, Detector, merge, windows
from semface_core.vision.embedder import Embedder
from semface_core.vision.geometry import Mesh
from semface_core.vision.landmarker import MIN_PRESENCE, Landmarker
from semface_core.vision.warping import warp

_PUPILS_PER_BOX = 0.4
_SMALLEST_MESHED = 0.85 * MIN_PUPIL_DISTANCE / _PUPILS_PER_BOX
"""Landmarks and embeddings of smaller faces are noise, so these are followed by place alone."""
_SURE_WITHOUT_MESH = 0.7
_SURE_IF_LARGE = 0.88
_LOOK_AROUND = 7
"""The side of the window in which a face is sought again, in face widths."""

_detector, _landmarker = Detector(), Landmarker()


@dataclass(frozen=True)
class Sample:
    time: float
    until: float
    image: Image


@dataclass(frozen=True)
class _Face:
    detection: Detection
    mesh: Mesh | None


class Finder:
    """Looks at every sample whole, which finds the large faces.

    Small faces need many tiles, so only the last sample of each stretch is swept for them. A face that is
    known in one sample is then sought in a single window of the next, and of the one before.
    """

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._recent: list[_Face] = []

    def find(self, stretch: Sequence[Sample]) -> list[list[Sighting]]:
        found: list[list[_Face]] = []
        for sample in stretch:
            height, width = sample.image.shape[:2]
            smallest = np.clip(max(width, height) / 80, 17, 32) if sample is stretch[-1] else None
            scans = (_detector.scan(sample.image, window) for window in windows(width, height, smallest))
            faces = _verify(sample.image, merge([each for scan in scans for each in scan]), self._recent)
            faces += _seek(sample.image, self._recent, faces)
            found.append(faces)
            # One miss, as when a hand passes, does not end the search for a face.
            self._recent = faces + _apart(found[-2] if len(found) > 1 else [], faces)
        for later in range(len(stretch) - 1, 0, -1):
            found[later - 1] += _seek(stretch[later - 1].image, found[later], found[later - 1])
        return self._describe(stretch, found)

    def _describe(self, stretch: Sequence[Sample], found: list[list[_Face]]) -> list[list[Sighting]]:
        crops = [
            self._embedder.align(sample.image, face.mesh)
            for sample, faces in zip(stretch, found, strict=True)
            for face in faces
            if face.mesh
        ]
        embeddings: list[Floats] = list(self._embedder.embed(crops)) if crops else []
        measured = zip(embeddings, map(cues.measure, crops), map(cues.pattern, crops), strict=True)

        def sighting(sample: Sample, face: _Face) -> Sighting:
            where = sample.time, sample.until, face.detection.box
            cut = partial(_picture, sample.image, face)
            if face.mesh is None:
                return Sighting(*where, face.detection.size * _PUPILS_PER_BOX, cut_picture=cut)
            turn = max(map(abs, face.mesh.pose[:2]))
            return Sighting(*where, face.mesh.pupil_distance, turn, *next(measured), cut)

        return [[sighting(each, face) for face in faces] for each, faces in zip(stretch, found, strict=True)]


def _same_place(first: Detection, second: Detection, reach: float = 0.5) -> bool:
    return bool(np.hypot(*(first.centre - second.centre)) < reach * max(first.size, second.size))


def _apart(faces: Sequence[_Face], others: Sequence[_Face]) -> list[_Face]:
    return [face for face in faces if not any(_same_place(face.detection, o.detection) for o in others)]


def _look_around(image: Image, detection: Detection) -> list[Detection]:
    side = _LOOK_AROUND * detection.size
    left, top = detection.centre - side / 2
    return [each for each in _detector.scan(image, (left, top, side)) if each.size < 2 * detection.size]


def _seek(image: Image, expected: Sequence[_Face], known: Sequence[_Face]) -> list[_Face]:
    """The faces near those expected that are not known yet."""
    faces: list[_Face] = []
    for face in expected:
        if _apart([face], [*known, *faces]):
            seen = [_Face(each, None) for each in _look_around(image, face.detection)]
            faces += _verify(image, [each.detection for each in _apart(seen, [*known, *faces])], expected)
    return faces


def _verify(image: Image, detections: Sequence[Detection], expected: Sequence[_Face]) -> list[_Face]:
    """Prints and clutter fool the detector, but seldom the landmarker too, or a second, closer look."""
    faces = []
    for detection in detections:
        mesh = _landmarker.locate(image, detection) if detection.size >= _SMALLEST_MESHED else None
        if mesh and mesh.presence >= MIN_PRESENCE and _fits(mesh, detection):
            faces.append(_Face(detection, mesh))
        elif any(_same_place(detection, face.detection, reach=1) for face in expected):
            faces.append(_Face(detection, None))
        else:
            small = detection.size * _PUPILS_PER_BOX < MIN_PUPIL_DISTANCE
            needed = _SURE_WITHOUT_MESH if small else _SURE_IF_LARGE
            closer = [each for each in _look_around(image, detection) if _same_place(each, detection)]
            faces += [_Face(each, None) for each in closer[:1] if each.score >= needed]
    return faces


def _fits(mesh: Mesh, detection: Detection) -> bool:
    """The landmarker can slide off a doubtful detection onto a neighbour's face."""
    return bool(np.hypot(*((mesh.box[:2] + mesh.box[2:]) / 2 - detection.centre)) < 0.5 * detection.size)


def _picture(image: Image, face: _Face) -> Picture:
    if face.mesh:
        matrix: Floats = geometry.portrait_transform(face.mesh)
    else:
        scale = geometry.PUPIL_DISTANCE / (_PUPILS_PER_BOX * face.detection.size)
        matrix = geometry.frame(face.detection.keypoints[:2].mean(axis=0), 0, scale, geometry.EYE_CENTRE)
    shrink = float(np.clip(1 / geometry.scale_of(matrix), 0.2, 1))
    matrix = matrix * shrink
    size = round(geometry.PORTRAIT_WIDTH * shrink), round(geometry.PORTRAIT_HEIGHT * shrink)
    portrait = cv2.cvtColor(warp(image, matrix, *size, sharp=True), cv2.COLOR_RGB2BGR)
    jpeg = cv2.imencode(".jpg", portrait, [cv2.IMWRITE_JPEG_QUALITY, 93])[1].tobytes()
    return Picture(jpeg, face.mesh.moved(matrix).points if face.mesh else None)
