"""The points that attributes are measured between, and the patches in which they are sought.

Each point is defined on the left side of the face. The right side's is found in the mirror image, so an
outline is an array of 2 sides x points x 2. Imports no model library.
"""

from dataclasses import dataclass

import numpy as np

from semface_core.types import Floats, Ints
from semface_core.vision import geometry


@dataclass(frozen=True)
class Patch:
    size: tuple[int, int]
    """In portrait pixels."""
    points: dict[str, tuple[int, int]]
    """The numbers of each point and of its mirror twin among the London Set's 189."""


PATCHES = {
    "brow": Patch(
        (116, 80),
        {
            "brow_tail": (71, 82),
            "brow_top_outer": (72, 81),
            "brow_peak": (73, 80),
            "brow_top_inner": (74, 79),
            "brow_head_top": (75, 78),
            "brow_head": (76, 77),
            "brow_bottom_inner": (84, 85),
            "brow_bottom_outer": (83, 86),
            "nose_root": (50, 56),
        },
    ),
    "eye": Patch(
        (72, 48),
        {
            "eye_outer": (18, 27),
            "lid_outer": (19, 26),
            "lid": (20, 25),
            "lid_inner": (21, 24),
            "eye_inner": (22, 23),
            "lower_lid_inner": (30, 31),
            "lower_lid": (29, 32),
            "lower_lid_outer": (28, 33),
            "pupil": (0, 1),
        },
    ),
    "nose": Patch(
        (72, 60),
        {
            "wing_top": (61, 66),
            "wing": (62, 67),
            "wing_bottom": (63, 68),
            "nostril_floor": (64, 69),
            "nostril": (65, 70),
            "nostril_inner": (179, 182),
            "nose_base": (55, 55),
        },
    ),
    "mouth": Patch(
        (96, 72),
        {
            "mouth_corner": (87, 93),
            "upper_lip_outer": (88, 92),
            "upper_lip_peak": (89, 91),
            "upper_lip_top": (90, 90),
            "upper_lip_bottom": (96, 96),
            "lower_lip_top": (101, 101),
            "lower_lip_outer": (104, 108),
            "lower_lip_inner": (105, 107),
            "lower_lip_bottom": (106, 106),
        },
    ),
    "side": Patch(
        (72, 144),
        {
            "ear_top": (109, 112),
            "above_cheek": (185, 187),
            "cheek": (110, 113),
            "below_cheek": (186, 188),
            "ear_bottom": (111, 114),
        },
    ),
    "chin": Patch((128, 88), {"jaw": (127, 131), "chin_side": (128, 130), "chin": (129, 129)}),
    "hairline": Patch((128, 128), {"hairline_side": (138, 140), "hairline": (139, 139)}),
}
NAMES = [name for patch in PATCHES.values() for name in patch.points]
PATCH_OF = np.array([row for row, patch in enumerate(PATCHES.values()) for _ in patch.points])
SIZES = np.array([patch.size for patch in PATCHES.values()], float)
BROW = slice(NAMES.index("brow_tail"), NAMES.index("nose_root"))
EYE = slice(NAMES.index("eye_outer"), NAMES.index("pupil"))


def mirrored(points: Floats, width: int = geometry.PORTRAIT_WIDTH) -> Floats:
    """Where the points lie in the mirror image."""
    flipped = points.copy()
    flipped[..., 0] = width - 1 - points[..., 0]
    return flipped


class Template:
    """The mean face, which carries patches and points over to any mesh."""

    def __init__(self, mesh: Floats, twins: Ints, points: Floats) -> None:
        self.mesh = mesh
        self.twins = twins
        """For each mesh point, its mirror twin."""
        self.points = points
        spans = [points[row == PATCH_OF] for row in range(len(PATCHES))]
        centres = np.array([(span.min(axis=0) + span.max(axis=0)) / 2 for span in spans])
        self._framing = np.array([_framing(mesh[:, :2] - c, s) for c, s in zip(centres, SIZES, strict=True)])
        nearness = (((points[:, None] - mesh[:, :2]) ** 2).sum(axis=2) + 4) ** -2
        self.anchors = nearness / nearness.sum(axis=1, keepdims=True)
        """Points x mesh points: weights that interpolate the mesh at each point."""

    def sides(self, mesh: Floats) -> Floats:
        """The mesh, and that of the mirror image."""
        return np.stack([mesh, mirrored(mesh)[self.twins]])

    def frames(self, mesh: Floats) -> Floats:
        """Per patch, the 2 x 3 transform from its square (-1 to 1) to the portrait. It undoes a turn."""
        return (self._framing @ mesh[:, :2]).swapaxes(1, 2)


def _framing(offsets: Floats, size: Floats) -> Floats:
    """The linear map from a mesh to one patch's frame: the slope from a wide area, the place from its own."""
    inside = offsets / (size / 2)
    wide = np.exp(-(offsets**2).sum(axis=1) / (2 * 45**2))
    near = np.exp(-(inside**2).sum(axis=1) / (2 * 0.6**2))
    near /= near.sum()
    centred = inside - np.average(inside, 0, wide)
    slope = np.linalg.solve(centred.T * wide @ centred, centred.T * wide)
    return np.vstack([slope, near - near @ inside @ slope])
