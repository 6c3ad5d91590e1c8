"""DINOv2-small (Oquab and others, 2023), for inference only.

Importing `transformers` costs more than analysing fifty photos. A test holds this equal to its model.
"""

from collections.abc import Mapping

import torch
from torch.nn import functional

PATCH = 14
WIDTH = 384
HEADS = 6
LAYERS = 12
_MEAN = 255 * torch.tensor([0.485, 0.456, 0.406])
_SD = 255 * torch.tensor([0.229, 0.224, 0.225])

Pair = tuple[torch.Tensor, torch.Tensor]


class _Layer:
    def __init__(self, weights: Mapping[str, torch.Tensor], prefix: str, dtype: torch.dtype) -> None:
        def pair(name: str) -> Pair:
            return weights[f"{prefix}.{name}.weight"], weights[f"{prefix}.{name}.bias"]

        def scaled(name: str, scale: str) -> Pair:
            gain, (weight, bias) = weights[f"{prefix}.{scale}.lambda1"], pair(name)
            return (weight * gain[:, None]).to(dtype), (bias * gain).to(dtype)

        parts = [pair(f"attention.attention.{name}") for name in ("query", "key", "value")]
        self.dtype = dtype
        self.norms = pair("norm1"), pair("norm2")
        self.attend = [torch.cat(tensors).to(dtype) for tensors in zip(*parts, strict=True)]
        self.merge = scaled("attention.output.dense", "layer_scale1")
        self.widen = [tensor.to(dtype) for tensor in pair("mlp.fc1")]
        self.narrow = scaled("mlp.fc2", "layer_scale2")

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        """The running sum `x` stays in float32, whatever the products use."""
        heads = functional.linear(_normalise(x, self.norms[0]).to(self.dtype), *self.attend)
        heads = heads.unflatten(2, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
        x += functional.linear(attended, *self.merge)
        hidden = functional.linear(_normalise(x, self.norms[1]).to(self.dtype), *self.widen)
        x += functional.linear(functional.gelu(hidden), *self.narrow)
        return x


class Dinov2:
    def __init__(self, weights: Mapping[str, torch.Tensor], dtype: torch.dtype = torch.float32) -> None:
        self._dtype = dtype
        self._layers = [_Layer(weights, f"encoder.layer.{index}", dtype) for index in range(LAYERS)]
        self._patches = [
            weights[f"embeddings.patch_embeddings.projection.{name}"].to(dtype) for name in ("weight", "bias")
        ]
        self._start = weights["embeddings.cls_token"] + weights["embeddings.position_embeddings"][:, :1]
        self._grid = weights["embeddings.position_embeddings"][:, 1:].mT.unflatten(2, (37, 37))
        self._norm = weights["layernorm.weight"], weights["layernorm.bias"]
        self._positions: dict[tuple[int, ...], torch.Tensor] = {}

    def __call__(self, images: torch.Tensor) -> Pair:
        """From n x height x width x 3 RGB bytes to n x patches x 384, halfway through and at the end."""
        pixels = ((images - _MEAN) / _SD).to(self._dtype).permute(0, 3, 1, 2)
        patches = functional.conv2d(pixels, *self._patches, stride=PATCH)
        size = tuple(patches.shape[2:])
        if size not in self._positions:
            self._positions[size] = functional.interpolate(self._grid, size, mode="bicubic")
        patches = (patches + self._positions[size]).flatten(2).mT
        x = torch.cat([self._start.expand(len(images), -1, -1), patches], dim=1)
        for layer in self._layers[: LAYERS // 2]:
            x = layer(x)
        halfway = functional.layer_norm(x, (WIDTH,))
        for layer in self._layers[LAYERS // 2 :]:
            x = layer(x)
        return halfway[:, 1:], _normalise(x, self._norm)[:, 1:]


def _normalise(x: torch.Tensor, parameters: Pair) -> torch.Tensor:
    return functional.layer_norm(x, (WIDTH,), *parameters, eps=1e-6)
