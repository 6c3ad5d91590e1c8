"""What a head and each part of it look like: SigLIP 2's features, and plain colours."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from semface_core.attributes import REGIONS
from semface_core.types import Floats, Image
from semface_core.vision import geometry, manifest, runtime
from semface_core.vision.geometry import Box

TOP, BOTTOM = 10, 470
"""The rows of the portrait that the network sees: from above the hair to the shoulders."""
SIDE, GRID = 224, 14
"""The network's own size. Leaving out even two columns of background patches ruins its pooled vector."""

_SKIN = [50, 101, 205, 118, 280, 330, 425, 347, 6, 197, 9, 151, 199, 36, 266]
_UPPER_OUTLINE = [127, 162, 21, 54, 103, 67, 109, 10, 338, 297, 332, 284, 251, 389, 356]
_BETWEEN_EYES = 168


class Appearance:
    """Loads on first use, and may be shared between threads."""

    def __init__(self) -> None:
        self._network: Any = None
        self._loading = threading.Lock()

    def describe(
        self, portraits: Sequence[Image], regions: Sequence[Mapping[str, Box]]
    ) -> tuple[Floats, Floats]:
        """Per portrait, the vector that SigLIP compares with text, and each region's mean patch."""
        pooled, patches = self.encode(np.stack(list(map(head_of, portraits))))
        return pooled, np.array([shares([boxes[name] for name in REGIONS]) for boxes in regions]) @ patches

    def encode(self, heads: Image) -> list[Floats]:
        import torch

        from semface_core.vision.siglip import ImageTower

        with self._loading:
            if self._network is None:
                self._network = ImageTower(manifest.SIGLIP.verified_path(), runtime.fastest_dtype())
        return [result.numpy() for result in self._network(torch.from_numpy(heads))]


def head_of(portrait: Image) -> Image:
    """Squashed to a square, as the network's training images were."""
    return cv2.resize(portrait[TOP:BOTTOM], (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def shares(boxes: Sequence[Box]) -> Floats:
    """Boxes x patches: how much of each box each patch covers."""
    left, top, right, bottom = np.array(boxes).T[..., None]
    across = np.diff(np.linspace(0, geometry.PORTRAIT_WIDTH, GRID + 1).clip(left, right))
    down = np.diff(np.linspace(TOP, BOTTOM, GRID + 1).clip(top, bottom))
    areas = (down[:, :, None] * across[:, None]).reshape(len(boxes), -1)
    return (areas / areas.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)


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
