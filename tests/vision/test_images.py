import io

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semface_core.errors import RefusedInputError
from semface_core.vision import images
from semface_core.vision.images import decode_image
from tests import needs

GRADIENT = np.dstack([*np.meshgrid(np.arange(64) * 4, np.arange(48) * 5), np.full((48, 64), 90)]).astype(
    np.uint8
)


def saved(picture, kind, **options):
    buffer = io.BytesIO()
    picture.save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", images.FORMATS)
def test_every_format_gives_the_same_picture(kind):
    decoded = decode_image(saved(PIL.Image.fromarray(GRADIENT), kind))
    assert np.abs(decoded.astype(int) - GRADIENT).mean() < 4


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "WEBP", "PNG"])
def test_a_photo_taken_sideways_comes_upright(kind):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    decoded = decode_image(saved(PIL.Image.fromarray(np.rot90(GRADIENT)), kind, exif=exif))
    assert np.abs(decoded.astype(int) - GRADIENT).mean() < 4


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_grey_is_not_clipped_to_white(bits):
    grey = np.tile(np.arange(256), (4, 1))
    deep = PIL.Image.fromarray((grey * (2**bits - 1) // 255).astype(np.uint16))
    assert np.array_equal(decode_image(saved(deep, "PNG"))[..., 1], grey)


def test_transparent_parts_are_white():
    cut_out = PIL.Image.new("RGBA", (8, 8), (0, 0, 0, 0))
    assert decode_image(saved(cut_out, "PNG")).min() == 255


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), (b"subject,role,path\n", "not an image")])
def test_other_files_are_refused_with_their_cause(data, cause):
    with pytest.raises(RefusedInputError, match=cause):
        decode_image(data)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
def test_half_a_file_is_said_to_be_cut_short(kind):
    whole = saved(PIL.Image.fromarray(np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8)), kind)
    with pytest.raises(RefusedInputError, match="cut short"):
        decode_image(whole[: len(whole) // 2])


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9_000, 14_000])
def test_too_many_pixels_are_refused(side):
    with pytest.raises(RefusedInputError, match="80 megapixels"):
        decode_image(saved(PIL.Image.new("1", (side, side)), "PNG"))


@pytest.mark.filterwarnings("ignore")
@given(
    kind=st.sampled_from(["JPEG", "PNG", "WEBP", "TIFF", "GIF"]),
    at=st.integers(0, 300),
    byte=st.integers(0, 255),
)
def test_a_damaged_file_gives_a_picture_or_a_refusal(kind, at, byte):
    data = bytearray(saved(PIL.Image.fromarray(GRADIENT), kind))
    data[at % len(data)] = byte
    try:
        assert decode_image(bytes(data)).shape[2] == 3
    except RefusedInputError:
        return


def test_a_huge_jpeg_is_decoded_no_larger_than_is_needed():
    data = saved(PIL.Image.fromarray(GRADIENT).resize((1280, 960)), "JPEG")
    assert [decode_image(data, enough).shape[1] for enough in (None, 700, 600, 300)] == [1280, 1280, 640, 320]


def test_a_damaged_colour_profile_is_passed_over():
    assert (decode_image(saved(PIL.Image.fromarray(GRADIENT), "PNG", icc_profile=b"junk")) == GRADIENT).all()


@pytest.mark.parametrize("name", ["wide_gamut.jpg", "mistyped_tag.jpg"])
def test_a_colour_profile_is_applied_and_a_mistyped_tag_does_no_harm(name):
    plain, other = (
        decode_image(needs.data(f"field/one_person/{file}").read_bytes()) for file in ("plain.jpg", name)
    )
    assert np.abs((other.astype(int) - plain)[180:300, 180:270].mean(axis=(0, 1))).max() < 1.5
    assert np.abs(other.astype(int) - plain).mean() < 3
