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

from semface_core.errors import RefusedInputError
from semface_core.video.containers import Limits
from semface_core.video.opening import open_recording
from semface_core.video.people import clock
from semface_core.video.preview import Preview
from semface_core.video.shapes import NO_CORRECTIONS, Corrections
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
    ("asf", "wmv2"),
    ("asf", "libx264"),
    ("flv", "flv"),
    ("nut", "ffv1"),
]


def read(data, corrections=NO_CORRECTIONS, **limits):
    with open_recording(io.BytesIO(data), corrections, Limits(**limits)) as clip:
        frames = [(frame.time, frame.image()) for frame in clip.frames()]
    return clip, [time for time, _ in frames], [image for _, image in frames]


def preview_of(data):
    copy = io.BytesIO()
    with open_recording(io.BytesIO(data)) as clip, Preview(clip, copy) as preview:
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
    with open_recording(io.BytesIO(latin)) as clip:
        assert len(list(clip.frames())) == 5


def test_joined_transport_streams_play_one_after_the_other():
    part = encode(counting(20), "mpegts")
    assert read(part + part)[1] == pytest.approx(np.arange(40) / 10)


@pytest.mark.parametrize("order", ["ab", "aba", "abc", "cbab"])
def test_joined_streams_of_different_recorders_are_all_read(order):
    def part(codec, number):
        # Padding puts the next part beyond what FFmpeg looks at when it opens the file.
        options = {"mpegts_start_pid": str(256 * number), "mpegts_service_id": str(number), "muxrate": "25M"}
        return encode(counting(20), "mpegts", codec, options=options)

    parts = {"a": part("libx264", 1), "b": part("libx264", 2), "c": part("libx265", 3)}
    clip, times, images = read(b"".join(parts[name] for name in order))
    assert times == pytest.approx(np.arange(20 * len(order)) / 10)
    assert [image.mean() for image in images] == pytest.approx(
        [i.mean() for i in counting(20)] * len(order), abs=5
    )
    assert clip.damage == ""
    assert clip.breaks == [(pytest.approx(2 * number), None) for number in range(1, len(order))]


@pytest.mark.parametrize("format", ["mpegts", "matroska"])
def test_a_second_camera_in_the_file_is_not_passed_over_in_silence(format):
    file = io.BytesIO()
    with av.open(file, "w", format=format) as output:
        cameras = [output.add_stream("libx264", rate=10, width=64, height=48) for _ in range(2)]
        for image in [*counting(20), None]:
            for camera in cameras:
                frame = None if image is None else av.VideoFrame.from_ndarray(image)
                output.mux(camera.encode(frame))
    clip, times, _ = read(file.getvalue())
    assert (len(times), "more than one picture" in clip.damage) == (20, True)


@pytest.mark.parametrize("format", ["matroska", "mp4", "flv"])
def test_a_clock_that_starts_late_makes_no_video_long(format):
    clip, times, _ = read(encode(counting(20), format, times=9000 + np.arange(20) / 10))
    assert (times[-1], clip.damage) == (pytest.approx(1.9), "")


def test_a_gap_in_a_recording_is_closed_and_remembered():
    clip, times, _ = read(encode(counting(4), "mpegts", "mpeg4", times=[0, 0.1, 600.2, 600.3]))
    assert times[-1] < 1
    assert clip.breaks == [pytest.approx((0.2, 600))]


@pytest.mark.parametrize("size", [(48, 64), (720, 1280)])
def test_bare_mjpeg_is_a_video_whose_times_are_said_to_be_assumed(size):
    clip, times, _ = read(encode(counting(4, *size), "mjpeg", "mjpeg"))
    assert (len(times), clip.stills, "assume 25" in clip.damage) == (4, 0, True)


@pytest.mark.parametrize("marked", [True, False])
def test_combing_is_removed(marked):
    fields = np.zeros((10, 48, 64, 3), np.uint8)
    for number, image in enumerate(fields):
        image[0::2, 6 * number :] = image[1::2, 6 * number + 3 :] = 200

    def mark(stream):
        stream.codec_context.options = {"x264-params": "tff=1" if marked else "", "crf": "5"}

    data = encode(list(fields), "mpegts", prepare=mark)
    _, times, images = read(data, Corrections(deinterlace=not marked))
    assert times == pytest.approx(np.arange(10) / 10)
    combing = [np.abs(np.diff(np.array(each[1:-1], int), axis=1)).mean() for each in (images, fields)]
    assert combing[0] < combing[1] / 5


@pytest.mark.parametrize(
    ("stored", "shape", "shown"),
    [
        ((96, 108), "", (192, 108)),
        ((96, 108), "stored", (96, 108)),
        ((704, 288), "", (704, 576)),
        ((64, 48), "", (64, 48)),
        ((64, 72), "16:9", (128, 72)),
        ((128, 48), "4:3", (128, 96)),
    ],
)
def test_a_squeezed_picture_gets_its_shape_back(stored, shape, shown):
    assert read(encode(counting(2, *stored[::-1])), Corrections(shape))[2][0].shape[1::-1] == shown


def test_the_preview_of_an_empty_scene_is_sparse_but_shows_what_happens_when_it_happens():
    images = [np.full((48, 64, 3), 90, np.uint8)] * 300
    images[150:160] = counting(10)
    clip, times, shown = read(preview_of(encode(images, rate=25)))
    assert (len(times) < 30, clip.read_until) == (True, pytest.approx(12, abs=0.05))
    assert shown[times.index(pytest.approx(6.2))].mean() == pytest.approx(images[155].mean(), abs=4)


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


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"subject,path\n" * 100, "not a video"),
        (_sound(), "not a video"),
        (encode(counting(20))[:2000], "no readable index"),
    ],
    ids=["empty", "text", "sound", "mp4 without its index"],
)
def test_what_is_no_video_is_refused_with_the_cause(data, cause):
    with pytest.raises(RefusedInputError, match=cause):
        read(data)


@pytest.mark.parametrize(
    ("limit", "cause"), [({"bytes": 100}, "GiB"), ({"seconds": 1}, "minutes"), ({"pixels": 3000}, "64 x 48")]
)
def test_a_video_over_a_limit_is_refused_before_it_is_decoded(limit, cause):
    with pytest.raises(RefusedInputError, match=cause):
        open_recording(io.BytesIO(encode(counting(20))), limits=Limits(**limit))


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
                open_recording(file)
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
