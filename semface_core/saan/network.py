"""The network of section 3.2 and the loss of section 4.3. Tracks are (tracks, frames, components)."""

import math
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from semface_core.saan.cues import CUES
from semface_core.types import Arrays, Floats

_AGREEMENT_CUES = 5


@dataclass(frozen=True)
class Architecture:
    depth: int = 2
    heads: int = 4
    width: int = 64
    """Of the encoder. With 0, it reads the features as they are and is as wide as they."""
    hidden: int = 128
    component_wise: bool = False
    cues: bool = True
    """Also give it each frame's sharpness and exposure, and its agreement with the other frames."""
    attention_dropout: float = 0.0
    relu_dropout: float = 0.0
    residual_dropout: float = 0.0
    feature_dropout: float = 0.2


# Section 4.3 for a 128-number extractor, with the TensorFlow Transformer's defaults where it names none.
PAPER = Architecture(
    depth=4,
    heads=4,
    width=0,
    hidden=2048,
    cues=False,
    attention_dropout=0.3,
    relu_dropout=0.4,
    residual_dropout=0.1,
    feature_dropout=0.0,
)


def positional_encoding(length: int, width: int) -> Tensor:
    """P: the sinusoids of Vaswani and others (2017)."""
    angles = torch.arange(length)[:, None] * 1e-4 ** (torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)[:, :width]


class Saan(nn.Module):
    feature_mean: Tensor
    feature_sd: Tensor
    cue_mean: Tensor
    cue_sd: Tensor

    def __init__(self, components: int, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture
        width = architecture.width or components
        self.register_buffer("feature_mean", torch.zeros(components))
        self.register_buffer("feature_sd", torch.ones(()))
        self.register_buffer("cue_mean", torch.zeros(CUES))
        self.register_buffer("cue_sd", torch.ones(CUES))
        self.drop_features = nn.Dropout(architecture.feature_dropout)
        self.read_features = nn.Linear(components, width) if architecture.width else nn.Identity()
        if architecture.cues:
            self.read_cues = nn.Sequential(
                nn.Linear(CUES + _AGREEMENT_CUES, width), nn.ReLU(), nn.Linear(width, width)
            )
        self.blocks = nn.ModuleList(_block(width, architecture) for _ in range(architecture.depth))
        self.norm = nn.LayerNorm(width)
        # W_q. At zero every frame weighs the same, so training starts from average pooling.
        self.score = nn.Linear(width, components if architecture.component_wise else 1, bias=False)
        nn.init.zeros_(self.score.weight)

    def standardise(self, features: Tensor, cues: Tensor) -> None:
        """Extractors differ a hundredfold in scale; unscaled, P would drown the smaller ones."""
        self.feature_mean, self.feature_sd = features.mean(0), (features - features.mean(0)).std()
        self.cue_mean, self.cue_sd = cues.mean(0), cues.std(0).clamp_min(1e-3)

    def forward(self, features: Tensor, cues: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """r, the template of each track, and q, the weights. `present` is false where a track is padded."""
        scaled = (features - self.feature_mean) / self.feature_sd
        hidden = self.read_features(self.drop_features(scaled))
        hidden = hidden + positional_encoding(*hidden.shape[1:])
        if self.architecture.cues:
            own = (cues - self.cue_mean) / self.cue_sd
            hidden = hidden + self.read_cues(torch.cat([own, _agreement(scaled, present)], dim=-1))
        for block in self.blocks:
            hidden = block(hidden, src_key_padding_mask=~present)
        scores = self.score(self.norm(hidden)).float()
        weights = scores.masked_fill(~present[..., None], -math.inf).softmax(dim=1)
        return (features * weights).sum(dim=1), weights

    @torch.no_grad()
    def pool(self, features: Floats, cues: Floats) -> tuple[Floats, Floats]:
        """Templates of tracks of one length, and each frame's weight (the mean over components)."""
        self.eval()
        present = torch.ones(features.shape[:2], dtype=torch.bool)
        templates, weights = self(torch.tensor(features).float(), torch.tensor(cues).float(), present)
        return templates.numpy(), weights.mean(dim=-1).numpy()

    def to_arrays(self) -> Arrays:
        shape = {f"shape.{name}": np.array(value) for name, value in vars(self.architecture).items()}
        return shape | {name: values.numpy() for name, values in self.state_dict().items()}

    @classmethod
    def from_arrays(cls, stored: Arrays) -> "Saan":
        shape = {field.name: stored[f"shape.{field.name}"].item() for field in fields(Architecture)}
        network = cls(len(stored["feature_mean"]), Architecture(**shape))
        network.load_state_dict({name: torch.tensor(stored[name]) for name in network.state_dict()})
        return network


def _block(width: int, architecture: Architecture) -> nn.Module:
    """Equation 1 and its feed-forward layer, normalised first as in the TensorFlow Transformer."""
    block = nn.TransformerEncoderLayer(
        width,
        architecture.heads,
        architecture.hidden,
        architecture.residual_dropout,
        batch_first=True,
        norm_first=True,
    )
    block.self_attn.dropout = architecture.attention_dropout
    block.dropout.p = architecture.relu_dropout
    return block


def _agreement(scaled: Tensor, present: Tensor) -> Tensor:
    """How a frame stands to the rest of its track, in terms that do not depend on who it shows."""
    unit = functional.normalize(scaled, dim=-1) * present[..., None]
    others = present[:, None, :] & ~torch.eye(present.shape[1], dtype=torch.bool)
    similarity = (unit @ unit.transpose(1, 2)) * others
    count = others.sum(-1).clamp_min(1)
    to_mean = functional.cosine_similarity(unit, unit.sum(1, keepdim=True) - unit, dim=-1)
    crowding = similarity.clamp_min(0).pow(8).sum(-1) / count
    length = scaled.square().mean(-1).sqrt()
    cues = [to_mean, similarity.sum(-1) / count, similarity.amax(-1), crowding, length]
    return 4 * (torch.stack(cues, dim=-1) - 0.6)


class AngularMargin(nn.Module):
    """Additive angular margin loss: the true class's angle is widened by `margin` before the softmax."""

    def __init__(self, centres: Tensor, radius: float = 16.0, margin: float = 0.35) -> None:
        super().__init__()
        self.centres = nn.Parameter(centres.clone())
        self.radius, self.margin = radius, margin

    def forward(self, templates: Tensor, people: Tensor) -> Tensor:
        cosines = functional.normalize(templates) @ functional.normalize(self.centres).T
        angles = cosines.gather(1, people[:, None]).clamp(-1 + 1e-6, 1 - 1e-6).acos()
        widened = (angles + self.margin).clamp_max(math.pi).cos()
        return functional.cross_entropy(self.radius * cosines.scatter(1, people[:, None], widened), people)
