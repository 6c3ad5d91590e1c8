"""The image tower of SigLIP 2 base (Tschannen and others, 2025), for inference only.

Importing `transformers` costs more than analysing fifty photos. A test holds this equal to its model.
"""

from pathlib import Path

import safetensors
import torch
from torch.nn import functional

PATCH = 16
WIDTH = 768
HEADS = 12
LAYERS = 12


class _Linear:
    def __init__(self, weight: torch.Tensor, bias: torch.Tensor, dtype: torch.dtype) -> None:
        self._weight, self._bias = weight.to(dtype), bias.to(dtype)

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        if self._weight.dtype != torch.float32:
            return functional.linear(x.to(self._weight.dtype), self._weight, self._bias)
        # On AMD processors NumPy's OpenBLAS multiplies half as fast again as torch's MKL.
        product = x.flatten(end_dim=-2).numpy() @ self._weight.numpy().T
        return torch.from_numpy(product).add_(self._bias).unflatten(0, x.shape[:-1])


class _Weights:
    """The tensors under one prefix of the checkpoint, which also holds the larger text tower."""

    def __init__(self, file: Path, prefix: str, dtype: torch.dtype) -> None:
        self._file, self._prefix, self.dtype = safetensors.safe_open(file, "pt"), prefix, dtype

    def __getitem__(self, name: str) -> torch.Tensor:
        return self._file.get_tensor(f"{self._prefix}.{name}")

    def linear(self, name: str) -> _Linear:
        return _Linear(self[f"{name}.weight"].flatten(1), self[f"{name}.bias"], self.dtype)

    def norm(self, name: str) -> torch.nn.LayerNorm:
        norm = torch.nn.LayerNorm(WIDTH, eps=1e-6).requires_grad_(False)
        norm.load_state_dict({part: self[f"{name}.{part}"] for part in ("weight", "bias")})
        return norm


class _Block:
    """Attention, then a perceptron. The running sum stays in float32, whatever the products use."""

    def __init__(self, weights: _Weights, name: str) -> None:
        self._norms = [weights.norm(f"{name}.layer_norm{number}") for number in (1, 2)]
        self._inputs = [weights.linear(f"{name}.self_attn.{part}_proj") for part in "qkv"]
        self._merge = weights.linear(f"{name}.self_attn.out_proj")
        self._perceptron = _Perceptron(weights, f"{name}.mlp")

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        normal = self._norms[0](x)
        x = x + self._merge(_attend(*(project(normal) for project in self._inputs)))
        return x + self._perceptron(self._norms[1](x))


class _Perceptron:
    def __init__(self, weights: _Weights, name: str) -> None:
        self._widen, self._narrow = weights.linear(f"{name}.fc1"), weights.linear(f"{name}.fc2")

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        # GELU's tanh form, written with a sigmoid, which torch computes several times faster.
        x = self._widen(x)
        return self._narrow((x * x).mul_(0.044715).add_(1).mul_(x).mul_(1.5957691).sigmoid_().mul_(x))


class _Pool:
    """One learnt query attends to all the patches. The result lies in the text tower's space."""

    def __init__(self, weights: _Weights) -> None:
        matrices, biases = (weights[f"head.attention.in_proj_{part}"].chunk(3) for part in ("weight", "bias"))
        ask, self._key, self._value = map(_Linear, matrices, biases, [weights.dtype] * 3)
        self._query = ask(weights["head.probe"])
        self._merge = weights.linear("head.attention.out_proj")
        self._norms = weights.norm("post_layernorm"), weights.norm("head.layernorm")
        self._perceptron = _Perceptron(weights, "head.mlp")

    def __call__(self, x: torch.Tensor) -> torch.Tensor:
        x = self._norms[0](x)
        pooled = self._merge(
            _attend(self._query.expand(len(x), -1, -1), self._key(x), self._value(x))
        ).float()
        return (pooled + self._perceptron(self._norms[1](pooled)))[:, 0]


class ImageTower:
    def __init__(self, file: Path, dtype: torch.dtype = torch.float32) -> None:
        weights = _Weights(file, "vision_model", dtype)
        self._embed = weights.linear("embeddings.patch_embedding")
        self._positions = weights["embeddings.position_embedding.weight"]
        self._blocks = [_Block(weights, f"encoder.layers.{index}") for index in range(LAYERS)]
        self._pool = _Pool(weights)

    def __call__(self, images: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """From n x 224 x 224 x 3 RGB bytes to the pooled n x 768, and the patches' n x 196 x 768."""
        patches = (images / 127.5 - 1).unfold(1, PATCH, PATCH).unfold(2, PATCH, PATCH).flatten(3)
        x = self._embed(patches).flatten(1, 2) + self._positions
        for block in self._blocks:
            x = block(x)
        return self._pool(x), functional.layer_norm(x, (WIDTH,))


def _attend(*query_key_value: torch.Tensor) -> torch.Tensor:
    heads = (part.unflatten(2, (HEADS, -1)).transpose(1, 2) for part in query_key_value)
    return functional.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2)
