"""Image files to upright RGB arrays."""

import io
from contextlib import suppress

import numpy as np
import PIL.Image
import pillow_heif
from PIL import ExifTags, ImageCms
from PIL.Image import Transpose

from semface_core.errors import RefusedInputError
from semface_core.types import Image

MAX_PIXELS = 80_000_000
# Pillow's other readers are little used for photos, and one of them starts Ghostscript.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "PPM", "JPEG2000")

_DAMAGED = "The image is cut short or damaged."
_TOO_LARGE = f"The image is larger than {MAX_PIXELS // 1_000_000} megapixels."

_UPRIGHT = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}
_SRGB = ImageCms.createProfile("sRGB")

pillow_heif.register_heif_opener()


def decode_image(data: bytes, enough: int | None = None) -> Image:
    """The first picture in a file, in sRGB, turned as its EXIF tag says, with transparent parts white.

    A JPEG is decoded at a half, a quarter or an eighth of its size if that leaves `enough` pixels along it.
    """
    if not data:
        raise RefusedInputError("The file is empty.")
    try:
        picture = PIL.Image.open(io.BytesIO(data), formats=FORMATS)
        if picture.width * picture.height > MAX_PIXELS:
            raise RefusedInputError(_TOO_LARGE)
        if enough and (shrink := max(picture.size) // enough) > 1:
            picture.draft(None, (max(picture.width // shrink, 1), max(picture.height // shrink, 1)))
        picture.load()
        turn, in_srgb = _turn_of(picture), _to_srgb(picture)
        return np.asarray(in_srgb if turn is None else in_srgb.transpose(turn))
    except RefusedInputError:
        raise
    except PIL.Image.DecompressionBombError as error:
        raise RefusedInputError(_TOO_LARGE) from error
    except PIL.UnidentifiedImageError as error:
        if _starts_like_an_image(data):
            raise RefusedInputError(_DAMAGED) from error
        raise RefusedInputError(
            "The file is not an image that can be read (JPEG, PNG, HEIC, AVIF, WebP, TIFF, BMP or GIF)."
        ) from error
    except Exception as error:  # Pillow's readers fail on damaged files with errors of any class.
        raise RefusedInputError(_DAMAGED) from error


def _starts_like_an_image(data: bytes) -> bool:
    return any(accepts and accepts(data[:16]) for _, accepts in map(PIL.Image.OPEN.__getitem__, FORMATS))


def _turn_of(picture: PIL.Image.Image) -> Transpose | None:
    """Not `ImageOps.exif_transpose`, which writes every tag again and fails on one of the wrong type."""
    try:
        return _UPRIGHT.get(picture.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Unreadable metadata is no reason to refuse whole pixels.
        return None


def _to_srgb(picture: PIL.Image.Image) -> PIL.Image.Image:
    profile = picture.info.get("icc_profile")
    if picture.mode.startswith(("I", "F")):
        # Pillow would clip deep grey to white. Scanners fill 10 to 16 of the bits, so scale by the peak.
        grey = np.nan_to_num(np.asarray(picture, np.float32)).clip(0)
        picture = PIL.Image.fromarray(np.rint(grey * (255 / max(grey.max(), 1e-6))).astype(np.uint8))
    if picture.has_transparency_data:
        white = PIL.Image.new("RGBA", picture.size, "white")
        picture = PIL.Image.alpha_composite(white, picture.convert("RGBA")).convert("RGB")
    elif picture.mode not in ("RGB", "L", "CMYK"):
        picture = picture.convert("RGB")
    if profile:
        # Viewers too pass over a profile that is damaged, or is for another kind of picture.
        with suppress(ImageCms.PyCMSError):
            return ImageCms.profileToProfile(picture, io.BytesIO(profile), _SRGB, outputMode="RGB") or picture
    return picture if picture.mode == "RGB" else picture.convert("RGB")
