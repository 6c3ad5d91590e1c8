"""The portrait's frame, the face mesh and transforms between them. Imports no model library.

Coordinates put the centre of the top left pixel at (0, 0). Left and right are the viewer's.
"""

from dataclasses import dataclass

import numpy as np

from semface_core.types import Floats

PORTRAIT_WIDTH = 400
PORTRAIT_HEIGHT = 500
PUPIL_DISTANCE = 100
"""In a portrait, for a face that looks at the camera. A turned face keeps that scale."""
EYE_CENTRE = (199.5, 230.0)
"""The point midway between the eyes in a portrait."""

MESH_POINTS = 468
LEFT_EYE = [33, 133]
RIGHT_EYE = [263, 362]
NOSE_TIP = 1
NOSE_BASE = 2
CHIN = 152
FOREHEAD = 10

Box = tuple[int, int, int, int]
"""Left, top, right, bottom."""

# Width and height in portrait pixels, and the mesh points to centre on. Fixed sizes keep a wide nose wide.
_REGIONS = {
    "chin": (160, 96, [17, 152, 152]),
    "eyebrows": (208, 56, [70, 105, 107, 300, 334, 336]),
    "eyes": (192, 80, [33, 133, 263, 362, 159, 386, 52, 282]),
    "face": (256, 288, [10, 152, 234, 454]),
    "forehead": (208, 112, [10]),
    "mouth": (128, 80, [0, 17, 61, 291, 2]),
    "nose": (96, 112, [168, 2, 98, 327, 6]),
    "head": (PORTRAIT_WIDTH - 16, PORTRAIT_HEIGHT - 20, [1]),
}


@dataclass(frozen=True)
class Mesh:
    """MediaPipe's 468 face points."""

    points: Floats
    """x and y in the image's pixels, and depth on the same scale (nearer is smaller)."""
    presence: float
    """The landmark model's belief that it looked at a face, from 0 to 1."""

    @property
    def eyes(self) -> Floats:
        """The centres of the left and right eye, which do not move with the gaze."""
        return self.points[[LEFT_EYE, RIGHT_EYE]].mean(axis=1)

    @property
    def pupil_distance(self) -> float:
        """In pixels, as it would be if the face looked at the camera."""
        return float(np.linalg.norm(self.eyes[1] - self.eyes[0]))

    @property
    def box(self) -> Floats:
        return np.concatenate([self.points[:, :2].min(axis=0), self.points[:, :2].max(axis=0)])

    @property
    def pose(self) -> tuple[float, float, float]:
        """Yaw (positive towards the right), pitch (positive downwards) and roll, in degrees."""
        across = self.eyes[1] - self.eyes[0]
        down = self.points[CHIN] - self.points[FOREHEAD]
        yaw = np.arctan2(across[2], np.hypot(*across[:2]))
        pitch = np.arctan2(down[2], np.hypot(*down[:2]))
        roll = np.arctan2(across[1], across[0])
        return float(np.degrees(yaw)), float(np.degrees(pitch)), float(np.degrees(roll))

    def moved(self, matrix: Floats) -> "Mesh":
        """The mesh after a 2 x 3 similarity transform of the image."""
        depth = self.points[:, 2:] * scale_of(matrix)
        return Mesh(np.hstack([apply(matrix, self.points[:, :2]), depth]).astype(np.float32), self.presence)


def frame(centre: Floats, angle: float, scale: float, target: tuple[float, float]) -> Floats:
    """The 2 x 3 transform that levels a line at `angle` radians, scales, and puts `centre` at `target`."""
    cos, sin = scale * np.cos(angle), scale * np.sin(angle)
    linear = np.array([[cos, sin], [-sin, cos]])
    return np.column_stack([linear, np.asarray(target) - linear @ centre])


def fit_similarity(source: Floats, target: Floats) -> Floats:
    """The least-squares rotation, scale and shift from one set of 2D points to another."""
    start, end = source.mean(axis=0), target.mean(axis=0)
    first, second = (source - start) @ [1, 1j], (target - end) @ [1, 1j]
    factor = np.vdot(first, second) / np.vdot(first, first)
    return frame(start, -float(np.angle(factor)), float(abs(factor)), (end[0], end[1]))


def apply(matrix: Floats, points: Floats) -> Floats:
    return points @ matrix[:, :2].T + matrix[:, 2]


def invert(matrix: Floats) -> Floats:
    linear = np.linalg.inv(matrix[:, :2])
    return np.column_stack([linear, -linear @ matrix[:, 2]])


def scale_of(matrix: Floats) -> float:
    return float(np.hypot(*matrix[0, :2]))


def portrait_transform(mesh: Mesh) -> Floats:
    """From the pixels of the mesh's image to those of its portrait."""
    scale = PUPIL_DISTANCE / mesh.pupil_distance
    return frame(mesh.eyes.mean(axis=0)[:2], np.radians(mesh.pose[2]), scale, EYE_CENTRE)


def region_boxes(landmarks: Floats) -> dict[str, Box]:
    """The box of each of `attributes.REGIONS`, from mesh points in portrait pixels."""
    boxes = {}
    for name, (width, height, anchors) in _REGIONS.items():
        x, y = landmarks[anchors, :2].mean(axis=0)
        left = int(np.clip(round(x - width / 2), 0, PORTRAIT_WIDTH - width))
        top = int(np.clip(round(y - height / 2), 0, PORTRAIT_HEIGHT - height))
        boxes[name] = (left, top, left + width, top + height)
    return boxes
