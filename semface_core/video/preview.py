"""A copy of a clip that browsers play: upright H.264 on the same clock, with no sound or metadata."""

from fractions import Fraction
from typing import IO, Self

import av
from av.video.reformatter import VideoReformatter

from semface_core.video.decoding import Clip, Frame, Orientation

LONGEST_SIDE = 854
_SHORTEST_STEP_MS = 30
_KEYFRAME_STEP_MS = 2000
_MILLISECOND = Fraction(1, 1000)


class Preview:
    def __init__(self, clip: Clip, file: IO[bytes]) -> None:
        self._clip = clip
        self._output = av.open(file, "w", format="mp4")
        self._stream = self._output.add_stream("libx264", rate=25, options={"preset": "superfast", "bf": "0"})
        self._codec = codec = self._stream.codec_context
        codec.width, codec.height = (side - side % 2 for side in clip.size_within(LONGEST_SIDE))
        codec.pix_fmt = "yuv420p"
        self._stream.time_base = codec.time_base = _MILLISECOND
        self._scaler = VideoReformatter()
        self._last_ms = -_SHORTEST_STEP_MS
        self._keyframe_ms = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._output.mux(self._stream.encode(None))
        self._output.close()

    def add(self, frame: Frame) -> None:
        ms = round(frame.time * 1000)
        if ms - self._last_ms < _SHORTEST_STEP_MS:
            return
        size = self._codec.width, self._codec.height
        picture = frame.stored
        if self._clip.orientation != Orientation():
            picture = av.VideoFrame.from_ndarray(self._clip.image(frame, size))
        picture = self._scaler.reformat(picture, *size, "yuv420p")
        picture.pts, picture.time_base, self._last_ms = ms, _MILLISECOND, ms
        # Frequent keyframes make the timeline seek at once, whatever the source had.
        kinds = av.video.frame.PictureType
        picture.pict_type = kinds.I if ms >= self._keyframe_ms else kinds.NONE
        if ms >= self._keyframe_ms:
            self._keyframe_ms = ms + _KEYFRAME_STEP_MS
        self._output.mux(self._stream.encode(picture))
