"""Named arrays to bytes and back, in a format that cannot carry code."""

import json
from collections.abc import Sequence

import numpy as np
import safetensors.numpy

from semface_core.types import Arrays


def dump(arrays: Arrays) -> bytes:
    # safetensors writes an array's buffer as it lies in memory, which scrambles a transposed view.
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def load(data: bytes | memoryview) -> Arrays:
    return safetensors.numpy.load(bytes(data))


def load_stacked(files: Sequence[bytes]) -> Arrays:
    """Many dumps of arrays with the same names, shapes and types, as read-only arrays with a row for each.

    Such dumps differ only after their header, so it is parsed once and the rest is viewed as a table.
    """
    if not files:
        return {}
    header = files[0][: 8 + int.from_bytes(files[0][:8], "little")]
    if not all(len(file) == len(files[0]) and file.startswith(header) for file in files):
        # Another version of safetensors may have laid some out in another order.
        loaded = list(map(load, files))
        return {name: np.stack([one[name] for one in loaded]) for name in loaded[0]}
    table = np.frombuffer(b"".join(files), np.uint8).reshape(len(files), -1)[:, len(header) :]
    layout = json.loads(header[8:])
    return {
        name: table[:, slice(*layout[name]["data_offsets"])]
        .view(first.dtype)
        .reshape(len(files), *first.shape)
        for name, first in load(files[0]).items()
    }
