"""One or more photos, read as a recording."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import IO

import av
import numpy as np

from semface_core.errors import RefusedInputError
from semface_core.types import Image
from semface_core.video.frames import Frame, Size, within
from semface_core.video.recordings import Recording
from semface_core.video.shapes import Corrections, shown_size
from semface_core.vision.images import decode_image

MOST_STILLS = 32
LARGEST_STILL = 128 * 2**20

Still = tuple[str, Callable[[], IO[bytes]]]
"""A name, and how to open it."""


class Stills(Recording):
    def __init__(self, stills: Sequence[Still], corrections: Corrections) -> None:
        super().__init__()
        require_few(len(stills))
        self._stills, self.shape = stills, corrections.shape or "stored"
        self.duration = self.stills = len(stills)
        self.width, self.height = map(max, zip(*(self._read(each)[1] for each in stills), strict=True))

    def _read(self, still: Still) -> tuple[Image, Size]:
        name, opened = still
        try:
            with opened() as file:
                data = file.read(LARGEST_STILL + 1)
            if len(data) > LARGEST_STILL:
                raise RefusedInputError(
                    f"The file is over the limit of {LARGEST_STILL >> 20} MiB for a still."
                )
            image = decode_image(data)
        except (RefusedInputError, zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
            raise RefusedInputError(f"{name}: {error}" if name else str(error)) from error
        return image, within(shown_size(image.shape[1], image.shape[0], self.shape))

    def frames(self) -> Iterator[Frame]:
        """Each is padded to the shape that holds them all, so that one player can show them."""
        for number, still in enumerate(self._stills):
            image, (width, height) = self._read(still)
            scale = max(width / self.width, height / self.height)
            size = round(self.width * scale), round(self.height * scale)
            upright = Frame(0, av.VideoFrame.from_ndarray(image), (width, height)).image()
            rows, columns = size[1] - height, size[0] - width
            margins = (rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2), (0, 0)
            self.read_until = number + 1
            yield Frame(number, av.VideoFrame.from_ndarray(np.pad(upright, margins)), size)

    def close(self) -> None:
        """Each still is closed as soon as it is read."""


def require_few(count: int) -> None:
    if not 1 <= count <= MOST_STILLS:
        raise RefusedInputError(f"Give 1 to {MOST_STILLS} stills at a time. These are {count:,}.")


def alone(file: IO[bytes]) -> list[Still]:
    file.seek(0)
    return [("", partial(io.BytesIO, file.read(LARGEST_STILL + 1)))]


def zipped(file: IO[bytes]) -> list[Still]:
    """The files of a ZIP, without those that macOS and Windows add to a folder."""
    try:
        archive = zipfile.ZipFile(file)
    except zipfile.BadZipFile as error:
        raise RefusedInputError("This ZIP file is cut short or damaged.") from error
    named = ((each.filename.rpartition("/")[2], each) for each in archive.infolist())
    return [
        (name, partial(archive.open, each))
        for name, each in named
        if name and not name.startswith(".") and name.lower() not in ("thumbs.db", "desktop.ini")
    ]


def bundle(files: Sequence[tuple[str, IO[bytes]]], into: IO[bytes]) -> None:
    """Keep several stills as one file, byte for byte. The same stills always give the same file."""
    require_few(len(files))
    with zipfile.ZipFile(into, "w") as archive:
        for number, (name, file) in enumerate(files, 1):
            file.seek(0)
            archive.writestr(zipfile.ZipInfo(f"{number}/{name.lstrip('.')}"), file.read(LARGEST_STILL + 1))
