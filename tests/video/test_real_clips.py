import io
from functools import cache

import numpy as np
import pytest

from semface_core.saan.aggregator import aggregator_for
from semface_core.video.analysis import people_in, samples
from semface_core.video.opening import open_recording
from semface_core.video.people import best_frames, common_flaw
from semface_core.vision.embedder import embedder_for
from semface_core.vision.packs import similarity, thresholds
from tests import needs
from tests.video.clips import encode

SIGNERS = ["night", "no", "please", "school", "sister", "sorry", "student"]
RECORDINGS = [
    *(
        "camera.mjpeg",
        "export.flv",
        "export.wmv",
        "half_width.mp4",
        "interlaced.ts",
        "joined.ts",
        "night.mp4",
    ),
    *("late_start.mkv", "late_start.mp4", "phone.3gp", "phone_hdr.mov", "recorder.asf", "recorder.dav"),
]
HEAD_POSE = "video/head-pose-face-detection-{}.gif"


def analyse(file):
    with open_recording(file) as clip:
        return people_in(clip, embedder_for("base"), aggregator_for("base"))


@cache
def people(name):
    with needs.data(name).open("rb") as file:
        return analyse(file)


def template(person):
    return np.mean([frame.embedding for frame in best_frames(person.frames)], axis=0)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("rotated_90.mp4", [[(0, 2)]]),
        ("rotated_270.mov", [[(0, 2)]]),
        ("second_person_at_9s.mp4", [[(0, 10)], [(9, 10)]]),
        ("cut_and_return.mp4", [[(0, 2), (4, 6)], [(2, 4)]]),
        ("variable_rate_face_at_6s.mkv", [[(6, 7.84)]]),
        ("nobody.mp4", []),
    ],
)
def test_awkward_files(name, expected):
    found = people(f"inputs/video/{name}")
    assert [person.appearances for person in found] == expected
    assert all(best_frames(person.frames) for person in found)


@pytest.mark.parametrize("name", RECORDINGS)
def test_recorders_files_show_the_first_person_until_two_seconds_and_then_the_second(name):
    found = people(f"field/clips/{name}")
    assert [person.appearances for person in found] == [[(0, 2)], [(2, 4)]]
    photos = [people(f"field/clips/faces/{each}.jpg")[0] for each in ("first", "second", "absent")]
    likeness = similarity(np.array(list(map(template, found))), np.array(list(map(template, photos))))
    assert likeness.argmax(axis=1).tolist() == [0, 1]


@pytest.mark.parametrize("name", ["close_up.jpg", "exif_6.JPG", "far_12mp.jpg", "phone.HEIC"])
def test_a_still_is_one_searchable_person(name):
    (person,) = people(f"inputs/same_face/{name}")
    assert similarity(template(person), template(people("inputs/same_face/plain.jpg")[0])) > 0.97


@pytest.mark.parametrize("name", [f"video/{signer}.mkv" for signer in SIGNERS])
def test_each_signer_is_one_searchable_person(name):
    (person,) = people(name)
    assert best_frames(person.frames)


def test_the_pair_are_the_woman_and_the_man_of_the_other_clips():
    (woman,), (man,) = people(HEAD_POSE.format("female")), people(HEAD_POSE.format("male"))
    pair = sorted(people(HEAD_POSE.format("female-and-male")), key=lambda person: person.frames[0].box[0])
    close = similarity(np.array(list(map(template, pair))), np.array([template(woman), template(man)]))
    assert (close >= thresholds("base").duplicate).tolist() == [
        [True, False],
        [False, True],
    ]


@pytest.mark.parametrize(("name", "count"), [("classroom", 4), ("face-demographics-walking", 2)])
def test_tiny_faces_are_found_and_too_small_to_search(name, count):
    found = people(f"video/{name}.gif")
    assert [common_flaw(frame.flaw for frame in person.frames) for person in found] == ["small"] * count


def test_strangers_on_one_spot_before_one_camera_stay_apart_and_are_known_when_they_return():
    images = []
    for signer in ("night", "no", "please", "sister", "student", "sorry"):
        with needs.data(f"video/{signer}.mkv").open("rb") as file, open_recording(file) as clip:
            images += [sample.image for sample in samples(clip)][:5]
    found = analyse(io.BytesIO(encode(images, rate=5)))
    assert [person.appearances for person in found] == [[(n, n + 1), (n + 3, n + 4)] for n in range(3)]
