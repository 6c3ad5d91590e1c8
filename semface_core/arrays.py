"""Named arrays to bytes and back, in a format that cannot carry code."""

import numpy as np
import safetensors.numpy

from semface_core.types import Arrays


def dump(arrays: Arrays) -> bytes:
    # safetensors writes an array's buffer as it lies in memory, which scrambles a transposed view.
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def load(data: bytes | memoryview) -> Arrays:
    return safetensors.numpy.load(bytes(data))
