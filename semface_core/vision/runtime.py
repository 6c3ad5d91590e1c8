"""What the stages share: LiteRT interpreters, and the number format and threads of torch."""

import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

from semface_core.types import Floats


class LiteModel(threading.local):
    """A LiteRT model. An interpreter is not thread-safe, so each thread loads its own on first use."""

    def __init__(self, read: Callable[[], bytes]) -> None:
        self._read = read
        self._interpreter: Any = None

    def __call__(self, *inputs: Floats) -> list[Floats]:
        if self._interpreter is None:
            self._load()
        for index, values in zip(self._inputs, inputs, strict=True):
            self._interpreter.set_tensor(index, values[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]

    def _load(self) -> None:
        from ai_edge_litert.interpreter import Interpreter

        interpreter = Interpreter(model_content=self._read(), num_threads=1)
        interpreter.allocate_tensors()
        self._inputs = [source["index"] for source in interpreter.get_input_details()]
        self._outputs = [output["index"] for output in interpreter.get_output_details()]
        self._interpreter = interpreter


@cache
def fastest_dtype() -> Any:
    """bfloat16 where the processor multiplies it natively, which is several times faster."""
    import torch

    return torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
