"""Find faces with MediaPipe's full-range BlazeFace."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from semface_core.types import Floats, Image
from semface_core.vision import geometry, manifest
from semface_core.vision.runtime import LiteModel
from semface_core.vision.warping import warp

INPUT = 192
GRID = 48
MIN_SCORE = 0.5
SMALLEST_SHARE = 1 / 16
"""One pass finds faces down to about this share of its window's side."""

_ANCHORS = (np.stack(np.meshgrid(np.arange(GRID), np.arange(GRID)), -1).reshape(-1, 2) + 0.5) * INPUT / GRID

Window = tuple[float, float, float]
"""Left, top and side of a square, which may reach beyond the image."""


@dataclass(frozen=True)
class Detection:
    box: Floats
    """Left, top, right, bottom: from the brows to the chin."""
    keypoints: Floats
    """6 x 2: the viewer's left eye, right eye, nose, mouth, left ear, right ear."""
    score: float

    @property
    def centre(self) -> Floats:
        return (self.box[:2] + self.box[2:]) / 2

    @property
    def size(self) -> float:
        return float((self.box[2:] - self.box[:2]).max())


class Detector:
    """Loads on first use, and may be shared between threads."""

    def __init__(self, min_score: float = MIN_SCORE) -> None:
        self._min_logit = math.log(min_score / (1 - min_score))
        self._model = LiteModel(manifest.DETECTOR.read)

    def detect(self, image: Image, smallest: float | None = None) -> list[Detection]:
        """Faces, the surest first. One pass, or as many tiles as faces of `smallest` pixels need."""
        height, width = image.shape[:2]
        found = [face for window in windows(width, height, smallest) for face in self.scan(image, window)]
        return merge(found)

    def scan(self, image: Image, window: Window) -> list[Detection]:
        """One pass of the network over one window. Positions are in the image's pixels."""
        left, top, side = window
        matrix = geometry.frame(np.array([left, top]) - 0.5, 0, INPUT / side, (-0.5, -0.5))
        offsets, logits = self._model(warp(image, matrix, INPUT, INPUT) * np.float32(2 / 255) - 1)
        rows = np.flatnonzero(logits.ravel() > self._min_logit)
        points = offsets[0, rows].reshape(-1, 8, 2) * (side / INPUT)
        anchors = _ANCHORS[rows] * (side / INPUT) + [left - 0.5, top - 0.5]
        centres, halves = points[:, 0] + anchors, points[:, 1] / 2
        boxes = np.hstack([centres - halves, centres + halves])
        scores = 1 / (1 + np.exp(-logits.ravel()[rows]))
        return merge(list(map(Detection, boxes, points[:, 2:] + anchors[:, None], scores.tolist())))


def windows(width: int, height: int, smallest: float | None = None) -> Iterator[Window]:
    """The whole image, then ever smaller overlapping tiles until faces of `smallest` pixels show."""
    side = float(max(width, height))
    yield (width - side) / 2, (height - side) / 2, side
    while smallest and side * SMALLEST_SHARE > smallest and side > INPUT:
        side = max(side / 3, min(smallest / SMALLEST_SHARE, side / 1.5))
        for top, left in itertools.product(_starts(height, side), _starts(width, side)):
            yield left, top, side


def _starts(length: int, side: float) -> list[float]:
    if length <= side:
        return [(length - side) / 2]
    # Neighbours overlap by a fifth, so a face too small for the level above is whole in some tile.
    return np.linspace(0, length - side, math.ceil((length - side) / (0.8 * side)) + 1).tolist()


def merge(found: Sequence[Detection]) -> list[Detection]:
    """Average the detections of each face, weighted by score."""
    remaining = sorted(found, key=lambda face: -face.score)
    merged = []
    while remaining:
        boxes = np.array([face.box for face in remaining])
        areas = np.prod(boxes[:, 2:] - boxes[:, :2], axis=1)
        shared = np.minimum(boxes[0, 2:], boxes[:, 2:]) - np.maximum(boxes[0, :2], boxes[:, :2])
        same = shared.clip(0).prod(axis=1) >= 0.5 * np.minimum(areas, areas[0])
        same[0] = True
        group = list(itertools.compress(remaining, same))
        weights = [face.score for face in group]
        keypoints = np.average([face.keypoints for face in group], 0, weights)
        merged.append(Detection(np.average(boxes[same], 0, weights), keypoints, group[0].score))
        remaining = list(itertools.compress(remaining, ~same))
    return merged
