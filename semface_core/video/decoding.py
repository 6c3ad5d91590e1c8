"""Upright, timed frames from an untrusted video file."""

import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Self

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from semface_core.errors import RefusedInputError
from semface_core.types import Image
from semface_core.video.people import clock

FORMATS = "MP4, MOV, MKV, WebM, AVI, MPEG or GIF"
# FFmpeg picks a demuxer by content, and its playlist demuxers (hls, concat, dash) open whatever the file
# names. None of these does, and with no protocol allowed, none could.
_CONFINED = {
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,mpegvideo,gif,h264,hevc",
    "protocol_whitelist": "none",
}
_CLOCK_JUMP_S = 10.0
"""In MPEG streams a longer step is a restart of the recorder's clock; ffmpeg's dts_delta_threshold."""
LONGEST_SIDE = 3840
"""Larger frames are reduced to this."""
_MISSING_END_S = 0.5
_GIF_TRAILER = b"\0;"


@dataclass(frozen=True)
class Limits:
    bytes: int = 4 * 2**30
    seconds: float = 2 * 3600
    pixels: int = 8192 * 4320
    frames: int = 2 * 3600 * 120


LIMITS = Limits()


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


@dataclass(frozen=True)
class Frame:
    time: float
    """Seconds since the first frame."""
    stored: av.VideoFrame


class Clip:
    """An open video. Opening refuses what is no video or is over the limits; `frames` reads it once."""

    def __init__(self, file: IO[bytes], limits: Limits = LIMITS) -> None:
        self._limits = limits
        self._file, self._size = file, file.seek(0, io.SEEK_END)
        self._container = _open(file, self._size, limits)
        self._scaler = VideoReformatter()
        self.read_until = 0.0
        self.damage = ""
        """After reading: a sentence on what could not be read, or nothing."""
        self._errors: list[float] = []
        self._data_until = 0.0
        try:
            self._start()
        except BaseException:
            self._container.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._container.close()

    def _start(self) -> None:
        cover = av.stream.Disposition.attached_pic
        streams = [each for each in self._container.streams.video if not each.disposition & cover]
        if not streams:
            raise RefusedInputError("This file has no video in it.")
        best = self._container.streams.best("video")
        self._stream = stream = best if best in streams else streams[0]
        codec = stream.codec_context
        if codec is None:
            raise RefusedInputError("This video's codec is not supported. Export it as H.264 or HEVC.")
        if codec.width * codec.height > self._limits.pixels:
            raise RefusedInputError(
                f"This video's frames are {codec.width} x {codec.height} pixels; "
                f"the limit is {self._limits.pixels / 1e6:.3g} megapixels."
            )
        codec.options = {"max_pixels": str(self._limits.pixels)}
        self.codec: str = codec.name
        self.duration: float | None = (self._container.duration or 0) / av.time_base or None
        """As the file declares it, which may be wrong."""
        self._clock_restarts = bool(self._container.format.flags & av.format.Flags.ts_discont.value)
        if self.duration and self.duration > self._limits.seconds and not self._clock_restarts:
            raise RefusedInputError(
                f"This video lasts {self.duration / 60:.0f} minutes; the limit is "
                f"{self._limits.seconds / 60:.0f}. Cut it into parts."
            )
        self._decoded = self._decode()
        self._first = next(self._decoded, None)
        if self._first is None:
            raise RefusedInputError(
                "Not one frame of this video could be read. It is damaged, or its frames are over the "
                f"limit of {self._limits.pixels / 1e6:.3g} megapixels."
            )
        self.orientation = Orientation.of(self._first)
        # Recorders often store pixels that are not square. A ratio beyond 4 is a damaged header.
        stretch = float(stream.sample_aspect_ratio or 1)
        stretch = stretch if 0.25 <= stretch <= 4 else 1
        size = round(self._first.width * max(stretch, 1)), round(self._first.height / min(stretch, 1))
        self.width, self.height = size[::-1] if self.orientation.swap else size

    def _decode(self) -> Iterator[av.VideoFrame]:
        try:
            # Every stream, because the declared duration is that of the longest, which may be the sound.
            for packet in self._container.demux():
                if packet.pts is not None:
                    end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self._data_until = max(self._data_until, end)
                if packet.stream is self._stream:
                    yield from self._decode_packet(packet)
        except av.FFmpegError:
            self._note_error()
            yield from self._decode_packet(None)

    def _decode_packet(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        try:
            frames = self._stream.decode(packet)
        except av.FFmpegError:
            self._note_error()
            return []
        if (packet is not None and packet.is_corrupt) or any(frame.is_corrupt for frame in frames):
            self._note_error()
        return frames

    def _note_error(self) -> None:
        self._errors[1:] = [self.read_until]

    def frames(self) -> Iterator[Frame]:
        """Every readable frame, with times that never go back."""
        usual = 1 / float(self._stream.guessed_rate or 25)
        # AVI has no presentation times: with B-frames, only the decoding times come out in order.
        by_dts = self._container.format.name == "avi"
        offset = time = None
        stored, count = self._first, 0
        while stored is not None:
            ticks = stored.dts if by_dts else stored.pts
            stamp = None if ticks is None else float(ticks * self._stream.time_base)
            if stamp is not None and (offset is None or self._jumped(stamp + offset - (time or 0))):
                offset = self.read_until - stamp
            time = self.read_until if stamp is None or offset is None else max(stamp + offset, time or 0)
            count += 1
            if time > self._limits.seconds or count > self._limits.frames:
                self.damage = f"Reading stopped at {clock(self.read_until)}, the limit of a video's length."
                return
            self.read_until = time + (float(stored.duration * self._stream.time_base) or usual)
            yield Frame(time, stored)
            stored = next(self._decoded, None)
        self.damage = self._describe_damage()

    def _jumped(self, step: float) -> bool:
        return step < -1 or (self._clock_restarts and step > _CLOCK_JUMP_S)

    def _describe_damage(self) -> str:
        reached = clock(self.read_until)
        if self.duration and not self._clock_restarts and self._data_until < self.duration - _MISSING_END_S:
            return f"This file is cut short: reading stopped at {reached} of {clock(self.duration)}."
        if self._lacks_its_end():
            return f"This file is cut short: reading stopped at {reached}."
        if self._errors:
            places = " to ".join(dict.fromkeys(map(clock, self._errors)))
            return f"This file is damaged near {places}. The rest was read, up to {reached}."
        return ""

    def _lacks_its_end(self) -> bool:
        """For files whose duration FFmpeg works out from what is left of them."""
        if self._container.format.name == "gif":
            self._file.seek(max(self._size - 16, 0))
            return _GIF_TRAILER not in self._file.read()
        if self._container.format.name == "avi":
            return self._data_until < self._stream.frames * self._stream.time_base - _MISSING_END_S
        return any(entry.pos + entry.size > self._size for entry in self._stream.index_entries[-1:])

    def size_within(self, longest_side: int = LONGEST_SIDE) -> tuple[int, int]:
        scale = min(1, longest_side / max(self.width, self.height))
        return max(round(self.width * scale), 2), max(round(self.height * scale), 2)

    def image(self, frame: Frame, size: tuple[int, int]) -> Image:
        """The frame upright, at this width and height, even if the stream changes size on the way."""
        width, height = size[::-1] if self.orientation.swap else size
        return self.orientation.apply(
            self._scaler.reformat(frame.stored, width, height, "rgb24").to_ndarray()
        )


def _open(file: IO[bytes], size: int, limits: Limits) -> av.container.InputContainer:
    if size == 0:
        raise RefusedInputError("This file is empty.")
    if size > limits.bytes:
        raise RefusedInputError(f"This file is over the limit of {limits.bytes / 2**30:.3g} GiB for a video.")
    file.seek(0)
    is_mp4 = file.read(8)[4:] == b"ftyp"
    file.seek(0)
    try:
        return av.open(
            file,
            "r",
            container_options=_CONFINED,
            # Probing decodes a frame. Some room lets it learn the size of one that we then refuse by name.
            options={"max_pixels": str(2 * limits.pixels)},
        )
    except (av.FFmpegError, OSError) as error:
        if is_mp4:
            raise RefusedInputError(
                "This MP4 or MOV file has no readable index, as happens when a recording or a copy "
                "is cut short. Copy it again from its source."
            ) from error
        raise RefusedInputError(f"This file is not a video in a supported format ({FORMATS}).") from error
