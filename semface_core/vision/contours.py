"""MediaPipe's attention mesh: the 468 points with finer lips and eyelids, and ten points on the irises.

The published graph has three operators that LiteRT lacks. They only cut the lips and eyes out of a feature
map and put the answers back, so the graph is split around them and that geometry is done here.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import cv2
import numpy as np

from semface_core.types import Floats, Image
from semface_core.vision import manifest
from semface_core.vision.landmarker import INPUT
from semface_core.vision.outline import mirrored
from semface_core.vision.runtime import LiteModel

# Tensor numbers in the graph, whose digest is pinned.
_TRUNK = ((0,), (186, 35))
_HEADS = ((199, 200, 201), (697, 700, 704, 703, 707))
_STRIDE = 4
_CROP = 16


class Contours:
    """Loads on first use, and may be shared between threads."""

    def __init__(self) -> None:
        self._trunk = LiteModel(partial(_subgraph, *_TRUNK))
        self._heads = LiteModel(partial(_subgraph, *_HEADS))

    def trace_both_ways(self, crop: Image) -> tuple[Floats, Floats]:
        """The crop's points, and those of its mirror image mirrored back (so each is its twin's)."""
        return self.trace(crop), mirrored(self.trace(crop[:, ::-1]), INPUT)

    def trace(self, crop: Image) -> Floats:
        """478 x 3 points in the pixels of a crop such as `landmarker.crop_transform` cuts."""
        mesh, features = self._trunk(crop * np.float32(1 / 255))
        mesh = mesh.reshape(-1, 3)
        frames = [_frame(mesh, options) for options in _crop_options()]
        outputs = self._heads(*(_sample(features[0], *frame) for frame in frames))
        *outlines, left_iris, right_iris = (
            points[0] @ linear.T + origin
            for points, (linear, origin) in zip(outputs, frames + frames[1:], strict=True)
        )
        for options, outline in zip(_crop_options(), outlines, strict=True):
            mesh[options["subset_idxs"], :2] = outline
        depths = np.repeat(mesh[[[33, 133], [263, 362]], 2].mean(axis=1), len(left_iris))
        return np.vstack([mesh, np.column_stack([np.vstack([left_iris, right_iris]), depths])]) - [
            0.5,
            0.5,
            0,
        ]


def _frame(mesh: Floats, options: dict[str, Any]) -> tuple[Floats, Floats]:
    """The linear part and the origin of the map from a head's coordinates to the crop's."""
    x, y = mesh[options["right_rotation_idx"], :2] - mesh[options["left_rotation_idx"], :2]
    axes = np.array([[x, -y], [y, x]]) / max(np.hypot(x, y), 1e-6)
    level = mesh[options["subset_idxs"], :2] @ axes
    low, high = level.min(axis=0), level.max(axis=0)
    size = options["scale_x"] * (high - low)
    return axes * size / (_CROP * _STRIDE), axes @ (low + high - size) / 2


def _sample(features: Floats, linear: Floats, origin: Floats) -> Floats:
    matrix = np.column_stack([linear, origin / _STRIDE + linear @ [0.5, 0.5] - 0.5])
    return cv2.warpAffine(features, matrix, (_CROP, _CROP), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)


def _graph() -> Any:
    from ai_edge_litert.schema_py_generated import ModelT

    return ModelT.InitFromPackedBuf(manifest.CONTOURS.read(), 0)


@cache
def _crop_options() -> list[dict[str, Any]]:
    """For the lips, the left eye and the right eye: which points bound each, and which level it."""
    from flatbuffers import flexbuffers

    model = _graph()
    return [
        flexbuffers.Loads(bytes(operator.customOptions))
        for operator in model.subgraphs[0].operators
        if model.operatorCodes[operator.opcodeIndex].customCode == b"Landmarks2TransformMatrix"
    ]


@cache
def _subgraph(inputs: Sequence[int], outputs: Sequence[int]) -> bytes:
    """A model of only those operators that lead from `inputs` to `outputs`."""
    import flatbuffers

    model = _graph()
    graph = model.subgraphs[0]
    needed, kept = set(outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs).difference(inputs):
            kept.append(operator)
            needed.update(operator.inputs)
    graph.operators, graph.inputs, graph.outputs = kept[::-1], list(inputs), list(outputs)
    builder = flatbuffers.Builder(1 << 22)
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
