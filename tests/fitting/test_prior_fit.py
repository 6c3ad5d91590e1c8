"""The whole pipeline, on made-up people whose photos hold their ratings among noise."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from semface_core import arrays, shipped
from semface_core.attributes import KEYS, REGIONS
from semface_core.estimation.blocks import BLOCKS
from semface_core.estimation.photos import Photos
from semface_core.estimation.prior import Prior
from semface_core.fitting import fit_prior, stages
from semface_core.fitting.corpus import DESCRIBED, OTHER, Corpus
from semface_core.fitting.linear import correlations, cross_predicted, ridge
from semface_core.fitting.london import VIEWS
from semface_core.fitting.settings import DEFAULTS
from semface_core.vision.measurements import MEASURED

RNG = np.random.default_rng
SMALL = replace(DEFAULTS, axes=dict.fromkeys(BLOCKS, 9) | {"structure": 30}, judging_penalty=1)
CAUSES = 6


def made_up(people, kinds, width, seed):
    """A tiny photo shows nothing of its person."""
    rng, world = RNG(seed), RNG(0)
    person, kind = np.tile(np.arange(people), len(kinds)), np.repeat(kinds, people)
    causes = rng.normal(size=(people, CAUSES))[person]
    shown = np.where(kind[:, None] == "tiny", rng.normal(size=causes.shape), causes)
    meaning = world.normal(0, CAUSES**-0.5, (CAUSES, len(KEYS)))

    def noisy(*shape):
        return np.tensordot(shown, world.normal(size=(CAUSES, *shape)), 1) + rng.normal(
            size=(len(shown), *shape)
        )

    photos = Photos(
        measures=(shown @ meaning)[:, None, : len(MEASURED)]
        + rng.normal(0, 0.4, (len(shown), 2, len(MEASURED))),
        shape=noisy(20),
        doubts=np.ones((len(shown), 2, 7)),
        colours=150 + noisy(3, 3, 3),
        conditions=np.where(kind[:, None] == "tiny", [12.0, 0, 0, 0], [80.0, 0, 0, 0]),
        structure=noisy(40),
        whole=noisy(20),
        parts=noisy(len(REGIONS), 20),
    )
    truth = causes @ meaning + rng.normal(0, 0.4, (people, len(KEYS)))[person]
    return Corpus(photos, person, kind, truth[:, :width])


@pytest.fixture(scope="module")
def prior():
    studio = made_up(50, (*VIEWS, "tiny"), len(MEASURED), seed=1)
    return fit_prior.fit(studio, made_up(300, (DESCRIBED, OTHER, "tiny"), len(KEYS), seed=2), SMALL).prior


def estimate(prior, kind):
    others = made_up(400, (kind,), len(KEYS), seed=3)
    return prior.of_photos(others.photos, np.ones(400, int)), prior.scale.to_z(others.truth)


def test_other_people_are_rated_well_and_honestly(prior):
    found, truth = estimate(prior, OTHER)
    assert correlations(found.judged.mean, truth).mean() > 0.8
    assert 0.86 < np.mean(np.abs(found.judged.mean - truth) < 1.645 * found.judged.variance**0.5) < 0.94
    assert np.linalg.norm(found.look, axis=1).mean() == pytest.approx(1, abs=0.15)


def test_a_photo_that_shows_nothing_gets_the_populations_rating(prior):
    found, _truth = estimate(prior, "tiny")
    for belief in (found.judged, found.literal):
        assert np.abs(belief.mean).mean() < 0.15
        assert belief.variance.mean() > 0.85


def test_a_stored_prior_rates_as_the_fitted_one(prior):
    again = shipped.rebuild(Prior, arrays.load(arrays.dump(shipped.flatten(prior))))
    assert estimate(again, OTHER)[0].judged.mean == pytest.approx(
        estimate(prior, OTHER)[0].judged.mean, abs=1e-3
    )


@given(st.lists(st.floats(0, 1), min_size=len(KEYS), max_size=len(KEYS)))
def test_any_blend_of_errors_is_a_correlation_matrix(prior, shares):
    blend = prior.error_correlation(np.array(shares))
    assert blend.diagonal() == pytest.approx(1)
    assert np.linalg.eigvalsh(blend).min() > 0


def test_calibration_is_surer_of_the_many_who_lack_a_trait():
    scores = RNG(0).normal(size=(2000, 1))
    has = (scores + RNG(1).normal(0, 0.3, scores.shape) > 1) * 3.0
    found = stages.fit_calibration(scores, has, DEFAULTS)(np.linspace(-4, 4, 9)[:, None])
    assert (np.diff(found.mean[:, 0]) > 0).all()
    assert found.variance[3] < found.variance[5] / 10


@given(st.integers(0, 1000))
def test_a_left_out_prediction_owes_nothing_to_its_own_fold(seed):
    rng = RNG(seed)
    inputs, outputs, weight, fold = (
        rng.normal(size=(12, 3)),
        rng.normal(size=12),
        rng.random(12),
        np.arange(12) % 3,
    )
    rest = ridge(inputs[fold > 0], outputs[fold > 0], 0.5, weight[fold > 0])
    found = cross_predicted(inputs, np.where(fold == 0, 99, outputs), 0.5, weight, fold)
    assert found[fold == 0] == pytest.approx(rest(inputs[fold == 0]))
