"""A copy of a recording that browsers play: upright H.264 on the same clock, with no sound or metadata."""

from fractions import Fraction
from typing import IO, Self

import av
from av.video.reformatter import VideoReformatter

from semface_core.video.changes import changed_pixels
from semface_core.video.frames import Frame, Orientation, within
from semface_core.video.recordings import Recording

LONGEST_SIDE = 854
_SHORTEST_STEP_MS = 30
_LONGEST_STEP_MS = 4000
_KEYFRAME_EVERY = 50
"""Frequent keyframes make the timeline seek at once, whatever the source had."""
_GRAIN_SHARE = 5e-5
_MOTION_SHARE = 1e-3
"""Of the picture. A smaller change, such as the tick of a clock, is shown five times a second."""
_MILLISECOND = Fraction(1, 1000)


class Preview:
    """While nothing changes, the last frame stays on screen and few more are encoded."""

    def __init__(self, recording: Recording, file: IO[bytes]) -> None:
        self._output = av.open(file, "w", format="mp4")
        options = {"preset": "superfast", "bf": "0", "g": str(_KEYFRAME_EVERY)}
        self._stream = self._output.add_stream("libx264", rate=25, options=options)
        self._codec = codec = self._stream.codec_context
        size = within((recording.width, recording.height), LONGEST_SIDE)
        codec.width, codec.height = (side - side % 2 for side in size)
        codec.pix_fmt = "yuv420p"
        self._stream.time_base = codec.time_base = _MILLISECOND
        self._scaler = VideoReformatter()
        self._last_ms = -_LONGEST_STEP_MS
        self._latest: Frame | None = None
        self._shown: Frame | None = None
        self._is_moving = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._latest:
            self._encode(self._latest)
        self._output.mux(self._stream.encode(None))
        self._output.close()

    def add(self, frame: Frame) -> None:
        is_due = self._is_moving
        if self._latest is None or frame.slot > self._latest.slot:
            share = 1.0
            if self._shown and self._shown.size == frame.size:
                share = changed_pixels(self._shown.glance, frame.glance) / (frame.size[0] * frame.size[1])
            self._is_moving = share >= _MOTION_SHARE
            if is_due := share >= _GRAIN_SHARE or frame.time * 1000 - self._last_ms >= _LONGEST_STEP_MS:
                self._shown = frame
        self._latest = frame
        if is_due:
            self._encode(frame)

    def _encode(self, frame: Frame) -> None:
        ms = round(frame.time * 1000)
        if ms - self._last_ms < (1 if frame is self._shown else _SHORTEST_STEP_MS):
            return
        size = self._codec.width, self._codec.height
        picture = frame.stored
        if frame.orientation != Orientation():
            picture = av.VideoFrame.from_ndarray(frame.image(size))
        picture = self._scaler.reformat(picture, *size, "yuv420p", threads=1)
        picture.pts, picture.time_base, self._last_ms = ms, _MILLISECOND, ms
        picture.pict_type = av.video.frame.PictureType.NONE
        self._output.mux(self._stream.encode(picture))
