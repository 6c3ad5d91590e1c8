"""Named arrays to bytes and back, in a format that cannot carry code."""

import io
import json
from collections.abc import Iterable, Sequence
from typing import IO, Any

import numpy as np
import safetensors.numpy

from semface_core.types import Arrays

_DTYPES = {"BOOL": "?"} | {
    f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "FIU" for size in (1, 2, 4, 8)
}


def dump(arrays: Arrays, notes: dict[str, str] | None = None) -> bytes:
    # safetensors writes an array's buffer as it lies in memory, which scrambles a transposed view.
    return safetensors.numpy.save(
        {name: np.asarray(array, order="C") for name, array in arrays.items()}, notes
    )


def load(data: bytes | memoryview) -> Arrays:
    return safetensors.numpy.load(bytes(data))


def load_some(file: IO[bytes], names: Iterable[str]) -> Arrays:
    """Reads no more of the file than these arrays. The library can do that only with a path."""
    layout, start = _read_header(file)
    found = {}
    for name in names:
        first, end = layout[name]["data_offsets"]
        file.seek(start + first)
        values = np.frombuffer(file.read(end - first), _DTYPES[layout[name]["dtype"]])
        found[name] = values.reshape(layout[name]["shape"])
    return found


def load_stacked(files: Sequence[bytes]) -> Arrays:
    """Many dumps of arrays with the same names, shapes and types, as read-only arrays with a row for each.

    Such dumps differ only after their header, so it is parsed once and the rest is viewed as a table.
    """
    if not files:
        return {}
    layout, start = _read_header(io.BytesIO(files[0]))
    header = files[0][:start]
    if not all(len(file) == len(files[0]) and file.startswith(header) for file in files):
        # Another version of safetensors may have laid some out in another order.
        loaded = list(map(load, files))
        return {name: np.stack([one[name] for one in loaded]) for name in loaded[0]}
    table = np.frombuffer(b"".join(files), np.uint8).reshape(len(files), -1)[:, start:]
    return {
        name: table[:, slice(*entry["data_offsets"])]
        .view(_DTYPES[entry["dtype"]])
        .reshape(len(files), *entry["shape"])
        for name, entry in layout.items()
    }


def _read_header(file: IO[bytes]) -> tuple[dict[str, Any], int]:
    """Each array's type, shape and offsets, and the position that the offsets count from."""
    length = int.from_bytes(file.read(8), "little")
    return json.loads(file.read(length)), 8 + length
