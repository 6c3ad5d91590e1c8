"""A trained network with its calibration, and the file that holds them. Imports torch only to pool."""

from dataclasses import astuple, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from semface_core import arrays
from semface_core.saan.calibration import Calibration, Strangers
from semface_core.saan.space import Space
from semface_core.types import Arrays, Floats
from semface_core.vision import manifest, packs

MOST_FRAMES = 32
"""The longest track that the network is trained on."""
SHIPPED = Path(__file__).parent / "weights"
_TAILS = ("gallery", "frames", "tracks")


@dataclass(frozen=True)
class Aggregator:
    calibration: Calibration
    network: Arrays
    """Its shape and parameters. Empty for a model that nobody has trained one for, which averages."""
    version: str = "average"

    @cached_property
    def _module(self) -> Any:
        from semface_core.saan.network import Saan

        return Saan.from_arrays(self.network)

    def pool(self, embeddings: Floats, cues: Floats) -> tuple[Floats, Floats]:
        """The template of these frames, given in order of time, and each frame's weight."""
        if not self.network:
            return embeddings.mean(axis=0), np.full(len(embeddings), 1 / len(embeddings))
        templates, weights = self._module.pool(embeddings[None], cues[None])
        return templates[0], weights[0]

    def dump(self) -> bytes:
        tails = {name: np.array(astuple(getattr(self.calibration, name))) for name in _TAILS}
        network = {f"network.{name}": values for name, values in self.network.items()}
        return arrays.dump(tails | network | vars(self.calibration.space))


def own_weights(pack: str) -> Path:
    """Where `train_saan` writes. The name ties the file to the model whose vectors it was trained on."""
    return manifest.models_folder() / "saan" / f"{packs.identity_model_id(pack)}.safetensors"


def aggregator_for(pack: str) -> Aggregator:
    """The user's own network for this pack, or else the one we ship, or else average pooling."""
    own = own_weights(pack)
    for path in (own, SHIPPED / own.name):
        if path.is_file():
            return read_aggregator(path)
    # Under ArcFace-style models strangers score about 0, so one known threshold fixes the whole tail.
    spread = np.arctanh(packs.thresholds(pack).same_person) / np.arctanh(Strangers(0, 1).reached_by(1e-3))
    strangers = Strangers(0.0, float(spread))
    return Aggregator(Calibration(strangers, Space.plain(), strangers, strangers), {})


def read_aggregator(path: Path) -> Aggregator:
    return _read(path, path.stat().st_mtime_ns)


@cache
def _read(path: Path, changed: int) -> Aggregator:
    stored = arrays.load(path.read_bytes())
    tails = {name: Strangers(*stored[name].tolist()) for name in _TAILS}
    network = {name.removeprefix("network."): each for name, each in stored.items() if "network." in name}
    calibration = Calibration(space=Space(stored["centre"], stored["basis"]), **tails)
    return Aggregator(calibration, network, f"saan-{manifest.sha256_of(path)[:12]}")
