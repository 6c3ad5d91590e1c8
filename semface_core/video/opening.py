"""Tell a video from stills by content, whatever the file is called."""

import io
import itertools
from typing import IO

import PIL.Image

from semface_core.errors import RefusedInputError
from semface_core.video import stills
from semface_core.video.containers import LIMITS, Limits
from semface_core.video.decoding import Clip
from semface_core.video.recordings import Recording
from semface_core.video.shapes import NO_CORRECTIONS, Corrections
from semface_core.vision.images import FORMATS

_ANIMATIONS = ("GIF", "PNG", "WEBP", "AVIF")


def open_recording(
    file: IO[bytes], corrections: Corrections = NO_CORRECTIONS, limits: Limits = LIMITS
) -> Recording:
    size = file.seek(0, io.SEEK_END)
    if size == 0:
        raise RefusedInputError("This file is empty.")
    if size > limits.bytes:
        raise RefusedInputError(f"This file is over the limit of {limits.bytes / 2**30:.3g} GiB for a video.")
    file.seek(0)
    if file.read(4) == b"PK\3\4":
        return stills.Stills(stills.zipped(file), corrections)
    if _is_a_still(file, limits):
        return stills.Stills(stills.alone(file), corrections)
    return Clip(file, corrections, limits)


def _is_a_still(file: IO[bytes], limits: Limits) -> bool:
    try:
        picture = PIL.Image.open(file, formats=FORMATS)
        if picture.format != "JPEG":
            return not (picture.format in _ANIMATIONS and getattr(picture, "is_animated", False))
    except PIL.Image.DecompressionBombError:
        return True
    except (OSError, ValueError, EOFError, IndexError):
        return False
    # Bare MJPEG is one JPEG after another. A phone's photo may hide a second picture, but not two like it.
    try:
        with Clip(file, limits=limits) as clip:
            sizes = [(each.stored.width, each.stored.height) for each in itertools.islice(clip.frames(), 3)]
    except RefusedInputError:
        return True
    return sizes.count(picture.size) < 3
