import io
import zipfile

import numpy as np
import pytest
from PIL import Image

from semface_core.errors import RefusedInputError
from semface_core.video import stills
from tests.video.test_decoding import preview_of, read


def photo(format="JPEG", size=(64, 48), **options):
    file = io.BytesIO()
    Image.new("RGB", size, "white").save(file, format, **options)
    return file.getvalue()


def bundled(*files):
    bundle = io.BytesIO()
    stills.bundle([(f"{number}.jpg", io.BytesIO(data)) for number, data in enumerate(files)], bundle)
    return bundle.getvalue()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "HEIF", "TIFF", "BMP", "GIF"])
def test_a_photo_is_one_still(format):
    recording, times, (image,) = read(photo(format))
    assert (recording.stills, times, image.shape, recording.damage) == (1, [0], (48, 64, 3), "")


def test_a_phones_hidden_pictures_make_no_video_of_a_photo():
    others = [Image.new("RGB", (64, 48))] * 3
    for data in (photo("MPO", save_all=True, append_images=others), photo() + photo(size=(32, 24))):
        assert read(data)[0].stills == 1


def test_stills_of_different_shapes_keep_their_pixels_and_share_a_player():
    data = bundled(photo(size=(160, 40)), photo("PNG", (30, 80)))
    _, times, images = read(data)
    assert times == read(preview_of(data))[1] == [0, 1]
    assert [image.shape[:2] for image in images] == [(80, 160)] * 2
    assert [np.sum(image[..., 0] > 200) for image in images] == [160 * 40, 30 * 80]


def test_a_zipped_folder_is_read_without_what_a_desktop_adds():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("door/", "door/.DS_Store", "__MACOSX/door/._a.jpg", "door/Thumbs.db"):
            archive.writestr(name, b"")
        archive.writestr("door/a.jpg", photo())
    assert read(file.getvalue())[0].stills == 1


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (bundled(photo(), photo(size=(640, 480))[:900]), "1.jpg: The image is cut short"),
        (bundled(photo(), b"notes"), "1.jpg: The file is not an image"),
        (bundled(photo())[:200], "ZIP file is cut short"),
    ],
    ids=["cut short", "no image", "damaged archive"],
)
def test_a_still_that_cannot_be_read_is_named(data, cause):
    with pytest.raises(RefusedInputError, match=cause):
        read(data)


def test_too_many_stills_are_refused():
    with pytest.raises(RefusedInputError, match="1 to 32"):
        bundled(*[photo()] * 33)
