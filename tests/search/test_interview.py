import numpy as np
import pytest

from semface_core.search import bayes, evidence, interview, simulate
from semface_core.search.calibration import Trial, estimate_noise
from semface_core.search.index import SearchIndex
from semface_core.search.probe import UNSURE, WIDTH, Noise

NOISE = Noise.uniform(0.7, 0.5)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def world(rng):
    truth, faces = simulate.gallery(rng, 100, 0.55)
    reference_truth, references = simulate.gallery(rng, 50, 0.3)
    oracles = [simulate.oracle(rng, face, reference_truth, NOISE) for face in truth]
    return truth, SearchIndex(faces), references, oracles


def begin(world, columns=range(WIDTH)):
    _truth, index, references, _oracles = world
    return interview.ShortInterview(references, index.population, NOISE, columns)


def test_chosen_questions_beat_as_many_random_ones(world, rng):
    _truth, index, references, oracles = world
    places = []
    for row, oracle in enumerate(oracles):
        everything = simulate.form(oracle, np.arange(50))
        probes = interview.replay(begin(world), oracle, 40), everything.select(rng.permutation(1000)[:40])
        likelihoods = [
            bayes.likelihood_of(evidence.from_answers(p, references, NOISE), index) for p in probes
        ]
        places.append([bayes.rank(each, index).rows.tolist().index(row) for each in likelihoods])
    chosen, random = np.log1p(places).mean(axis=0)
    assert chosen < 0.8 * random


def test_it_ends_by_itself_and_never_repeats_a_question_or_strays_from_its_attributes(world):
    probe = interview.replay(begin(world, [0, 1, 2, 3, 4, 25]), world[3][0])
    assert 10 < len(probe) < interview.MOST_QUESTIONS
    assert len(set(zip(probe.attribute, probe.reference, strict=True))) == len(probe)
    assert set(probe.attribute) == {0, 1, 2, 3, 4}


def test_attributes_that_were_not_seen_are_dropped(world):
    oracle, short = world[3][0].copy(), begin(world)
    oracle[3] = UNSURE
    short.skip(5)
    asked = interview.replay(short, oracle, 70).attribute.tolist()
    assert (len(asked), asked.count(5)) == (70, 0)
    assert asked.count(3) in (1, 2)
    assert len(interview.replay(begin(world), 0 * oracle, 70)) == 2 * 20


def test_not_sure_is_followed_by_a_clearly_different_face(world):
    short, ratings = begin(world, [0]), world[2].mean[:, 0]
    first = short.best_question().reference
    short.record(0, first, UNSURE)
    assert abs(ratings[short.best_question().reference] - ratings[first]) > interview.TOO_CLOSE


def test_a_witness_can_be_interviewed_for_an_empty_gallery(world):
    _truth, _index, references, oracles = world
    nobody = SearchIndex(references, np.arange(0)).population
    assert (
        len(interview.replay(interview.ShortInterview(references, nobody, NOISE, range(20)), oracles[0])) > 20
    )


def test_an_interview_resumes_from_its_answers(world):
    first, resumed = begin(world), begin(world)
    probe = interview.replay(first, world[3][0], 15)
    for answer in zip(probe.attribute, probe.reference, probe.answer, strict=True):
        resumed.record(*answer)
    assert resumed.next_question() == first.next_question()


def test_the_chosen_ten_describe_a_face_better_than_ten_at_random(world, rng):
    truth, _index, references, oracles = world
    chosen = interview.choose_form(references, NOISE)
    assert len(set(chosen)) == 10

    def error(oracle, face, rows):
        estimate = evidence.from_answers(simulate.form(oracle, rows), references, NOISE).estimate()
        return np.nanmean((estimate.mean[0] - face) ** 2)

    gains = [
        error(oracle, face, rng.permutation(50)[:10]) - error(oracle, face, chosen)
        for oracle, face in zip(oracles, truth, strict=True)
    ]
    assert np.mean(gains) > 0


def test_mock_witnesses_reveal_each_attribute_s_noise(rng):
    actual = Noise(np.resize([0.4, 1.2], WIDTH), np.resize([1.0, 0.45], WIDTH))
    truth, faces = simulate.gallery(rng, 300, 0.4, columns=np.arange(2))
    reference_truth, references = simulate.gallery(rng, 30, 0.2, columns=np.arange(2))
    trials = [
        Trial(
            simulate.form(simulate.oracle(rng, face, reference_truth, actual), rng.permutation(30)[:10]),
            references,
            faces.select([row]),
        )
        for row, face in enumerate(truth)
    ]
    found = estimate_noise(trials, NOISE)
    np.testing.assert_allclose(found.noise.answer[:2], [0.4, 1.2], rtol=0.2)
    np.testing.assert_allclose(found.noise.memory[:2], [1.0, 0.45], rtol=0.25)
    assert (found.trials[:3].tolist(), found.noise.memory[2]) == ([300, 300, 0], 0.5)
    assert np.ptp(estimate_noise(trials[:5], NOISE).memory_interval[0]) > 2 * np.ptp(found.memory_interval[0])
