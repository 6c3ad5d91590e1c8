"""Davis King's face recognition ResNet as a torch module, read from dlib's own file."""

import io
import math
import re

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from semface_core.types import Floats, Image

# Channels, and whether the block halves the image, from dlib's dnn_face_recognition_ex.cpp.
_BLOCKS = [(32, False)] * 3 + [
    (channels, block == 0)
    for channels, blocks in ((64, 4), (128, 3), (256, 3), (256, 1))
    for block in range(blocks)
]
_MEAN = (122.782, 117.001, 104.298)


class _Block(nn.Module):
    def __init__(self, inputs: int, channels: int, halves: bool) -> None:
        super().__init__()
        self.halves = halves
        self.first = nn.Conv2d(inputs, channels, 3, stride=2 if halves else 1, padding=0 if halves else 1)
        self.second = nn.Conv2d(channels, channels, 3, padding=1)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        y = self.second(self.first(x).relu_())
        if self.halves:
            # dlib adds tensors of different shapes by filling the smaller with zeros.
            x = functional.avg_pool2d(x, 2)
            y = functional.pad(y, (0, x.shape[3] - y.shape[3], 0, x.shape[2] - y.shape[2]))
        y[:, : x.shape[1]] += x
        return y.relu_()


class DlibResNet(nn.Module):
    """From n x 150 x 150 x 3 RGB bytes to n identity vectors of 128, and n x 1024 of "structure".

    That is the input of the last block, averaged along each row. It says more about the face's proportions.
    """

    def __init__(self, serialised: bytes, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.stem = nn.Conv2d(3, 32, 7, stride=2)
        inputs = [32] + [channels for channels, _ in _BLOCKS]
        self.blocks = nn.Sequential(*(_Block(inputs[i], *block) for i, block in enumerate(_BLOCKS)))
        *parameters, projection = map(torch.tensor, _parameters(serialised))
        convolutions = [module for module in self.modules() if isinstance(module, nn.Conv2d)]
        self.requires_grad_(False)
        for layer, flat, affine in zip(convolutions, parameters[::2], parameters[1::2], strict=True):
            gain, shift = affine.view(2, -1)
            layer.weight.copy_(flat[: -len(gain)].view_as(layer.weight) * gain.view(-1, 1, 1, 1))
            layer.bias.copy_(flat[-len(gain) :] * gain + shift)
        self.to(dtype=dtype, memory_format=torch.channels_last)
        self.projection = projection.view(256, 128)

    def forward(self, crops: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        x = ((crops - torch.tensor(_MEAN)) / 256).to(self.stem.weight.dtype).permute(0, 3, 1, 2)
        inner = self.blocks[:-1](functional.max_pool2d(self.stem(x), 3, 2).relu_())
        return self.blocks[-1](inner).float().mean((2, 3)) @ self.projection, inner.float().mean(3).flatten(1)

    def describe(self, crops: Image) -> tuple[Floats, Floats]:
        identities, structures = self(torch.from_numpy(crops))
        return identities.numpy(), structures.numpy()


def _parameters(serialised: bytes) -> list[Floats]:
    """The tensor after each layer's tag. Searching for tags is safe, as the file's digest is pinned."""
    stream = io.BytesIO(serialised)

    def integer() -> int:
        return int.from_bytes(stream.read(stream.read(1)[0]), "little")

    tensors = []
    tags = re.compile(rb"\x05con_4|\x07affine_|\x04fc_2")
    while tag := tags.search(serialised, stream.tell()):
        stream.seek(tag.end())
        # A dense layer gives its output and input counts first. Every tensor starts with a version.
        for _ in range(3 if tag[0].endswith(b"fc_2") else 1):
            integer()
        tensors.append(np.frombuffer(stream.read(4 * math.prod(integer() for _ in range(4))), "<f4"))
    return tensors
