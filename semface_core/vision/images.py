"""Image files to upright RGB arrays."""

import io

import numpy as np
import PIL.Image
import pillow_heif
from PIL import ImageOps

from semface_core.errors import RefusedInputError
from semface_core.types import Image

MAX_PIXELS = 80_000_000
# Pillow's other readers are little used for photos, and one of them starts Ghostscript.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")

_DAMAGED = "The image is cut short or damaged."
_TOO_LARGE = f"The image is larger than {MAX_PIXELS // 1_000_000} megapixels."

pillow_heif.register_heif_opener()


def decode_image(data: bytes) -> Image:
    """The first picture in a file, turned as its EXIF tag says, with transparent parts white."""
    if not data:
        raise RefusedInputError("The file is empty.")
    try:
        picture = PIL.Image.open(io.BytesIO(data), formats=FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            raise RefusedInputError(_TOO_LARGE)
        ImageOps.exif_transpose(picture, in_place=True)
        return _to_rgb(picture)
    except PIL.Image.DecompressionBombError as error:
        raise RefusedInputError(_TOO_LARGE) from error
    except PIL.UnidentifiedImageError as error:
        if _starts_like_an_image(data):
            raise RefusedInputError(_DAMAGED) from error
        raise RefusedInputError(
            "The file is not an image that can be read (JPEG, PNG, HEIC, AVIF, WebP, TIFF, BMP or GIF)."
        ) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError) as error:
        raise RefusedInputError(_DAMAGED) from error


def _starts_like_an_image(data: bytes) -> bool:
    return any(accepts and accepts(data[:16]) for _, accepts in map(PIL.Image.OPEN.__getitem__, FORMATS))


def _to_rgb(picture: PIL.Image.Image) -> Image:
    if picture.mode.startswith(("I", "F")):
        # Pillow would clip deep grey to white. Scanners fill 10 to 16 of the bits, so scale by the peak.
        grey = np.nan_to_num(np.asarray(picture, np.float32)).clip(0)
        picture = PIL.Image.fromarray(np.rint(grey * (255 / max(grey.max(), 1e-6))).astype(np.uint8))
    if picture.has_transparency_data:
        white = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(white, picture.convert("RGBA"))
    return np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB"))
