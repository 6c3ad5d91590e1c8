"""Lengths on a face, as they would be from the front. Imports no model library."""

from dataclasses import dataclass

import numpy as np

from semface_core.types import Floats
from semface_core.vision.outline import BROW, EYE, NAMES, Template, mirrored

LENGTHS = {
    "chin_height": "chin",
    "eyebrow_length": "brow",
    "eyebrow_shape": "brow",
    "eyebrow_thickness": "brow",
    "eye_to_eyebrow_distance": "brow",
    "eye_size": "eye",
    "face_height": "hairline",
    "face_width": "side",
    "inter_eyebrow_distance": "brow",
    "inter_pupil_distance": "eye",
    "lip_thickness": "mouth",
    "mouth_width": "mouth",
    "nose_length": "nose",
    "nose_septum": "nose",
    "nose_mouth_distance": "mouth",
    "nose_width": "nose",
}
"""The attributes that are lengths, and the patch on which each depends most."""
MEASURED = {**LENGTHS, "eyebrow_colour": "brow"}
"""The columns of the `measures` feature."""

OWN_PITCH = 6
"""Degrees of apparent pitch left uncorrected: about this much comes from the face's shape, not its pose."""

_INNER_LIPS = [13, 14]
_SHAPE_STEP = 2


@dataclass(frozen=True)
class Measured:
    near_side: int
    """Which side of the outline is turned towards the camera."""
    lengths: Floats
    """`LENGTHS` on the near side and on the far side."""
    shape: Floats
    """Points of one half of the mesh, from the front, as offsets from the mean face."""
    turn: float
    """Degrees to either side."""
    nod: float
    """Degrees of pitch beyond `OWN_PITCH`."""
    mouth_opening: float


def measure(points: Floats, mesh: Floats, template: Template) -> Measured:
    """From an outline and the 478-point mesh, in portrait pixels."""
    centre, mean_centre = mesh.mean(axis=0), template.mesh.mean(axis=0)
    mean = template.mesh - mean_centre
    u, _, vt = np.linalg.svd((mesh - centre).T @ mean)
    to_front = u @ vt
    yaw = np.degrees(np.arcsin(to_front[2, 0].clip(-1, 1)))
    pitch = np.degrees(np.arctan2(to_front[2, 1], to_front[2, 2]))
    kept = np.radians(np.clip(pitch, -OWN_PITCH, OWN_PITCH))
    to_flat = np.array([1, 0, 0]) + 1j * np.array([0, np.cos(kept), -np.sin(kept)])

    depths = template.anchors @ np.stack([mesh, mesh[template.twins]])[..., 2:]
    found = (np.concatenate([points, depths], axis=2) - centre) @ to_front
    front = (mesh - centre) @ to_front
    front_sides = np.stack([front, mirrored(front, 1)[template.twins]])
    offsets = (front_sides * np.linalg.norm(mean) / np.linalg.norm(front) - mean).mean(axis=0)

    sides = lengths(found @ to_flat)
    near = int(yaw < 0)
    return Measured(
        near,
        sides[[near, 1 - near]],
        offsets[mean[:, 0] < 0.5][::_SHAPE_STEP, :2].ravel(),
        float(abs(yaw)),
        float(pitch - np.degrees(kept)),
        float(np.diff(front[_INNER_LIPS, 1])[0]),
    )


def lengths(outline: Floats) -> Floats:
    """Sides x `LENGTHS`, from an outline as complex numbers x + iy with the face's midline near x = 0.

    The unit is the face's size: the geometric mean of its width and its height from the pupils to the chin.
    """
    pupils = outline[:, NAMES.index("pupil")]
    level = (outline - 1j * pupils.imag.mean()) * np.exp(-1j * np.angle(pupils[1] - pupils[0]))
    outward = np.stack([-level[0].conj(), level[1]])
    size = 2 * outward[:, NAMES.index("cheek")].real.mean() * outward[:, NAMES.index("chin")].imag.mean()
    outward /= np.sqrt(max(size, 1))
    at = dict(zip(NAMES, outward.T, strict=True))
    brow = at["brow_tail"] - at["brow_head"]

    def drop(upper: str, lower: str) -> Floats:
        return (at[lower] - at[upper]).imag

    values = {
        "chin_height": drop("lower_lip_bottom", "chin"),
        "eyebrow_length": abs(brow),
        "eyebrow_shape": -((at["brow_peak"] - at["brow_head"]) * np.exp(-1j * np.angle(brow))).imag,
        "eyebrow_thickness": _area(outward[:, BROW]) / abs(brow).clip(0.05),
        "eye_to_eyebrow_distance": sum(
            abs(at[f"brow_bottom_{end}"] - at["lid"]) for end in ("inner", "outer")
        )
        / 2,
        "eye_size": np.sqrt(_area(outward[:, EYE])),
        "face_height": drop("hairline", "chin"),
        "face_width": 2 * at["cheek"].real,
        "inter_eyebrow_distance": 2 * at["brow_head"].real,
        "inter_pupil_distance": 2 * at["pupil"].real,
        "lip_thickness": drop("upper_lip_top", "upper_lip_bottom")
        + drop("lower_lip_top", "lower_lip_bottom"),
        "mouth_width": 2 * at["mouth_corner"].real,
        "nose_length": drop("nose_root", "nose_base"),
        "nose_septum": drop("nostril", "nose_base"),
        "nose_mouth_distance": drop("nose_base", "upper_lip_top"),
        "nose_width": (at["wing"] + at["wing_bottom"]).real,
    }
    return np.column_stack([values[key] for key in LENGTHS])


def _area(polygons: Floats) -> Floats:
    return abs((polygons.conj() * np.roll(polygons, 1, axis=1)).imag.sum(axis=1)) / 2
