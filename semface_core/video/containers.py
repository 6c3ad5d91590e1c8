"""Open an untrusted file with FFmpeg, which can then reach no other file or address."""

import io
from dataclasses import dataclass
from functools import cache
from typing import IO

import av

from semface_core.errors import RefusedInputError

_NOT_SELF_CONTAINED = {
    *("concat", "dash", "hls", "image2", "imf", "mlv", "rtp", "sdp", "vobsub", "webm_dash_manifest"),
}
"""These open whatever the file names. With no protocol allowed, one missing from the list still cannot."""
_TEXT_ART = {"adf", "bin", "idf", "tty", "xbin"}
"""These would draw a text file as a video."""


@dataclass(frozen=True)
class Limits:
    bytes: int = 4 * 2**30
    seconds: float = 2 * 3600
    pixels: int = 8192 * 4320
    frames: int = 2 * 3600 * 120


LIMITS = Limits()


class Part:
    """Some of a file's bytes. It has no name, so FFmpeg must choose a format by content."""

    def __init__(self, file: IO[bytes], start: int = 0, stop: int | None = None) -> None:
        self._file, self._start, self._at = file, start, 0
        self.size: int = (file.seek(0, io.SEEK_END) if stop is None else stop) - start

    def cut(self, start: int, stop: int | None = None) -> "Part":
        return Part(self._file, self._start + start, self._start + (self.size if stop is None else stop))

    def read(self, count: int) -> bytes:
        if not 0 <= self._at < self.size:
            return b""
        self._file.seek(self._start + self._at)
        data = self._file.read(min(count, self.size - self._at))
        self._at += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._at = offset + (0, self._at, self.size)[whence]
        return self._at

    def tell(self) -> int:
        return self._at


@cache
def _formats() -> str:
    named = map(av.ContainerFormat, av.formats_available - _NOT_SELF_CONTAINED - _TEXT_ART)
    return ",".join(each.name for each in named if each.is_input and not each.no_file)


def open_container(part: Part, limits: Limits) -> av.container.InputContainer:
    part.seek(0)
    is_mp4 = part.read(8)[4:] == b"ftyp"
    part.seek(0)
    try:
        return av.open(
            part,
            "r",
            container_options={"format_whitelist": _formats(), "protocol_whitelist": "none"},
            # Probing decodes a frame. Some room lets it learn the size of one that we then refuse by name.
            options={"max_pixels": str(2 * limits.pixels)},
        )
    except (av.FFmpegError, OSError) as error:
        if is_mp4:
            raise RefusedInputError(
                "This MP4 or MOV file has no readable index, as happens when a recording or a copy "
                "is cut short. Copy it again from its source."
            ) from error
        raise RefusedInputError(
            "This file is not a video or a still that can be read. If it came from a recorder, "
            "export it as MP4 or AVI with the recorder's own player."
        ) from error


def pictures_in(container: av.container.InputContainer) -> list[av.VideoStream]:
    """Its video streams, without cover art, the best first."""
    best, cover = container.streams.best("video"), av.stream.Disposition.attached_pic
    streams = [each for each in container.streams.video if not each.disposition & cover]
    return sorted(streams, key=lambda each: each is not best)
