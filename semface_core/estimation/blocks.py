"""A photo's features, reduced to a few hundred numbers in named blocks that later stages weigh."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from semface_core.attributes import REGIONS
from semface_core.estimation.photos import Photos
from semface_core.types import Floats

PLAIN = ("structure", "shape", "skin_colour", "hair_colour")
FROM_SIGLIP = ("whole", *REGIONS)
BLOCKS = PLAIN + FROM_SIGLIP

Blocks = Mapping[str, Floats]
"""Each of `BLOCKS`, with a row per photo or person, centred and of about unit total variance."""


@dataclass(frozen=True)
class Affine:
    weights: Floats
    constant: Floats

    def __call__(self, inputs: Floats) -> Floats:
        return inputs @ self.weights + self.constant


@dataclass(frozen=True)
class Projection:
    axes: dict[str, Affine]
    stand_ins: dict[str, Affine]
    """Each of SigLIP's blocks from the plain ones, for a photo that waits to be measured again."""

    def __call__(self, photos: Photos) -> Blocks:
        blocks = {name: self.axes[name](values) for name, values in raw_blocks(photos).items()}
        if (unseen := photos.unseen).any():
            plain = joined(blocks, PLAIN)[unseen]
            for name in FROM_SIGLIP:
                blocks[name][unseen] = self.stand_ins[name](plain)
        return blocks

    def width(self, name: str) -> int:
        return len(self.axes[name].constant)


def raw_blocks(photos: Photos) -> dict[str, Floats]:
    skin, hair, _portrait = photos.colours.reshape(-1, 3, 9).swapaxes(0, 1)
    values = (photos.structure, photos.shape, skin, hair, photos.whole, *photos.parts.swapaxes(0, 1))
    return dict(zip(BLOCKS, values, strict=True))


def joined(blocks: Blocks, names: Iterable[str] = BLOCKS) -> Floats:
    return np.hstack([blocks[name] for name in names])
