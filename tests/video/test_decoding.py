import contextlib
import io
import socket
import wave
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from semface_core.errors import RefusedInputError
from semface_core.video.decoding import Clip, Limits
from semface_core.video.people import clock
from semface_core.video.preview import Preview
from tests.video.clips import counting, encode

KINDS = [
    ("mp4", "libx264"),
    ("mov", "libx265"),
    ("matroska", "libx265"),
    ("webm", "libvpx"),
    ("avi", "libx264"),
    ("avi", "mpeg4"),
    ("avi", "mjpeg"),
    ("mpeg", "mpeg2video"),
    ("mpegts", "libx264"),
    ("h264", "libx264"),
    ("gif", "gif"),
]


def read(data, **limits):
    with Clip(io.BytesIO(data), Limits(**limits)) as clip:
        frames = [(frame.time, clip.image(frame, (clip.width, clip.height))) for frame in clip.frames()]
    return clip, [time for time, _ in frames], [image for _, image in frames]


def preview_of(data):
    copy = io.BytesIO()
    with Clip(io.BytesIO(data)) as clip, Preview(clip, copy) as preview:
        for frame in clip.frames():
            preview.add(frame)
    return copy.getvalue()


@pytest.mark.parametrize(("format", "codec"), KINDS)
def test_every_format_gives_its_frames_on_time_and_a_preview(format, codec):
    data = encode(counting(25), format, codec, rate=25)
    for clip, times, images in (read(data), read(preview_of(data))):
        assert times == pytest.approx(np.arange(25) / 25, abs=0.002)
        assert images[0].mean() < images[12].mean() < images[24].mean()
        assert (clip.damage, clip.read_until) == ("", pytest.approx(1, abs=0.01))
    assert clip.codec == "h264"


def test_times_come_from_the_file_not_from_a_frame_rate():
    stamps = [0, 0.1, 0.2, 4, 4.1, 30]
    data = encode(counting(6), "matroska", times=stamps)
    assert read(data)[1] == pytest.approx(stamps)
    assert read(preview_of(data))[1] == pytest.approx(stamps)


@pytest.mark.parametrize("format", ["avi", "matroska", "mp4"])
def test_a_title_that_is_not_utf_8_does_not_matter(format):
    data = encode(counting(5), format, prepare=lambda stream: stream.metadata.update(title="CAMERA-1"))
    latin = data.replace(b"CAMERA-1", "CAMÉRA-1".encode("latin-1"))
    assert latin != data
    with Clip(io.BytesIO(latin)) as clip:
        assert len(list(clip.frames())) == 5


def test_joined_transport_streams_play_one_after_the_other():
    part = encode(counting(20), "mpegts")
    assert read(part + part)[1] == pytest.approx(np.arange(40) / 10)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_frames_and_preview_are_upright(turns, mirrored):
    stored = np.zeros((48, 64, 3), np.uint8)
    stored[:16, :16] = 255
    data = encode(
        [stored] * 2, prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored)
    )
    expected = np.rot90(stored, turns)[:, :: -1 if mirrored else 1]
    for source in (data, preview_of(data)):
        assert np.abs(read(source)[2][0].astype(int) - expected).mean() < 3


def test_wide_pixels_are_made_square():
    def stretch(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    assert read(encode(counting(2), prepare=stretch))[2][0].shape == (48, 128, 3)


@pytest.mark.parametrize(
    ("format", "options"), [("matroska", {}), ("avi", {}), ("mp4", {"movflags": "empty_moov"}), ("gif", {})]
)
def test_a_file_cut_short_gives_its_start_and_says_where_it_stopped(format, options):
    data = encode(counting(50, 96, 128), format, "gif" if format == "gif" else "mpeg4", options=options)
    clip, times, _ = read(data[: len(data) * 6 // 10])
    assert 5 < len(times) < 45
    assert clock(clip.read_until) in clip.damage


def test_reading_goes_on_past_damage_in_the_middle():
    data = bytearray(encode(counting(50), "mov", "mjpeg"))
    data[len(data) * 4 // 10 : len(data) // 2] = bytes(len(data) // 2 - len(data) * 4 // 10)
    clip, times, _ = read(bytes(data))
    assert times[-1] == pytest.approx(4.9)
    assert "damaged near 0:01.9" in clip.damage


def test_sound_that_outlasts_the_picture_is_not_damage():
    file = io.BytesIO()
    with av.open(file, "w", format="matroska") as output:
        video, audio = (
            output.add_stream("mpeg4", rate=10),
            output.add_stream("pcm_s16le", 8000, layout="mono"),
        )
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 40000), np.int16), layout="mono")
        sound.sample_rate, sound.pts = 8000, 0
        output.mux([*video.encode(av.VideoFrame(640, 480)), *video.encode(None), *audio.encode(sound)])
    assert read(file.getvalue())[0].damage == ""


def _sound():
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(8000))
    return file.getvalue()


def _photo():
    file = io.BytesIO()
    Image.new("RGB", (64, 64)).save(file, "JPEG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"subject,path\n" * 100, "not a video"),
        (_sound(), "not a video"),
        (_photo(), "not a video"),
        (encode(counting(20))[:2000], "no readable index"),
    ],
    ids=["empty", "text", "sound", "photo", "mp4 without its index"],
)
def test_what_is_no_video_is_refused_with_the_cause(data, cause):
    with pytest.raises(RefusedInputError, match=cause):
        read(data)


@pytest.mark.parametrize(
    ("limit", "cause"), [({"bytes": 100}, "GiB"), ({"seconds": 1}, "minutes"), ({"pixels": 3000}, "64 x 48")]
)
def test_a_video_over_a_limit_is_refused_before_it_is_decoded(limit, cause):
    with pytest.raises(RefusedInputError, match=cause):
        Clip(io.BytesIO(encode(counting(20))), Limits(**limit))


@pytest.mark.parametrize("pixels", [3000, 300])
def test_frames_over_the_limit_are_not_just_called_damaged(pixels):
    with pytest.raises(RefusedInputError, match="megapixels"):
        read(encode(counting(2), "avi", "mjpeg"), pixels=pixels)


def test_a_video_that_hides_its_length_is_read_up_to_the_limit():
    clip, times, _ = read(encode(counting(30), "h264"), seconds=1)
    assert max(times) <= 1
    assert "limit" in clip.damage


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile {target}\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{target}\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["upload.mp4", "upload.m3u8"])
def test_a_playlist_opens_neither_a_file_nor_an_address(playlist, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.ts").write_bytes(encode(counting(20), "mpegts"))
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for target in ("other.ts", f"http://127.0.0.1:{server.getsockname()[1]}/other.ts"):
            (tmp_path / name).write_text(playlist.format(target=target))
            with (tmp_path / name).open("rb") as file, pytest.raises(RefusedInputError, match="not a video"):
                Clip(file)
        with pytest.raises(BlockingIOError):
            server.accept()


SOUND_FILES = [encode(counting(8), *kind) for kind in KINDS if kind[1] != "libx265"]


@settings(max_examples=120, deadline=None, derandomize=True)
@given(st.sampled_from(SOUND_FILES), st.floats(0, 1), st.binary(min_size=1, max_size=40))
def test_a_corrupted_file_is_read_in_order_or_refused(data, where, noise):
    at = int(where * len(data))
    with contextlib.suppress(RefusedInputError):
        clip, times, _ = read(data[:at] + noise + data[at + len(noise) :], pixels=10**6)
        assert times == sorted(times)
        assert times[0] == 0 <= clip.read_until
