import hashlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semface_core import arrays
from semface_core.video import matching
from semface_core.video.conditions import Conditions
from semface_core.video.matching import Photos, Template

ROOM = Conditions.of(np.full((50, 40, 3), (160, 170, 150), np.uint8), 28)


def photos_at(cosines, subjects=None):
    cosines = np.array(cosines)
    vectors = np.column_stack([cosines, np.sqrt(1 - cosines**2)])
    return Photos(np.array(subjects or range(len(cosines))), vectors, np.zeros((len(cosines), 1024)))


def verdict(photos, among=None, pack="base", conditions=None):
    template = Template(np.array([1.0, 0]), np.ones(1024), conditions and ROOM)
    return matching.judge(template, photos, among or len(photos.subjects), pack, lambda row: conditions)


def close(found):
    return found.ranking.subjects[found.close].tolist()


def test_a_subject_scores_as_their_best_photo():
    found = verdict(photos_at([0.96, 0.99, 0.98, 0.8], [7, 7, 3, 5]))
    assert (found.ranking.subjects.tolist(), close(found)) == ([7, 3, 5], [7, 3])
    assert found.ranking.scores == pytest.approx([0.99, 0.98, 0.8])


@pytest.mark.parametrize("pack", ["base", "sface", "arcface"])
@given(st.integers(1, 10**7))
def test_a_larger_gallery_never_lowers_the_bars(pack, size):
    small, large = (verdict(photos_at([0.1]), among, pack).bars for among in (size, 10 * size + 100))
    assert 0 < small["nearly"] < small["threshold"] < small["strong"] < large["strong"] < 1


def test_a_face_must_stand_out_from_runners_up_who_are_all_like_it():
    ordinary, alike = (photos_at([0.965, *np.linspace(top, top - 0.03, 99)]) for top in (0.85, 0.96))
    assert (close(verdict(ordinary)), close(verdict(alike))) == ([0], [])
    assert verdict(ordinary).bars == verdict(photos_at([0.965] + [0.5] * 99)).bars


@pytest.mark.parametrize(
    ("colour", "resolution", "expected"),
    [((150, 160, 140), 30, [1]), ((90, 120, 200), 30, [1, 0]), ((160, 170, 150), 90, [1, 0])],
    ids=["the same camera", "another room", "a finer camera"],
)
def test_a_photo_from_the_same_camera_must_be_more_alike(colour, resolution, expected):
    conditions = Conditions.of(np.full((500, 400, 3), colour, np.uint8), resolution)
    assert close(verdict(photos_at([0.958, 0.98]), conditions=conditions)) == expected


@given(st.integers(1, 8000), st.integers(1, 8))
def test_the_shortlist_holds_the_most_alike_subjects(count, photos_each):
    cosines, subjects = np.random.default_rng(count).uniform(-1, 1, count), np.arange(count) // photos_each
    listed = np.unique(subjects[cosines >= matching.shortlist_floor(subjects, cosines)])
    assert len(listed) == min(matching.SHORTLIST, subjects[-1] + 1)


def test_a_matcher_that_searches_have_pinned_never_changes():
    digests = {
        file.stem: hashlib.sha256(arrays.dump(arrays.load(file.read_bytes()))).hexdigest()[:16]
        for file in matching.FITTED.iterdir()
    }
    assert digests == {"dlib-1": "690ceec4350a54ba"}
