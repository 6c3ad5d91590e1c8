"""The model packs and how to compare their identity vectors. Imports no model library."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from semface_core.errors import MissingModelError, RefusedInputError
from semface_core.types import Floats
from semface_core.vision import manifest

PACKS = ("base", "sface", "arcface")
DEFAULT_PACK = "base"

FEATURES_VERSION = "4"
"""Stored beside each photo's features. Raise it when a network or a feature changes."""


@dataclass(frozen=True)
class Thresholds:
    """Values of `similarity` for one model."""

    same_person: float
    """One pair of different people in a thousand reaches it, and nine in ten pairs of one person."""
    duplicate: float
    """One pair in a million does. Two subjects this alike are flagged as one face under two names."""
    calibrated: bool
    """Whether we measured these, or took them from the model's publisher or by convention."""


_THRESHOLDS = {
    "base": Thresholds(same_person=0.926, duplicate=0.961, calibrated=True),
    "sface": Thresholds(same_person=0.363, duplicate=0.55, calibrated=False),
    "arcface": Thresholds(same_person=0.3, duplicate=0.5, calibrated=False),
}


def check_pack(pack: str) -> str:
    if pack not in PACKS:
        raise RefusedInputError(f"There is no model pack called {pack!r}. Choose from {', '.join(PACKS)}.")
    return pack


def own_arcface_file() -> Path | None:
    """The user's own ArcFace-style network, which takes the place of the published one."""
    folder = manifest.models_folder() / "arcface"
    found = [path for path in folder.glob("*") if path.suffix.lower() == ".onnx"]
    if len(found) > 1:
        raise MissingModelError(
            f"{folder} holds several networks. Keep one, or none and run `semface pull_models arcface`."
        )
    return found[0] if found else None


def files_of(pack: str) -> list[manifest.ModelFile]:
    """Every pack needs `base` too, because attributes are estimated from its models."""
    wanted = {"base"} if check_pack(pack) == "arcface" and own_arcface_file() else {"base", pack}
    return [file for file in manifest.FILES if file.pack in wanted]


def is_pulled(pack: str) -> bool:
    """Whether the pack's files are there. Their contents are checked when they are loaded."""
    return all(file.path.is_file() for file in files_of(pack))


def identity_model_id(pack: str) -> str:
    """Names the network behind a pack's vectors. Compare only vectors with the same id."""
    if check_pack(pack) == "base":
        return "dlib-resnet-v1"
    if pack == "sface":
        return "sface-2021dec"
    own = own_arcface_file()
    return f"arcface-{manifest.sha256_of(own)[:16]}" if own else "auraface-v1"


def thresholds(pack: str) -> Thresholds:
    return _THRESHOLDS[check_pack(pack)]


def unit(vectors: Floats) -> Floats:
    """Vectors (in the last axis) scaled to length one."""
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def similarity(first: Floats, second: Floats) -> Floats:
    """The cosine between each vector of `first` and each of `second`."""
    return unit(first) @ unit(second).T
