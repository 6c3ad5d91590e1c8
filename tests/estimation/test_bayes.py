from functools import cache

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from records.gallery.enrolment import encode_jpeg
from semface_core import arrays, synthetic
from semface_core.attributes import COLUMN
from semface_core.estimation import bayes, prior, refinement
from semface_core.estimation.belief import Belief
from semface_core.estimation.hindrance import COLOURS
from semface_core.estimation.regression import regress
from semface_core.features import brought_forward
from semface_core.fitting.linear import correlations
from semface_core.ratings import simulate
from semface_core.types import Comparisons
from semface_core.vision import packs
from semface_core.vision.analysis import analyse_photos
from tests import support

RNG = np.random.default_rng


@cache
def subjects():
    return [[face.features] for face in support.analysed().values()]


def truth(key):
    return np.array([face.attributes[COLUMN[key]] for face in support.faces()])


def analysed(*images):
    return [face.features for face in analyse_photos(map(encode_jpeg, images))]


def test_every_attribute_is_estimated_without_a_label():
    trained = bayes.train(subjects(), {}, RNG(0))
    drawn = np.array([face.attributes for face in support.faces()])
    literal = correlations(prior.shipped().estimate(subjects()).literal.mean, drawn)
    assert literal.min() > 0.1
    assert literal.mean() > 0.65
    assert correlations(trained.signatures.mean, drawn).mean() > 0.5
    assert np.isnan(trained.model["answer_noise"]).all()
    assert np.linalg.eigvalsh(trained.model["error_correlation"]).min() > 0.1


def test_a_stored_model_rates_unlabelled_faces_as_training_did():
    labels = {"nose_width": simulate.comparisons(truth("nose_width")[:12], 150, RNG(0))}
    trained = bayes.train(subjects(), labels, RNG(0))
    again = bayes.rate(arrays.load(arrays.dump(trained.model)), subjects()[12:])
    assert again.mean == pytest.approx(trained.signatures.mean[12:], abs=1e-4)
    assert again.sd == pytest.approx(trained.signatures.sd[12:], abs=1e-4)
    assert bayes.rate(
        bayes.train(subjects()[:12], labels, RNG(0)).model, subjects()[12:]
    ).mean == pytest.approx(again.mean, abs=1e-3)
    assert bayes.rate(trained.model, []).mean.shape == (0, len(COLUMN))


def test_labels_overrule_the_photos_and_narrow_the_interval():
    values, column = RNG(1).normal(size=len(subjects())), COLUMN["nose_septum"]
    trained = bayes.train(
        subjects(), {"nose_septum": simulate.comparisons(values, 800, RNG(0), noise=0.7)}, RNG(0)
    )
    assert np.corrcoef(trained.signatures.mean[:, column], values)[0, 1] > 0.9
    assert (trained.signatures.sd < bayes.rate(trained.model, subjects()).sd)[:, column].all()
    assert trained.model["answer_noise"][column] == pytest.approx(0.7 / values.std(), rel=0.35)


@pytest.mark.parametrize(("outcome", "weight", "change"), [(0, 1.0, 0), (1, 0.0, 0), (1, 1.0, 0.35)])
def test_one_label_changes_little_and_an_empty_one_nothing(outcome, weight, change):
    label = Comparisons(*np.array([[0], [1], [outcome], [0]]), np.array([weight]))
    before, after = (bayes.train(subjects(), labels, RNG(0)).signatures for labels in ({}, {"age": label}))
    assert np.abs(after.mean - before.mean)[2:].max() <= change


def test_a_small_or_covered_face_gets_wider_intervals():
    image = support.faces()[13].image
    covered = cv2.rectangle(image.copy(), (90, 180), (310, 222), (40, 50, 90), -1)
    small = cv2.resize(image, None, fx=0.16, fy=0.16, interpolation=cv2.INTER_AREA)
    found = prior.shipped().estimate([[photo] for photo in analysed(image, covered, small)])
    clear, covered, small = found.literal.variance**0.5
    assert covered[COLUMN["eyebrow_thickness"]] > 1.15 * clear[COLUMN["eyebrow_thickness"]]
    assert small[prior.MEASURED_COLUMNS].mean() > 1.2 * clear[prior.MEASURED_COLUMNS].mean()
    assert found.signatures.sd.mean(axis=1).argmin() == 0


def test_a_colourless_photo_gets_wider_intervals_on_colours_alone():
    photo = subjects()[13][0]
    grey = {**photo, "colours": np.where([True, False, False], photo["colours"], 128)}
    coloured, colourless = prior.shipped().estimate([[photo], [grey]]).signatures.sd
    assert {key for key, column in COLUMN.items() if colourless[column] > 1.05 * coloured[column]} == set(
        COLOURS
    )


def test_more_photos_narrow_the_interval_but_never_to_nothing():
    photo = subjects()[14][0]
    found = prior.shipped().estimate([[photo], [photo] * 2, [photo] * 100])
    for belief in (found.judged, found.literal):
        one, two, many = belief.variance
        assert (two < one).all()
        assert many.mean() > 0.6 * one.mean()


def test_a_poor_photo_takes_little_from_a_good_one():
    image = support.faces()[14].image
    good, poor = analysed(image, cv2.rectangle(image.copy(), (90, 180), (310, 260), (40, 50, 90), -1))
    alone, worse, both = prior.shipped().estimate([[good], [poor], [good, poor]]).signatures.mean
    assert np.abs(both - alone).mean() < np.abs(both - worse).mean()


@given(seed=st.integers(0, 1000), rows=st.integers(3, 14))
def test_left_out_predictions_equal_refitting_without_each_row(seed, rows):
    rng = RNG(seed)
    blocks, target, noise = (
        [rng.normal(size=(rows, 3)), rng.normal(size=(rows, 5))],
        rng.normal(size=rows),
        rng.random(rows),
    )
    # With no spread, the variances stay at their medians.
    fit = regress(blocks, target, noise, np.array([0.3, 0.2, 0.5]), 0)
    rest = regress([block[1:] for block in blocks], target[1:], noise[1:], np.array([0.3, 0.2, 0.5]), 0)
    assert fit.left_out[0] == pytest.approx(np.hstack(blocks)[0] @ rest.weights, abs=1e-8)


def refined_errors(labelled, rng):
    """On 2,000 unlabelled people, and the share of each group whose truth lies in its 90% interval."""
    count = labelled + 2000
    start, features = rng.normal(0, 0.7, count), rng.normal(0, 10**-0.5, (count, 10))
    values = start + features @ np.full(10, 0.5) + rng.normal(0, 0.5, count)
    labels = simulate.comparisons(values[:labelled], 10 * labelled, rng, noise=0.7)
    belief = Belief(start, np.full(count, 0.5))
    fit = refinement.refine(labels, belief, belief, [(features, 0.2)])
    unseen = fit.correction(belief, belief, features).select(np.arange(labelled, count))
    groups = (unseen, values[labelled:]), (fit.labelled, values[:labelled])
    covers = [np.mean(np.abs(found.mean - true) < 1.645 * found.variance**0.5) for found, true in groups]
    return np.var(unseen.mean - values[labelled:]), *covers


@pytest.mark.parametrize(("labelled", "draws"), [(60, 10), (300, 2), (1500, 1)])
def test_labels_improve_on_the_prior_and_intervals_cover_unseen_people(labelled, draws):
    rng = RNG(labelled)
    error, unseen_cover, own_cover = np.mean([refined_errors(labelled, rng) for _ in range(draws)], axis=0)
    assert error < 0.4
    assert 0.85 < unseen_cover < 0.95
    assert 0.82 < own_cover < 0.97


@pytest.mark.parametrize("meant", [0, 1])
def test_labels_choose_between_the_judged_and_the_literal_estimate(meant):
    rng = RNG(meant)
    beliefs = [Belief(rng.normal(0, 0.85, 50), np.full(50, 0.3)) for _ in range(2)]
    labels = simulate.comparisons(beliefs[meant].mean + rng.normal(0, 0.5, 50), 500, rng, noise=0.7)
    assert refinement.refine(
        labels, *beliefs, [(np.zeros((50, 1)), 0.1)]
    ).correction.literal_share == pytest.approx(meant, abs=0.25)


def test_the_scale_map_follows_the_crowd_and_leaves_unlabelled_attributes_alone():
    before = bayes.train(subjects(), {}, RNG(0)).signatures.mean
    column = COLUMN["age"]
    model = bayes.train(subjects(), {"age": simulate.comparisons(truth("age"), 600, RNG(0))}, RNG(0)).model
    after, mapped = bayes.rate(model, subjects()).mean, model["scale_offset"] + model["scale_gain"] * before
    assert np.delete(mapped, column, 1) == pytest.approx(np.delete(before, column, 1), abs=1e-5)
    assert np.var((after - mapped)[:, column]) <= np.var((after - before)[:, column])
    assert mapped[:, column].mean() == pytest.approx(after[:, column].mean(), abs=1e-5)


def test_a_photo_that_siglip_has_not_seen_is_rated_alike_with_wider_intervals():
    seen = prior.shipped().estimate(subjects()).signatures
    unseen = prior.shipped().estimate([[brought_forward(photos[0])] for photos in subjects()]).signatures
    assert np.corrcoef(seen.mean.ravel(), unseen.mean.ravel())[0, 1] > 0.75
    assert unseen.sd.mean() > seen.sd.mean()


def test_a_look_finds_its_own_person_in_another_photo():
    again = analysed(*(synthetic.another_photo(face, RNG(0)) for face in support.faces()[12:15]))
    known, later = (
        prior.shipped().estimate(each).look for each in (subjects(), [[photo] for photo in again])
    )
    assert packs.similarity(later, known).argmax(axis=1).tolist() == [12, 13, 14]
