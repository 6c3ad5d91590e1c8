"""What each region of a portrait looks like, as DINOv2 patch features."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np

from semface_core.attributes import REGIONS
from semface_core.types import Floats, Image
from semface_core.vision import geometry, manifest, runtime
from semface_core.vision.geometry import Box

COLUMNS, ROWS = 12, 15
PATCH = 14


class Appearance:
    """Loads on first use, and may be shared between threads."""

    def __init__(self) -> None:
        self._network: Any = None
        self._loading = threading.Lock()

    def describe(self, portraits: Sequence[Image], regions: Sequence[Mapping[str, Box]]) -> Floats:
        """Per portrait, 384 numbers for the whole and then for each of `attributes.REGIONS`."""
        size = (COLUMNS * PATCH, ROWS * PATCH)
        tokens = self.tokens(np.stack([cv2.resize(p, size, interpolation=cv2.INTER_AREA) for p in portraits]))
        shares = np.array([[_patch_shares(boxes[name]) for name in REGIONS] for boxes in regions], np.float32)
        return np.concatenate([tokens[:, :1], shares @ tokens[:, 1:]], axis=1)

    def tokens(self, images: Image) -> Floats:
        import safetensors.torch
        import torch

        from semface_core.vision.dinov2 import Dinov2

        with self._loading:
            if self._network is None:
                weights = safetensors.torch.load_file(manifest.DINOV2.verified_path())
                self._network = Dinov2(weights, runtime.fastest_dtype())
        return self._network(torch.from_numpy(images)).numpy()


def _patch_shares(box: Box) -> Floats:
    """How much of the box each patch covers."""
    left, top, right, bottom = box
    across = np.diff(np.linspace(0, geometry.PORTRAIT_WIDTH, COLUMNS + 1).clip(left, right))
    down = np.diff(np.linspace(0, geometry.PORTRAIT_HEIGHT, ROWS + 1).clip(top, bottom))
    return np.outer(down / down.sum(), across / across.sum()).ravel()
