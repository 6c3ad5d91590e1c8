"""A decoded frame, and how it is made fit to look at: upright, in its true shape, and without combing."""

import itertools
import math
import struct
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from semface_core.types import Image

LONGEST_SIDE = 3840
"""Larger frames are reduced to this."""
SAMPLES_PER_SECOND = 5
GLANCE_CELL = 4

Size = tuple[int, int]


def within(size: Size, longest_side: int = LONGEST_SIDE) -> Size:
    scale = min(1, longest_side / max(size))
    return max(round(size[0] * scale), 2), max(round(size[1] * scale), 2)


@dataclass(frozen=True)
class Orientation:
    """How to show a stored picture: first swap its axes, then mirror."""

    swap: bool = False
    mirror_x: bool = False
    mirror_y: bool = False

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Orientation":
        # The angle alone would turn a mirrored selfie upside down, so read the whole matrix (display.h).
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
        return cls(True, c < 0, b < 0) if abs(b) > abs(a) else cls(False, a < 0, d < 0)

    def apply(self, image: Image) -> Image:
        turned = image.swapaxes(0, 1) if self.swap else image
        return np.ascontiguousarray(turned[:: -1 if self.mirror_y else 1, :: -1 if self.mirror_x else 1])


class _Scalers(threading.local):
    """One for each job, since a scaler is slow to set up for another size or format."""

    def __init__(self) -> None:
        self.image, self.glance = VideoReformatter(), VideoReformatter()


_scalers = _Scalers()


@dataclass(frozen=True)
class Frame:
    time: float
    """Seconds since the first frame."""
    stored: av.VideoFrame
    size: Size
    """The width and height at which faces are sought in it."""
    orientation: Orientation = Orientation()

    @property
    def slot(self) -> int:
        """Which fifth of a second it falls in. The first frame of each is looked at."""
        return math.floor(self.time * SAMPLES_PER_SECOND + 1e-3)

    def image(self, size: Size | None = None) -> Image:
        return self._scaled(_scalers.image, size or self.size, "rgb24", "BILINEAR")

    @cached_property
    def glance(self) -> Image:
        """Small and grey, for noticing change at little cost."""
        width, height = (-(-side // GLANCE_CELL) for side in self.size)
        return self._scaled(_scalers.glance, (width, height), "gray", "AREA")

    def _scaled(self, scaler: VideoReformatter, size: Size, pixels: str, how: str) -> Image:
        width, height = size[::-1] if self.orientation.swap else size
        scaled = scaler.reformat(self.stored, width, height, pixels, interpolation=how, threads=1)
        return self.orientation.apply(scaled.to_ndarray())


def deinterlaced(frames: Iterable[Frame], *, always: bool) -> Iterator[Frame]:
    """Those that are marked as interlaced, or all, since many recorders do not mark them."""

    def kind(frame: Frame) -> tuple[int, int, str] | None:
        stored = frame.stored
        # The filter refuses smaller pictures.
        is_combed = (always or stored.interlaced_frame) and min(stored.width, stored.height) >= 16
        return (stored.width, stored.height, stored.format.name) if is_combed else None

    runs = itertools.groupby(frames, kind)
    return itertools.chain.from_iterable(_filtered(run, *combed) if combed else run for combed, run in runs)


def _filtered(frames: Iterable[Frame], width: int, height: int, pixels: str) -> Iterator[Frame]:
    graph = av.filter.Graph()
    source = graph.add_buffer(width=width, height=height, format=pixels, time_base=Fraction(1, 1000))
    graph.link_nodes(source, graph.add("bwdif", "mode=send_frame"), graph.add("buffersink")).configure()
    waiting: deque[Frame] = deque()
    for frame in frames:
        graph.push(frame.stored)
        waiting.append(frame)
        # It needs the next frame too, so it runs one behind.
        if len(waiting) > 1:
            yield replace(waiting.popleft(), stored=graph.pull())
    graph.push(None)
    yield replace(waiting.popleft(), stored=graph.pull())
