"""Upright, timed frames from an untrusted video file."""

import itertools
from collections.abc import Generator, Iterator
from typing import IO

import av

from semface_core.errors import RefusedInputError
from semface_core.video.containers import LIMITS, Limits, Part, open_container, pictures_in
from semface_core.video.frames import Frame, Orientation, deinterlaced, within
from semface_core.video.people import clock
from semface_core.video.recordings import Recording
from semface_core.video.shapes import NO_CORRECTIONS, Corrections, shown_size, stretched, usual_shape

_CLOCK_JUMP_S = 10.0
"""In a recorder's stream a longer step is a jump of its clock; ffmpeg's dts_delta_threshold."""
_MISSING_END_S = 0.5
_NO_TIME_S = 0.002
_GIF_TRAILER = b"\0;"
_WITHOUT_RATE = ("mjpeg", "jpeg_pipe", "mpjpeg")
_END_AS_DURATION = ("matroska,webm", "flv", "nut")
"""These may state the time of their last frame as their duration, wherever their clock starts."""
_MOST_NESTED = 16
"""Joined transport streams of this many different makes are read."""
_SMALLEST_JOINED = 5 * 188

Decoded = tuple[av.VideoFrame, av.VideoStream]


class Clip(Recording):
    def __init__(
        self, file: IO[bytes], corrections: Corrections = NO_CORRECTIONS, limits: Limits = LIMITS
    ) -> None:
        super().__init__()
        self._limits, self._corrections = limits, corrections
        self._file = Part(file)
        self._container = open_container(self._file, limits)
        self._format = self._container.format.name
        self._errors: list[float] = []
        self._data_until = 0.0
        self._unread_bytes = 0
        """Of video streams other than the one that is read."""
        self._decoded = self._decode(self._container, self._file)
        try:
            self._check_declared()
            self._read_first()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._decoded.close()
        self._container.close()

    def _check_declared(self) -> None:
        container, streams = self._container, pictures_in(self._container)
        if not streams:
            raise RefusedInputError("This file is not a video: it has no picture in it.")
        codec = streams[0].codec_context
        if codec is None:
            raise RefusedInputError("This video's codec is not supported. Export it as H.264 or HEVC.")
        if codec.width * codec.height > self._limits.pixels:
            raise RefusedInputError(
                f"This video's frames are {codec.width} x {codec.height} pixels; "
                f"the limit is {self._limits.pixels / 1e6:.3g} megapixels."
            )
        self.codec: str = codec.name
        self._start, stated = (
            max(each or 0, 0) / av.time_base for each in (container.start_time, container.duration)
        )
        is_an_end = self._format in _END_AS_DURATION and stated > self._start
        self.duration = stated - self._start * is_an_end or None
        self._clock_jumps = bool(container.format.flags & av.format.Flags.ts_discont.value)
        self.clock = self._start if self._format == "dhav" else None
        if self.duration and self.duration > self._limits.seconds and not self._clock_jumps:
            raise RefusedInputError(
                f"This video lasts {self.duration / 60:.0f} minutes; the limit is "
                f"{self._limits.seconds / 60:.0f}. Cut it into parts."
            )

    def _read_first(self) -> None:
        first = next(self._decoded, None)
        if first is None:
            raise RefusedInputError(
                "Not one frame of this video could be read. It is damaged or encrypted, or its frames are "
                f"over the limit of {self._limits.pixels / 1e6:.3g} megapixels."
            )
        self._first = frame, self._stream = first
        self._orientation = Orientation.of(frame)
        # Recorders often store pixels that are not square. A ratio beyond 4 is a damaged header.
        stretch = float(self._stream.sample_aspect_ratio or 1)
        size = stretched(frame.width, frame.height, stretch if 0.25 <= stretch <= 4 else 1)
        self.shape = self._corrections.shape or ("stored" if self._orientation.swap else usual_shape(*size))
        self.width, self.height = shown_size(*(size[::-1] if self._orientation.swap else size), self.shape)

    def _decode(
        self, container: av.container.InputContainer, part: Part, depth: int = 0
    ) -> Generator[Decoded, None, None]:
        streams = [each for each in pictures_in(container) if each.codec_context]
        for each in streams:
            each.codec_context.options = {"max_pixels": str(self._limits.pixels)}
        # Transport streams can be joined end to end, and then the first to speak is the first to read.
        joinable = container.format.name == "mpegts"
        stream = None if joinable or not streams else streams[0]
        reached, last_time = 0, None
        try:
            # Every stream, because the declared duration is that of the longest, which may be the sound.
            for packet in container.demux():
                if not packet.size:
                    continue
                if packet.pts is not None:
                    end = float((packet.pts + (packet.duration or 0)) * packet.time_base)
                    self._data_until = max(self._data_until, end)
                if stream is None and packet.stream in streams:
                    stream = packet.stream
                if packet.stream is not stream:
                    self._unread_bytes += packet.size * (packet.stream in streams)
                    continue
                if joinable and packet.pos is not None and packet.dts is not None:
                    time = float(packet.dts * packet.time_base)
                    if last_time is not None and not 0 <= time - last_time < 1:
                        yield from self._joined(stream, part.cut(reached, packet.pos), depth)
                    reached, last_time = packet.pos + packet.size, time
                yield from self._decode_packet(stream, packet)
        except av.FFmpegError:
            self._note_error()
        if stream is not None:
            yield from self._decode_packet(stream, None)
            if reached:
                yield from self._joined(None, part.cut(reached), depth)

    def _joined(self, interrupted: av.VideoStream | None, gap: Part, depth: int) -> Iterator[Decoded]:
        """Another recorder's stream in a gap of this one. PyAV hides streams that begin late in a file."""
        if gap.size < _SMALLEST_JOINED:
            return
        try:
            container = open_container(gap, self._limits)
        except RefusedInputError:
            return
        with container:
            if not any(each.codec_context and each.codec_context.width for each in pictures_in(container)):
                return
            if depth == _MOST_NESTED:
                self._unread_bytes += self._file.size
                return
            if interrupted:
                yield from self._decode_packet(interrupted, None)
                interrupted.codec_context.flush_buffers()
            self._unread_bytes -= gap.size
            yield from self._decode(container, gap, depth + 1)

    def _decode_packet(self, stream: av.VideoStream, packet: av.Packet | None) -> list[Decoded]:
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            self._note_error()
            return []
        if (packet is not None and packet.is_corrupt) or any(frame.is_corrupt for frame in frames):
            self._note_error()
        return [(frame, stream) for frame in frames]

    def _note_error(self) -> None:
        self._errors.append(self.read_until)

    def frames(self) -> Iterator[Frame]:
        return deinterlaced(self._timed(), always=self._corrections.deinterlace)

    def _timed(self) -> Iterator[Frame]:
        size = within((self.width, self.height))
        offset, time, playing, tick, usual = None, 0.0, None, 0.0, 0.0
        for count, (stored, stream) in enumerate(itertools.chain([self._first], self._decoded), 1):
            if joined := stream is not playing:
                playing, tick, usual = stream, float(stream.time_base), 1 / float(stream.guessed_rate or 25)
            # AVI has no presentation times: with B-frames, only the decoding times come out in order.
            ticks = stored.dts if self._format == "avi" or stored.pts is None else stored.pts
            if ticks is None:
                time = self.read_until
            else:
                stamp = ticks * tick
                if offset is None or joined or self._jumped(stamp + offset - time):
                    if offset is not None:
                        skipped = stamp + offset - self.read_until
                        self.breaks.append((self.read_until, skipped if skipped > 0 and not joined else None))
                    offset = self.read_until - stamp
                time = max(stamp + offset, time)
            if time > self._limits.seconds or count > self._limits.frames:
                self.damage = f"Reading stopped at {clock(self.read_until)}, the limit of a video's length."
                return
            self.read_until = time + (
                stored.duration * tick if stored.duration * tick > _NO_TIME_S else usual
            )
            yield Frame(time, stored, size, self._orientation)
        self.damage = " ".join(filter(None, [self._describe_damage(), *self._caveats()]))

    def _jumped(self, step: float) -> bool:
        return step < -1 or (self._clock_jumps and step > _CLOCK_JUMP_S)

    def _describe_damage(self) -> str:
        reached, read = clock(self.read_until), self._data_until - self._start
        if self.duration and not self._clock_jumps and 0 < read < self.duration - _MISSING_END_S:
            return f"This file is cut short: reading stopped at {reached} of {clock(self.duration)}."
        if self._lacks_its_end():
            return f"This file is cut short: reading stopped at {reached}."
        # Where two recordings were joined, FFmpeg misses the packets that would have followed the first.
        joins = {round(time) + step for time, _skipped in self.breaks for step in (-1, 0)}
        if errors := [time for time in self._errors if round(time) not in joins]:
            places = " to ".join(dict.fromkeys([clock(errors[0]), clock(errors[-1])]))
            return f"This file is damaged near {places}. The rest was read, up to {reached}."
        return ""

    def _caveats(self) -> Iterator[str]:
        if self._unread_bytes > 0:
            yield "This file holds more than one picture, and only one was read. Export each camera alone."
        if self._format in _WITHOUT_RATE:
            yield "This file states no frame rate, so its times assume 25 frames a second."

    def _lacks_its_end(self) -> bool:
        """For files whose duration FFmpeg works out from what is left of them."""
        if self._format == "gif":
            self._file.seek(max(self._file.size - 16, 0))
            return _GIF_TRAILER not in self._file.read(16)
        if self._format == "avi":
            return self._data_until < self._stream.frames * self._stream.time_base - _MISSING_END_S
        return any(entry.pos + entry.size > self._file.size for entry in self._stream.index_entries[-1:])
