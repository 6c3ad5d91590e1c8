import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    """In seconds by the clock. A command has no query count."""

    first: float
    warm: float
    queries: int | None = None

    def __str__(self) -> str:
        first = f" ({self.first * 1000:,.0f})" if self.first > max(2 * self.warm, 0.25) else ""
        return f"{self.warm * 1000:,.0f}{first}"


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started
