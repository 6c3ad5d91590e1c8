"""Place MediaPipe's 468-point mesh on a face."""

import numpy as np

from semface_core.types import Floats, Image
from semface_core.vision import geometry, manifest
from semface_core.vision.detector import Detection
from semface_core.vision.geometry import Mesh
from semface_core.vision.runtime import LiteModel
from semface_core.vision.warping import warp

INPUT = 192
MARGIN = 1.5
MIN_PRESENCE = 0.5
"""Below this there is no face where the landmarker looked."""

_MIDDLE = ((INPUT - 1) / 2, (INPUT - 1) / 2)


class Landmarker:
    """Loads on first use, and may be shared between threads."""

    def __init__(self) -> None:
        self._model = LiteModel(manifest.LANDMARKER.read)

    def locate(self, image: Image, start: Detection | Mesh) -> Mesh:
        """From a detection (two passes, as its box is rough) or the previous frame's mesh (one)."""
        if isinstance(start, Detection):
            x, y = start.keypoints[1] - start.keypoints[0]
            scale = INPUT / (MARGIN * start.size)
            start = self.run(image, geometry.frame(start.centre, np.arctan2(y, x), scale, _MIDDLE))
        return self.run(image, crop_transform(start))

    def run(self, image: Image, matrix: Floats) -> Mesh:
        """One pass over the crop that `matrix` cuts."""
        points, logit = self._model(warp(image, matrix, INPUT, INPUT) * np.float32(1 / 255))
        presence = float(1 / (1 + np.exp(-np.clip(logit.item(), -30, 30))))
        return Mesh(points.reshape(-1, 3) - [0.5, 0.5, 0], presence).moved(geometry.invert(matrix))


def crop_transform(mesh: Mesh) -> Floats:
    """To the upright square around a mesh that the network was trained on."""
    angle = np.radians(mesh.pose[2])
    level = geometry.frame(np.zeros(2), angle, 1, (0, 0))
    upright = geometry.apply(level, mesh.points[:, :2])
    low, high = upright.min(axis=0), upright.max(axis=0)
    centre = (low + high) / 2 @ level[:, :2]
    return geometry.frame(centre, angle, INPUT / (MARGIN * max((high - low).max(), 1)), _MIDDLE)
