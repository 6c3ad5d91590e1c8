"""What a person's frames add up to. Imports no model library."""

from collections import Counter
from collections.abc import Iterable
from typing import Protocol, TypeVar

from semface_core.saan.aggregator import MOST_FRAMES

ROUNDING_S = 1e-3


class Rated(Protocol):
    @property
    def time(self) -> float: ...
    @property
    def quality(self) -> float: ...
    @property
    def flaw(self) -> str: ...


Frame = TypeVar("Frame", bound=Rated)


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def best_frames(frames: Iterable[Frame]) -> list[Frame]:
    """The searchable frames that go into a template, in order of time."""
    usable = sorted((frame for frame in frames if not frame.flaw), key=lambda frame: -frame.quality)
    return sorted(usable[:MOST_FRAMES], key=lambda frame: frame.time)


def common_flaw(flaws: Iterable[str]) -> str:
    """Why a person cannot be searched: nothing if any frame can be, and otherwise the usual reason."""
    counts = Counter(flaws)
    return "" if "" in counts else counts.most_common(1)[0][0]


def appearances(spans: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """The spans in order, with those that touch made one."""
    joined: list[tuple[float, float]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1] + ROUNDING_S:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return [(round(start, 3), round(end, 3)) for start, end in joined]


def first_overlap(spans: Iterable[tuple[float, float]]) -> float | None:
    """The first time that lies in two of the spans."""
    reached = -1.0
    for start, end in sorted(spans):
        if start < reached - 2 * ROUNDING_S:
            return start
        reached = max(reached, end)
    return None
