from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

from semface_core.ratings import elo
from semface_core.search import bayes, evidence, leads, paper, simulate
from semface_core.search.index import SearchIndex
from semface_core.search.likelihood import Likelihood
from semface_core.search.probe import WIDTH, Noise, Probe, TooLittleInformationError
from semface_core.types import Signatures

NOISE = Noise.uniform(0.7, 0.5)
TEN = np.arange(10)
seeds = st.integers(0, 2**32 - 1)


class World:
    def __init__(self, seed, size=50, sd=0.6):
        self.rng = rng = np.random.default_rng(seed)
        self.correlation = simulate.correlation(rng)
        self.truth, self.faces = simulate.gallery(rng, size, sd, self.correlation)
        self.reference_truth, self.references = simulate.gallery(rng, 10, 0.3, self.correlation)
        self.index = SearchIndex(self.faces, error_correlation=self.correlation)

    def oracle(self, face, noise=NOISE):
        return simulate.oracle(self.rng, face, self.reference_truth, noise)

    def evidence(self, oracle):
        return evidence.from_answers(simulate.form(oracle, TEN), self.references, NOISE)

    def likelihood(self, oracle):
        return bayes.likelihood_of(self.evidence(oracle), self.index)

    def place(self, row, oracle):
        return 1 + bayes.rank(self.likelihood(oracle), self.index).rows.tolist().index(row)


@given(seeds, st.floats(-2.5, 2.5), st.floats(0.2, 1.2))
def test_the_tabulated_likelihood_is_the_integral_that_defines_it(seed, mean, sd):
    world, remembered = World(seed), np.linspace(-7, 7, 701)
    answers = world.oracle(world.truth[0])[0]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(evidence, "NOISE_LEVELS", np.ones(6))
        found = evidence.from_answers(Probe(0 * TEN, TEN, answers), world.references, NOISE)

    z = answers * (remembered[:, None] - world.references.mean[:, 0]) / np.hypot(0.7, 0.3)
    chance = 0.01 + 0.98 * stats.norm.cdf(z)
    given_memory = 0.98 * chance.prod(axis=1) + 0.02 * (1 - chance).prod(axis=1)
    face = given_memory @ stats.norm.pdf(remembered, mean, np.hypot(sd, 0.5))
    stranger = given_memory @ stats.norm.pdf(remembered, 0, np.hypot(1, 0.5))
    signature = Signatures(np.float32([[mean]]), np.float32([[sd]]))
    tabulated = Likelihood(found, world.index.population).score(signature)[0]
    assert tabulated == pytest.approx(np.log(0.96 * face / stranger + 0.04), abs=0.02)


def test_with_gaussian_evidence_the_score_is_the_multivariate_normal():
    world = World(1)
    probe = Signatures(world.faces.mean[:1] * 0.5, world.faces.sd[:1])
    found = evidence.from_signature(probe, replace(NOISE, false_memory=1e-30))
    scores = bayes.score(bayes.likelihood_of(found, world.index), world.index, np.arange(50))
    covariance = 0.36 * (world.correlation[:20, :20] + np.eye(20))
    expected = stats.multivariate_normal(probe.mean[0, :20], covariance).logpdf(world.faces.mean[:, :20])
    assert np.ptp(scores - expected) < 0.02 * np.ptp(expected)


@pytest.mark.parametrize("columns", [np.arange(20), np.array([2, 3, 9, 20, 21, 25])])
def test_the_shortlist_gives_the_top_of_the_full_likelihood(columns):
    rng = np.random.default_rng(2)
    correlation = simulate.correlation(rng)
    truth, faces = simulate.gallery(rng, 90_000, rng.uniform(0.2, 0.9, (90_000, 1)), correlation, columns)
    faces.mean[::7, columns[1]] = np.nan
    reference_truth, references = simulate.gallery(rng, 10, 0.3, correlation, columns)
    index = SearchIndex(faces, np.arange(5, 90_000))
    for trial in range(6):
        oracle = simulate.oracle(rng, truth[trial + 1], reference_truth, NOISE)
        oracle[columns[:2]] *= (1, -1, 0)[trial % 3]
        found = evidence.from_answers(simulate.form(oracle, TEN), references, NOISE)
        likelihood = bayes.likelihood_of(found, index)
        assert (
            bayes.rank(likelihood, index, 100).rows.tolist()
            == bayes.rank(likelihood, index).rows[:100].tolist()
        )


def test_equal_faces_rank_in_the_order_of_their_rows():
    world = World(3)
    clones = SearchIndex(world.faces.select(np.zeros(30_000, int)))
    assert bayes.rank(world.likelihood(world.oracle(world.truth[0])), clones, 5).rows.tolist() == [
        0,
        1,
        2,
        3,
        4,
    ]


def test_two_attributes_backwards_cost_less_than_a_quarter_of_rank_5():
    world, places = World(4), []
    for trial in range(150):
        row, wrong = trial % 50, world.rng.choice(20, 2, replace=False)
        oracle, mirrored = world.oracle(world.truth[row]), world.truth[row].copy()
        swapped = oracle.copy()
        swapped[wrong] *= -1
        mirrored[wrong] *= -1
        places.append([world.place(row, answers) for answers in (oracle, swapped, world.oracle(mirrored))])
    sound, *backwards = (np.array(places) <= 5).mean(axis=0)
    assert sound > 0.85
    assert min(backwards) > 0.75 * sound


def test_wide_faces_get_the_share_of_belief_that_they_deserve():
    """Over many witnesses, the posterior puts on a group as much as its share of the targets."""
    sd = np.where(np.arange(200) % 2, 0.9, 0.45)[:, None]
    world = World(5, 200, sd)
    beliefs = []
    for row in range(200):
        scores = bayes.score(world.likelihood(world.oracle(world.truth[row])), world.index, np.arange(200))
        beliefs.append(np.exp(scores[1::2]).sum() / np.exp(scores).sum())
    assert np.mean(beliefs) == pytest.approx(0.5, abs=0.07)


def test_the_outlook_is_calibrated():
    alarms, held = [], []
    for seed in range(8):
        world = World(seed)
        strangers, _ = simulate.gallery(world.rng, 40, 0.6, world.correlation)
        for row in range(40):
            present, absent = (world.likelihood(world.oracle(face[row])) for face in (world.truth, strangers))
            ranking = bayes.rank(present, world.index)
            held.append(row in ranking.rows[: leads.outlook(present, ranking.scores, 50).list_length])
            alarms.append(leads.outlook(absent, bayes.rank(absent, world.index).scores, 50).useful)
    assert 0.04 < np.mean(alarms) < 0.15
    assert 0.87 < np.mean(held) < 0.99


def test_the_list_length_from_the_top_alone_is_close_to_that_from_every_score():
    world = World(6, 30_000)
    for row in range(5):
        likelihood = world.likelihood(world.oracle(world.truth[row]))
        scores = bayes.rank(likelihood, world.index).scores
        whole, top = (leads.outlook(likelihood, some, 30_000).list_length for some in (scores, scores[:100]))
        assert top == pytest.approx(whole, rel=0.35)


def test_a_second_witness_helps():
    world, alone, together = World(7, 200), [], []
    for row in range(80):
        first, second = (world.evidence(world.oracle(world.truth[row])) for _ in range(2))
        for places, found in ((alone, first), (together, evidence.combine([first, second]))):
            places.append(
                bayes.rank(bayes.likelihood_of(found, world.index), world.index).rows.tolist().index(row)
            )
    assert np.log1p(together).mean() < 0.85 * np.log1p(alone).mean()


def test_the_description_s_intervals_cover_the_truth_even_where_nothing_was_asked():
    world, covered = World(8, 100), []
    for face in world.truth:
        oracle = world.oracle(face)
        oracle[:5] = 0
        description = evidence.describe(world.evidence(oracle), world.correlation)
        covered.append(np.abs(description.mean[0, :20] - face[:20]) < 1.645 * description.sd[0, :20])
    assert np.mean(covered) == pytest.approx(0.9, abs=0.04)
    assert description.sd[0, :5].max() < 0.9


def test_an_unsure_reference_counts_for_less():
    probe = Probe.of([(0, 0, 1)])
    sure, unsure = (
        evidence.from_answers(probe, Signatures(np.zeros((1, WIDTH)), np.full((1, WIDTH), sd)), NOISE)
        for sd in (0.1, 1.0)
    )
    assert sure.estimate().mean[0, 0] > 1.15 * unsure.estimate().mean[0, 0] > 0


def test_guesses_and_empty_descriptions_give_no_ranking():
    world = World(9)
    guesses = np.where(np.arange(WIDTH)[:, None] < 20, world.rng.choice([-1, 1], (WIDTH, 10)), 0)
    with pytest.raises(TooLittleInformationError, match="guesses"):
        world.likelihood(guesses)
    with pytest.raises(TooLittleInformationError, match="covers 0"):
        world.likelihood(0 * guesses)
    vague = World(9, sd=0.995)
    with pytest.raises(TooLittleInformationError, match="equally well"):
        vague.likelihood(vague.oracle(vague.truth[0]))


@given(
    seeds,
    st.lists(st.tuples(st.integers(0, WIDTH - 1), st.integers(0, 9), st.sampled_from([-1, 0, 1]))),
    st.sampled_from([0.05, 0.7, 5.0]),
    st.sampled_from([1, 20]),
    st.sampled_from([1, 30]),
)
def test_any_answers_give_finite_scores_or_a_reason(seed, answers, level, stretch, repeats):
    world = World(seed, 25)
    faces = Signatures(world.faces.mean * stretch, world.faces.sd / stretch)
    probe = Probe.of([*answers, (0, 0, 1), (1, 1, -1), (2, 2, 1)] * repeats)
    found = evidence.from_answers(probe, world.references, Noise.uniform(level, level))
    try:
        likelihood = bayes.likelihood_of(evidence.combine([found, found]), index := SearchIndex(faces))
    except TooLittleInformationError:
        assert np.isfinite(found.likelihood).all()
        return
    scores = bayes.rank(likelihood, index).scores
    outlook = leads.outlook(likelihood, scores, 25)
    assert np.isfinite(scores).all()
    assert 0 <= outlook.chance <= 1
    assert 1 <= outlook.list_length <= 25


@given(seeds)
def test_the_paper_s_ranking_is_scipy_s_pearson_distance_from_an_elo_probe(seed):
    world = World(seed)
    references = Signatures(1500 + 100 * world.references.mean, world.references.sd)
    oracle = world.oracle(world.truth[0])
    probe = simulate.form(oracle, TEN)
    # Attributes may be interleaved: only the order within each one matters.
    ratings = paper.elo_probe(probe.select(np.argsort(probe.reference, kind="stable")), references)
    np.testing.assert_allclose(ratings, elo.probe(references.mean.T, oracle))

    ranking = paper.rank(ratings, world.index)
    distances = cdist(ratings[None, :20], world.faces.mean[:, :20], "correlation")[0]
    np.testing.assert_allclose(1 - ranking.scores, np.sort(distances), atol=1e-6)
    assert ranking.rows[0] == distances.argmin()
