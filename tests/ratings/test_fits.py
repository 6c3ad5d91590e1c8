from dataclasses import replace

import evalica
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize

from semface_core.ratings import bradley_terry, elo, learning, simulate
from semface_core.types import Comparisons

FACES = 6
ROWS = st.lists(
    st.tuples(
        st.integers(0, FACES - 1), st.integers(0, FACES - 1), st.integers(-1, 1), st.sampled_from([0, 0.3, 1])
    ).filter(lambda row: row[0] != row[1]),
    max_size=40,
)
quick = settings(max_examples=40, derandomize=True, deadline=None)


def labels(rows):
    left, right, outcome, weight = np.array(rows, float).reshape(-1, 4).T
    return Comparisons(
        left.astype(int), right.astype(int), outcome.astype(int), np.zeros(len(rows), int), weight
    )


def test_a_first_win_moves_elo_by_half_of_k():
    assert elo.ratings(labels([(0, 1, -1, 1)]), 3) == pytest.approx([1484, 1516, 1500])


def test_elo_agrees_with_evalica():
    rng = np.random.default_rng(0)
    given_labels = simulate.comparisons(rng.standard_normal(30), 1000, rng)
    winners = [evalica.Winner.X if outcome > 0 else evalica.Winner.Y for outcome in given_labels.outcome]
    theirs = evalica.elo(given_labels.left.tolist(), given_labels.right.tolist(), winners, initial=1500, k=32)
    assert elo.ratings(given_labels, 30) == pytest.approx(theirs.scores.sort_index().to_numpy())


@quick
@given(ROWS, ROWS)
def test_elo_continues_where_it_stopped_and_keeps_its_total(first, second):
    whole = elo.ratings(labels(first + second), FACES)
    assert elo.ratings(labels(second), FACES, start=elo.ratings(labels(first), FACES)) == pytest.approx(whole)
    assert whole.mean() == pytest.approx(elo.START)


def test_a_probe_passes_over_unanswered_and_unrated_references():
    references = np.array([1500.0, np.nan, 1916.0])
    rated = elo.probe(references, np.array([[1, 1, 0], [1, 0, 1], [0, 1, 0]]))
    assert rated == pytest.approx([1516, 1516 + 32 * 10 / 11, np.nan], nan_ok=True)


@quick
@given(ROWS, st.floats(0.3, 8), st.floats(0.1, 5), st.integers(0, 99))
def test_bradley_terry_finds_the_mode_of_the_posterior(rows, slope, sd, seed):
    given_labels, centre = labels(rows), np.random.default_rng(seed).normal(0, 3, FACES)

    def loss(rating):
        margin = given_labels.outcome * slope * (rating[given_labels.left] - rating[given_labels.right])
        return given_labels.weight @ np.logaddexp(0, -margin) + ((rating - centre) ** 2).sum() / (2 * sd**2)

    found = bradley_terry.fit(given_labels, FACES, prior_mean=centre, prior_sd=sd, slope=slope)
    assert loss(found.mean) <= optimize.minimize(loss, centre).fun + 1e-4
    assert (found.sd <= sd + 1e-9).all()


def test_unbeaten_faces_stay_finite_and_unlabelled_ones_keep_their_prior():
    prior = np.array([0, np.nan, 2.0])
    found = bradley_terry.fit(labels([(0, 1, 1, 1)] * 500), 3, prior_mean=prior, prior_sd=0.5)
    assert 0 < found.mean[0] < 4
    assert (found.mean[2], found.sd[2]) == (2, 0.5)


@pytest.mark.parametrize(("faces", "noise"), [(300, 0.6), (300, 1.5), (1200, 1.0)])
def test_intervals_cover_the_truth_with_the_estimated_slope(faces, noise):
    rng = np.random.default_rng(1)
    truth = rng.standard_normal(faces)
    given_labels = simulate.comparisons(truth, 15 * faces, rng, noise=noise)
    slope = bradley_terry.estimate_slope(given_labels, faces)
    found = bradley_terry.fit(given_labels, faces, slope=slope)
    assert slope == pytest.approx(1.7 / noise, rel=0.2)
    assert 0.85 < np.mean(np.abs(found.mean - truth) < 1.645 * found.sd) < 0.95


def test_two_half_labels_count_as_one():
    once = labels([(0, 1, 1, 1), (1, 2, -1, 1)])
    twice = replace(once.select(np.array([0, 1, 0, 1])), weight=np.full(4, 0.5))
    assert bradley_terry.fit(twice, 3).mean == pytest.approx(bradley_terry.fit(once, 3).mean)


@pytest.mark.parametrize("noise", [0.7, 1.5])
def test_the_learning_curve_foretells_the_accuracy_of_more_labels(noise):
    rng = np.random.default_rng(2)
    truth = rng.standard_normal(300)
    later = simulate.comparisons(truth, 3 * 2400, rng, noise=noise)
    now = later.select(np.arange(2400))
    reached = [
        np.corrcoef(truth, bradley_terry.fit(later.select(np.arange(int(2400 * share))), 300).mean)[0, 1]
        for share in learning.SO_FAR + learning.AHEAD
    ]
    expected = learning.curve(now, 300, bradley_terry.estimate_slope(now, 300))
    assert expected[2:] == pytest.approx(reached[2:], abs=0.04)
