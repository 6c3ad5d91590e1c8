"""What each part of a portrait looks like: DINOv2 patch features, and the colours that they ignore."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from semface_core.types import Floats, Image
from semface_core.vision import geometry, manifest, runtime
from semface_core.vision.geometry import Box

PATCH = 14

_SKIN = [50, 101, 205, 118, 280, 330, 425, 347, 6, 197, 9, 151, 199, 36, 266]
_UPPER_OUTLINE = [127, 162, 21, 54, 103, 67, 109, 10, 338, 297, 332, 284, 251, 389, 356]
_BETWEEN_EYES = 168


@dataclass(frozen=True)
class View:
    """A part of the portrait, and the grid of patches in which the network sees it."""

    box: Box
    columns: int
    rows: int

    def cut(self, portraits: Sequence[Image]) -> Image:
        left, top, right, bottom = self.box
        size = (self.columns * PATCH, self.rows * PATCH)
        return np.stack(
            [cv2.resize(p[top:bottom, left:right], size, interpolation=cv2.INTER_AREA) for p in portraits]
        )

    def shares(self, boxes: Sequence[Box]) -> Floats:
        """Boxes x patches: how much of each box each patch covers."""
        left, top, right, bottom = np.array(boxes).T[..., None]
        across = np.diff(np.linspace(*self.box[::2], self.columns + 1).clip(left, right))
        down = np.diff(np.linspace(*self.box[1::2], self.rows + 1).clip(top, bottom))
        areas = (down[:, :, None] * across[:, None]).reshape(len(boxes), -1)
        return (areas / areas.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)


FACE = View((60, 110, 340, 440), 11, 13)
HEAD = View((0, 0, geometry.PORTRAIT_WIDTH, geometry.PORTRAIT_HEIGHT), 8, 10)
_FACE_PARTS = geometry.APPEARANCE_PARTS[:7]
_SKIN_SHARES = FACE.shares([(120, 190, 280, 350)])
_HEAD_SHARES = HEAD.shares([(100, 50, 300, 150), (0, 250, 400, 500), HEAD.box])


class Appearance:
    """Loads on first use, and may be shared between threads."""

    def __init__(self) -> None:
        self._network: Any = None
        self._loading = threading.Lock()

    def describe(self, portraits: Sequence[Image], regions: Sequence[Mapping[str, Box]]) -> Floats:
        """Per portrait, 384 numbers for each of `geometry.APPEARANCE_PARTS`."""
        halfway, face = self.patches(FACE.cut(portraits))
        head = self.patches(HEAD.cut(portraits))[1]
        shares = np.array([FACE.shares([boxes[name] for name in _FACE_PARTS]) for boxes in regions])
        # The middle layers keep more of the skin's texture and colour. Their values vary less.
        return np.concatenate([shares @ face, 2 * _SKIN_SHARES @ halfway, _HEAD_SHARES @ head], axis=1)

    def patches(self, images: Image) -> list[Floats]:
        import safetensors.torch
        import torch

        from semface_core.vision.dinov2 import Dinov2

        with self._loading:
            if self._network is None:
                weights = safetensors.torch.load_file(manifest.DINOV2.verified_path())
                self._network = Dinov2(weights, runtime.fastest_dtype())
        return [tokens.numpy() for tokens in self._network(torch.from_numpy(images))]


def colours(portrait: Image, mesh: Floats) -> Floats:
    """Skin, hair and the whole portrait x a low, middle and high percentile x L, a, b (as bytes)."""
    step = 8
    small = cv2.resize(portrait[:496], None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(small, cv2.COLOR_RGB2LAB)

    def percentiles(points: Floats) -> Floats:
        columns, rows = (points // step).astype(int).clip(0, np.array(lab.shape[1::-1]) - 1).T
        return np.percentile(lab[rows, columns], [15, 50, 85], axis=0)

    outline = mesh[_UPPER_OUTLINE, :2]
    outward = outline - mesh[_BETWEEN_EYES, :2]
    outward /= np.linalg.norm(outward, axis=1, keepdims=True).clip(1)
    # The mesh ends below the hairline at the top of the head, and at it over the ears.
    upward = (-outward[:, 1:]).clip(0)
    hair = np.vstack(
        [outline + outward * (side + top * upward) for side, top in ((5, 20), (12, 30), (20, 35))]
    )
    whole = np.percentile(lab.reshape(-1, 3), [2, 50, 98], axis=0)
    return np.array([percentiles(mesh[_SKIN, :2]), percentiles(hair), whole])
