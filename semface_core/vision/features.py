"""All that the two methods need to know of one portrait. docs/methods/estimation.md lists the arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from semface_core.types import Arrays, Floats, Image
from semface_core.vision import appearance, geometry, gist, landmarker, outline, packs
from semface_core.vision.contours import Contours
from semface_core.vision.embedder import dlib_network, embedder_for
from semface_core.vision.geometry import Box, Mesh
from semface_core.vision.measurements import measure
from semface_core.vision.outliner import Outliner, template
from semface_core.vision.warping import warp

_contours, _appearance, _outliner = Contours(), appearance.Appearance(), Outliner()


@dataclass(frozen=True)
class Cutout:
    """What is kept of a photo while it waits for its batch."""

    portrait: Image
    mesh: Floats
    """The attention mesh, in portrait pixels."""
    regions: dict[str, Box]
    chip: Image
    """The crop for dlib's network."""
    pupil_distance: float
    """In the photo's own pixels."""


def cut_out(image: Image, mesh: Mesh) -> Cutout:
    to_portrait, to_crop = geometry.portrait_transform(mesh), landmarker.crop_transform(mesh)
    portrait = warp(image, to_portrait, geometry.PORTRAIT_WIDTH, geometry.PORTRAIT_HEIGHT, sharp=True)
    direct, flipped = _contours.trace_both_ways(warp(image, to_crop, landmarker.INPUT, landmarker.INPUT))
    fine = Mesh((direct + flipped[template().twins]) / 2, mesh.presence)
    points = fine.moved(geometry.invert(to_crop)).moved(to_portrait).points
    chip = embedder_for("base").align(image, mesh)
    return Cutout(portrait, points, geometry.region_boxes(points), chip, mesh.pupil_distance)


def describe(cutouts: Sequence[Cutout]) -> tuple[list[Arrays], Floats]:
    """The features of each face, and its dlib identity vector, which comes with them."""
    identities, structures = structures_of(cutouts)
    heads, parts = _appearance.describe([c.portrait for c in cutouts], [c.regions for c in cutouts])
    features: list[Arrays] = []
    for cutout, structure, head, part in zip(cutouts, structures, heads, parts, strict=True):
        gists = gist.describe_regions(cutout.portrait, cutout.regions)
        features.append(
            {
                **measured_features(cutout, _outliner),
                **{f"gist_{name}": values.astype(np.float16) for name, values in gists.items()},
                "structure": structure,
                "whole": head.astype(np.float16),
                "parts": _as_bytes(20 * part),
            }
        )
    return features, identities


def structures_of(cutouts: Sequence[Cutout]) -> tuple[Floats, Floats]:
    """dlib's identity vectors, and a late layer of its network summed with the mirror image's."""
    chips = np.array([(cutout.chip, cutout.chip[:, ::-1]) for cutout in cutouts])
    identities, layers = dlib_network().describe(np.concatenate(chips))
    return identities[::2], _as_bytes(500 * packs.unit(layers[::2] + layers[1::2]))


def measured_features(cutout: Cutout, outliner: Outliner) -> Arrays:
    """The features that come from the mesh and the outline."""
    points, doubts = outliner.trace(cutout.portrait, cutout.mesh)
    found = measure(points, cutout.mesh, template())
    near_first = [found.near_side, 1 - found.near_side]
    brows = np.array([brightness(cutout.portrait, points[side, outline.BROW]) for side in near_first])
    features = {
        "measures": np.column_stack([found.lengths, -brows / 255]),
        "shape": found.shape,
        "doubts": doubts[near_first],
        "colours": appearance.colours(cutout.portrait, cutout.mesh),
        "conditions": np.array([cutout.pupil_distance, found.turn, found.nod, found.mouth_opening]),
    }
    return {name: values.astype(np.float16) for name, values in features.items()}


def brightness(portrait: Image, polygon: Floats) -> float:
    mask = np.zeros(portrait.shape[:2], np.uint8)
    cv2.fillPoly(mask, [np.rint(polygon * 8).astype(np.int32)], 1, shift=3)
    return float(np.dot(cv2.mean(portrait, mask)[:3], [0.299, 0.587, 0.114]))


def _as_bytes(values: Floats) -> Floats:
    """Scaled so that the rounding is small against the differences between faces."""
    return np.rint(values).clip(-127, 127).astype(np.int8)
