"""Identity vectors from the network of each pack."""

import threading
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from semface_core.errors import MissingModelError
from semface_core.types import Floats, Image
from semface_core.vision import geometry, manifest, packs, runtime
from semface_core.vision.geometry import Mesh
from semface_core.vision.warping import warp

if TYPE_CHECKING:
    from semface_core.vision.dlib_resnet import DlibResNet

BATCH = 16

# dlib's get_face_chip_details, with a padding of a quarter: four eye corners and the base of the nose.
_DLIB_POINTS = [[263], [362], [33], [133], [geometry.NOSE_BASE]]
_DLIB_TEMPLATE = 100 * (
    np.array(
        [[0.85957, 0.2135], [0.64606, 0.22897], [0.12058, 0.21373], [0.33409, 0.22906], [0.49011, 0.6278]]
    )
    + 0.25
)
# InsightFace's template, which SFace shares: the eyes, the tip of the nose and the corners of the mouth.
_ARCFACE_POINTS = [geometry.LEFT_EYE, geometry.RIGHT_EYE, [geometry.NOSE_TIP], [61], [291]]
_ARCFACE_TEMPLATE = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)

Network = Callable[[Image], Floats]


class Embedder:
    """Loads on first use, and may be shared between threads. Get one from `embedder_for`."""

    def __init__(self, pack: str) -> None:
        self.pack = pack
        self.model_id = packs.identity_model_id(pack)
        self.size = 150 if pack == "base" else 112
        self._points = _DLIB_POINTS if pack == "base" else _ARCFACE_POINTS
        self._template: Floats = _DLIB_TEMPLATE if pack == "base" else _ARCFACE_TEMPLATE
        self._network: Network | None = None
        self._loading = threading.Lock()

    def transform(self, mesh: Mesh) -> Floats:
        """From the pixels of the mesh's image to those of the network's crop."""
        points = np.array([mesh.points[group, :2].mean(axis=0) for group in self._points])
        return geometry.fit_similarity(points, self._template)

    def align(self, image: Image, mesh: Mesh) -> Image:
        return warp(image, self.transform(mesh), self.size, self.size)

    def embed(self, crops: Sequence[Image] | Image) -> Floats:
        """A row per aligned crop (one or more), as the network gives it: not normalised."""
        with self._loading:
            network = self._network = self._network or self._load()
        return np.concatenate(
            [network(np.stack(list(crops[i : i + BATCH]))) for i in range(0, len(crops), BATCH)]
        )

    def _load(self) -> Network:
        if self.pack == "base":
            return lambda crops: dlib_network().describe(crops)[0]
        if self.pack == "sface":  # It scales its input itself.
            return _onnx_network(manifest.SFACE.verified_path(), mean=0, scale=1)
        path = packs.own_arcface_file() or manifest.AURAFACE.verified_path()
        return _onnx_network(path, mean=127.5, scale=127.5)


def embedder_for(pack: str) -> Embedder:
    return _embedder(pack, packs.identity_model_id(pack))


@cache
def _embedder(pack: str, model_id: str) -> Embedder:
    """Keyed by the model too, so that a running worker notices when the user's ONNX file changes."""
    return Embedder(pack)


@cache
def dlib_network() -> "DlibResNet":
    from semface_core.vision.dlib_resnet import DlibResNet

    return DlibResNet(manifest.DLIB_RESNET.read(), runtime.fastest_dtype())


def _onnx_network(path: Path, mean: float, scale: float) -> Network:
    import onnxruntime

    available = onnxruntime.get_available_providers()
    providers = [name for name in ("CUDAExecutionProvider", "CPUExecutionProvider") if name in available]
    advice = "Replace it, or remove it and run `semface pull_models arcface`."
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    try:
        session = onnxruntime.InferenceSession(path, options, providers=providers)
    except Exception as error:  # ONNX Runtime's errors share no other base class.
        raise MissingModelError(f"{path} is not an ONNX network that can be loaded. {advice}") from error
    source = session.get_inputs()[0]
    if source.shape[1:] != [3, 112, 112] or source.type != "tensor(float)":
        raise MissingModelError(f"{path} does not take float images of 3 x 112 x 112. {advice}")

    def network(crops: Image) -> Floats:
        pixels = (crops.transpose(0, 3, 1, 2).astype(np.float32, order="C") - mean) / scale
        batches = pixels[:, None] if source.shape[0] == 1 else [pixels]
        vectors = [session.run(None, {source.name: batch})[0] for batch in batches]
        return np.concatenate(vectors).reshape(len(crops), -1)

    return network
