"""Find the outline of a portrait: the brows, lids, nostrils, lips and edges that the mesh only suggests."""

import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from semface_core import arrays
from semface_core.types import Arrays, Floats, Image
from semface_core.vision import outline
from semface_core.vision.outline import PATCH_OF, PATCHES, Template

WEIGHTS = Path(__file__).with_name("outline.safetensors")
MEMBERS = 4
"""Networks in the ensemble. Each was trained without a different quarter of the sitters."""

SLOT_OF = np.arange(len(PATCH_OF)) - np.searchsorted(PATCH_OF, PATCH_OF)


@cache
def _weights() -> Arrays:
    return arrays.load(WEIGHTS.read_bytes())


@cache
def template() -> Template:
    return Template(_weights()["mesh"], _weights()["twins"], _weights()["points"])


class Outliner:
    """Loads on first use, and may be shared between threads."""

    def __init__(self, members: Sequence[int] = range(MEMBERS)) -> None:
        self._members = members
        self._networks: list[Any] = []
        self._loading = threading.Lock()

    def trace(self, portrait: Image, mesh: Floats) -> tuple[Floats, Floats]:
        """The outline, and the doubt in each patch (2 sides x patches). Both are in portrait pixels."""
        frames = np.array([template().frames(side) for side in template().sides(mesh)])
        images = portrait, cv2.flip(portrait, 1)
        patches = [
            cut(image, frame, 64) for image, side in zip(images, frames, strict=True) for frame in side
        ]
        places, spreads = (
            values.reshape(2, len(PATCHES), -1, 2)[:, PATCH_OF, SLOT_OF]
            for values in self.vote(np.stack(patches))
        )
        frames = frames[:, PATCH_OF]
        points = np.einsum("spij,spj->spi", frames[..., :2], places) + frames[..., 2]
        points[1] = outline.mirrored(points[1])
        doubts = np.linalg.norm(spreads * outline.SIZES[PATCH_OF] / 2, axis=2)
        return points, np.stack([doubts[:, row == PATCH_OF].mean(axis=1) for row in range(len(PATCHES))], 1)

    def vote(self, patches: Image) -> tuple[Floats, Floats]:
        """The mean of each slot's votes, and their deviation within a network."""
        import torch

        with self._loading:
            self._networks = self._networks or [_load(member) for member in self._members]
        pixels, kinds = torch.from_numpy(patches) / 255, torch.arange(len(patches)) % len(PATCHES)
        places, spreads = [], []
        with torch.inference_mode():
            for network in self._networks:
                log_weights, votes = network(pixels, kinds)
                weights = log_weights.exp()
                places.append((weights * votes).sum(-1))
                spreads.append((weights * (votes - places[-1][..., None]).square()).sum(-1).sqrt())
        return torch.stack(places).mean(0).numpy(), torch.stack(spreads).mean(0).numpy()


def cut(image: Image, frame: Floats, side: int, reach: float = 1) -> Image:
    """The square from -reach to reach of a patch's frame, sampled finely and averaged down."""
    step = reach / side
    matrix = frame @ [[step, 0, step / 2 - reach], [0, step, step / 2 - reach], [0, 0, 1]]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(image, matrix, (2 * side, 2 * side), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA)


def _load(member: int) -> Any:
    import torch

    from semface_core.vision.outline_network import OutlineNetwork

    network = OutlineNetwork()
    network.load_state_dict(
        {name: torch.tensor(_weights()[f"{member}.{name}"]) for name in network.state_dict()}
    )
    return network.eval()
