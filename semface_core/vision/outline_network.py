"""A small network that finds the outline's points in a patch. See docs/models/outline.md."""

import torch
from torch import nn
from torch.nn import functional

from semface_core.vision import runtime
from semface_core.vision.outline import PATCHES

SIDE = 64
CELLS = 16
SLOTS = max(len(patch.points) for patch in PATCHES.values())

_STEPS = (torch.arange(CELLS) + 0.5) / (CELLS / 2) - 1
CELL_CENTRES = torch.stack(torch.meshgrid(_STEPS, _STEPS, indexing="xy")).flatten(1)


def _unit(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class OutlineNetwork(nn.Module):
    """Each cell of a 16 x 16 grid votes on each point. All kinds of patch share the convolutions."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_unit(3, 16, 2), _unit(16, 16))
        self.middle = nn.Sequential(_unit(16, 32, 2), _unit(32, 32))
        self.coarse = _unit(32, 64, 2)
        self.place = nn.Parameter(torch.zeros(len(PATCHES), 64, 8, 8))
        self.context = nn.Sequential(_unit(64, 64), _unit(64, 64, dilation=2))
        self.from_coarse = nn.Conv2d(64, 32, 1)
        self.from_fine = nn.Conv2d(16, 32, 2, 2)
        self.merge = _unit(32, 32)
        self.last = _unit(32, 48)
        self.heads = nn.Parameter(0.03 * torch.randn(len(PATCHES), 3 * SLOTS, 48))
        self.to(memory_format=torch.channels_last)

    def forward(self, patches: torch.Tensor, kinds: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """From n x 64 x 64 x 3 in 0 to 1: log weights (n x slots x 1 x cells) and votes (2 rows)."""
        x = patches - patches.mean((1, 2), keepdim=True)
        x = x / (x.square().mean((1, 2, 3), keepdim=True).sqrt() + 0.02)
        with torch.autocast("cpu", torch.bfloat16, enabled=runtime.fastest_dtype() == torch.bfloat16):
            fine = self.fine(x.permute(0, 3, 1, 2))
            middle = self.middle(fine)
            coarse = self.coarse(middle)
            coarse = coarse + self.context(coarse + self.place[kinds].to(coarse.dtype))
            merged = self.merge(middle + functional.interpolate(self.from_coarse(coarse), scale_factor=2))
            features = self.last(merged + self.from_fine(fine))
        output = (self.heads[kinds] @ features.float().flatten(2)).view(len(x), SLOTS, 3, -1)
        return output[:, :, :1].log_softmax(-1), CELL_CENTRES + output[:, :, 1:] / (CELLS / 2)
