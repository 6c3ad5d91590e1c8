import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from semface_core import attributes
from semface_core.errors import RefusedInputError
from semface_core.evaluation import protocol, retrieval, statistics
from semface_core.evaluation.protocol import Protocol
from semface_core.evaluation.report import evaluate
from semface_core.ratings import simulate

KEYS = attributes.FACIAL_KEYS[:8]
FACES = 45
seeds = st.integers(0, 2**32 - 1)


def gallery(signal, rng):
    """Two photos a person, whose features hold `signal` of the truth among noise of their own."""
    truth = rng.standard_normal((FACES, len(KEYS)))
    loadings = rng.standard_normal((len(KEYS), 512))

    def photo(values):
        row = signal * values @ loadings + rng.standard_normal(512)
        return {f"gist_{region}": row for region in attributes.REGIONS}

    labels = {key: simulate.comparisons(truth[:, n], 900, rng, noise=0.2) for n, key in enumerate(KEYS)}
    return [[photo(values), photo(values)] for values in truth], labels


def frames(signal, groups=None):
    rng = np.random.default_rng(0)
    tables = evaluate(*gallery(signal, rng), Protocol("paper", folds=3, trials=2), rng, groups)
    json.dumps(tables, allow_nan=False)
    return {name: pd.DataFrame(table["rows"], columns=table["columns"]) for name, table in tables.items()}


def test_memorised_noise_scores_well_only_on_the_photos_trained_on():
    found = frames(signal=0)
    ranks = found["retrieval"].set_index(["scenario", "photos"]).median_rank
    assert ranks[protocol.HUMAN, ""] <= 2
    for scenario in (protocol.AUTOMATIC_GALLERY, protocol.AUTOMATIC_PROBE):
        assert ranks[scenario, protocol.SEEN] <= 2
        assert ranks[scenario, protocol.UNSEEN] > 11
        assert ranks[scenario, protocol.OTHER_PHOTO] > 11
    correspondence = found["correspondence"].groupby("photos").spearman.mean()
    assert correspondence[protocol.SEEN] > 0.9
    assert abs(correspondence[protocol.UNSEEN]) < 0.2


def test_real_signal_carries_over_to_unseen_people_and_small_groups_get_no_figures():
    found = frames(signal=1, groups={"side": ["few"] * 4 + ["many"] * 40 + [""]})
    assert (found["retrieval"].median_rank <= 3).all()
    assert found["cmc"].query("rank == 10").found.tolist() == found["retrieval"].rank_10.tolist()
    assert (found["cmc"].groupby(["scenario", "photos"]).found.last() == 1).all()
    few, many = found["groups"].itertuples()
    assert (few.people, many.people) == (4, 40)
    assert np.isnan([few.label_error, few.missed_at_rank_10]).all()
    assert many.label_error_low < many.label_error < many.label_error_high < 0.2


def test_too_few_faces_are_refused_with_the_count():
    rng = np.random.default_rng(0)
    labels = {"nose_width": simulate.comparisons(np.arange(12.0), 50, rng)}
    with pytest.raises(RefusedInputError, match="has them on 12"):
        evaluate([[{}]] * 12, labels, Protocol(), rng)


@given(seeds)
def test_each_withheld_label_becomes_one_answer_that_points_the_right_way(seed):
    rng = np.random.default_rng(seed)
    labels = {"eye_size": simulate.comparisons(np.arange(20.0), 150, rng, noise=0)}
    order = rng.permutation(20)
    faces, counterparts = order[:4], np.array([rng.permutation(order[4:])[:10] for _ in range(4)])
    probes, rest = retrieval.withhold(labels, faces, counterparts, 20)
    assert sum(map(len, probes)) + len(rest["eye_size"]) == 150
    kept = set(map(frozenset, zip(rest["eye_size"].left, rest["eye_size"].right, strict=True)))
    for face, against, probe in zip(faces, counterparts, probes, strict=True):
        assert np.array_equal(probe.answer, np.sign(face - against[probe.reference]))
        assert not kept & {frozenset((face, other)) for other in against}


@given(st.integers(1, 200), st.floats(0, 1))
def test_the_interval_of_a_share_is_wilsons(people, rate):
    hits = round(rate * people)
    expected = stats.binomtest(hits, people).proportion_ci(method="wilson")
    assert statistics.share(np.arange(people) < hits) == pytest.approx((hits / people, *expected), abs=1e-6)


@given(seeds)
def test_correlations_use_the_faces_that_have_both_ratings(seed):
    rng = np.random.default_rng(seed)
    ratings = np.where(rng.random((30, 4)) < 0.2, np.nan, rng.normal(1500, 80, (30, 4)))
    np.testing.assert_allclose(statistics.correlations(ratings), pd.DataFrame(ratings).corr(), atol=1e-9)


@pytest.mark.parametrize("count", [600, 12_000])
def test_mutual_information_is_zero_for_guesses_however_few_the_labels(count):
    rng = np.random.default_rng(0)
    truth = rng.standard_normal(300)
    assert statistics.mutual_information(simulate.comparisons(truth, count, rng, noise=1e6)) < 0.05
    # A face at quantile q wins with chance q, and the mean entropy of that is 1 / (2 ln 2).
    exact = statistics.mutual_information(simulate.comparisons(truth, count, rng, noise=0))
    assert exact == pytest.approx(1 - 1 / (2 * np.log(2)), abs=0.07)
