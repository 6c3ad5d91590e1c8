"""The faces in a second of footage."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np

from semface_core.saan import cues
from semface_core.types import Floats, Image
from semface_core.video.changes import Watch
from semface_core.video.frames import Frame
from semface_core.video.sightings import MIN_PUPIL_DISTANCE, Picture, Sighting
from semface_core.vision import geometry
from semface_core.vision.detector import Detection, Detector, Window, merge, windows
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
_STEP_BACK = 1.8
"""The detector overlooks a face that fills the picture, unless it also looks from this much further."""

_detector, _landmarker = Detector(), Landmarker()


@dataclass(frozen=True)
class Sample:
    frame: Frame
    until: float

    @property
    def time(self) -> float:
        return self.frame.time

    @cached_property
    def image(self) -> Image:
        return self.frame.image()


@dataclass(frozen=True)
class _Face:
    detection: Detection
    mesh: Mesh | None


class Finder:
    """Looks at every sample whole, which finds the large faces.

    Small faces need many tiles, so only the last sample of each stretch is swept for them. A face that is
    known in one sample is then sought in a single window of the next, and of the one before.
    While no face is in view, only windows in which something has changed are searched.
    """

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._recent: list[_Face] = []
        self._watch = Watch()

    def find(self, stretch: Sequence[Sample]) -> list[list[Sighting]]:
        found: list[list[_Face]] = []
        for sample in stretch:
            areas = _windows(sample.frame, sweep=sample is stretch[-1])
            if not self._recent:
                areas = [each for each in areas if self._watch.is_due(sample.frame.glance, each)]
            faces = _search(sample, areas, self._recent)
            faces += _seek(sample, self._recent, faces)
            found.append(faces)
            # One miss, as when a hand passes, does not end the search for a face.
            self._recent = faces + _apart(found[-2] if len(found) > 1 else [], faces)
        for later in range(len(stretch) - 1, 0, -1):
            found[later - 1] += _seek(stretch[later - 1], found[later], found[later - 1])
        if any(found):
            # A face that has been lost for a moment may not have moved.
            self._watch = Watch()
        return self._describe(stretch, found)

    def find_in_still(self, still: Sample) -> list[Sighting]:
        """The most prominent face first."""
        width, height = still.frame.size
        side = _STEP_BACK * max(width, height)
        areas = [*_windows(still.frame, sweep=True), ((width - side) / 2, (height - side) / 2, side)]

        def prominence(face: _Face) -> float:
            offset = np.hypot(*(face.detection.centre / [width, height] - 0.5))
            return float(face.detection.size / (0.25 + offset))

        return self._describe([still], [sorted(_search(still, areas, []), key=prominence, reverse=True)])[0]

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


def _windows(frame: Frame, *, sweep: bool) -> list[Window]:
    return list(windows(*frame.size, min(max(max(frame.size) / 80, 17), 32) if sweep else None))


def _search(sample: Sample, areas: Sequence[Window], expected: Sequence[_Face]) -> list[_Face]:
    detections = merge([each for area in areas for each in _detector.scan(sample.image, area)])
    return _verify(sample.image, detections, expected) if detections else []


def _same_place(first: Detection, second: Detection, reach: float = 0.5) -> bool:
    return bool(np.hypot(*(first.centre - second.centre)) < reach * max(first.size, second.size))


def _apart(faces: Sequence[_Face], others: Sequence[_Face]) -> list[_Face]:
    return [face for face in faces if not any(_same_place(face.detection, o.detection) for o in others)]


def _look_around(image: Image, detection: Detection) -> list[Detection]:
    side = _LOOK_AROUND * detection.size
    left, top = detection.centre - side / 2
    return [each for each in _detector.scan(image, (left, top, side)) if each.size < 2 * detection.size]


def _seek(sample: Sample, expected: Sequence[_Face], known: Sequence[_Face]) -> list[_Face]:
    """The faces near those expected that are not known yet."""
    faces: list[_Face] = []
    for face in expected:
        if _apart([face], [*known, *faces]):
            seen = [_Face(each, None) for each in _look_around(sample.image, face.detection)]
            new = [each.detection for each in _apart(seen, [*known, *faces])]
            faces += _verify(sample.image, new, expected)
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
    left, top, right, bottom = face.detection.box / np.tile(image.shape[1::-1], 2)
    place = np.round([left, top, right - left, bottom - top], 4).tolist()
    return Picture(jpeg, face.mesh.moved(matrix).points if face.mesh else None, place)
