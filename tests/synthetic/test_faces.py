import csv
from pathlib import Path

import numpy as np
import pytest

from semface_core import synthetic
from semface_core.attributes import COLUMN, FACIAL_KEYS, KEYS
from semface_core.highlights import BOXES
from semface_core.synthetic import fit, landmarks, model
from tests import needs

ROOT = Path(__file__).parents[2]


def ratings(**values):
    return np.array([values.get(key, np.nan) for key in KEYS])


def test_a_seed_gives_the_same_portrait_every_time():
    first, second = (synthetic.sample_faces(1, np.random.default_rng(4))[0] for _ in range(2))
    assert first.image.shape == (500, 400, 3)
    assert np.array_equal(first.photo[50:-50, 50:-50], first.image)
    assert first.image.dtype == np.uint8
    assert np.array_equal(first.image, second.image)
    assert np.array_equal(first.image, synthetic.Face(first.attributes, first.seed).image)


def test_attributes_are_in_between_person_standard_deviations():
    values = np.array([face.attributes for face in synthetic.sample_faces(4000, np.random.default_rng(0))])
    assert np.abs(values.mean(0)).max() < 0.15
    assert np.abs(values.std(0) - 1).max() < 0.15


@pytest.mark.parametrize("seed", range(3))
def test_ten_references_span_every_attribute(seed):
    values = np.array(
        [face.attributes for face in synthetic.reference_faces(10, np.random.default_rng(seed))]
    )
    assert (values.min(0) < -0.5).all()
    assert (values.max(0) > 1.2).all()


def test_landmarks_measure_as_the_attributes_say():
    rng = np.random.default_rng(1)
    values = np.array([face.attributes for face in synthetic.sample_faces(30, rng)])
    measured = np.einsum("spa,kpa->ks", [model.landmarks(row, rng) for row in values], fit.rulers())
    for key, measurement in zip(landmarks.MEASUREMENTS, measured, strict=True):
        assert np.corrcoef(values[:, COLUMN[key]], measurement)[0, 1] > 0.999, key


@pytest.mark.parametrize("key", ["spectacles", "facial_hair", "forehead_hair", "eyebrow_colour", "skin_tone"])
def test_more_of_a_painted_attribute_darkens_its_highlighted_box(key):
    left, top, width, height = np.rint(np.multiply(BOXES[key], (400, 500, 400, 500))).astype(int)
    less, some, more = (
        synthetic.render(ratings(**{key: value}))[top : top + height, left : left + width].mean()
        for value in (-1, 1, 2.5)
    )
    assert less > some + 1 > more + 2


def test_a_gold_pair_differs_plainly_on_its_attribute():
    for key in FACIAL_KEYS:
        less, more = synthetic.gold_pair(key, np.random.default_rng(2))
        assert more.attributes[COLUMN[key]] - less.attributes[COLUMN[key]] > 3.5


@pytest.mark.parametrize("value", [-np.inf, np.inf])
def test_an_extreme_description_still_gives_a_picture(value):
    assert synthetic.render(np.full(len(KEYS), value)).std() > 20


def test_an_undescribed_attribute_is_drawn_as_average():
    assert np.array_equal(synthetic.render(ratings()), synthetic.render(np.zeros(len(KEYS))))


def test_every_attribute_has_its_pictures_and_a_box_inside_the_portrait():
    for key in KEYS:
        left, top, width, height = BOXES[key]
        assert 0 <= left < left + width <= 1
        assert 0 <= top < top + height <= 1
        assert all((ROOT / f"static/attributes/{key}-{end}.jpg").is_file() for end in ("less", "more"))


def test_the_shipped_model_is_small_and_comes_from_the_reference_sitters_alone():
    with needs.data("bench/london/faces.csv").open() as file:
        references = {row["subject"] for row in csv.DictReader(file) if row["role"] == "reference"}
    with model.PATH.with_name("sitters.csv").open() as file:
        assert {row["subject"] for row in csv.DictReader(file)} == references
    refitted = fit.fit(fit.read_sitters(needs.data("london")))
    for name in ("shape_mean", "shape_slopes", "correlation", "texture_mean"):
        np.testing.assert_allclose(refitted[name], model.load()[name], atol=0.03)
    assert model.PATH.stat().st_size < 4_000_000
