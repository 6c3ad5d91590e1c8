from dataclasses import replace

import numpy as np
import pytest

from semface_core.attributes import COLUMN, FACIAL_KEYS, KEYS
from semface_core.search import interview, simulate
from semface_core.search.bayes import is_guessing
from semface_core.search.calibration import Trial, estimate_noise
from semface_core.search.faces import Faces
from semface_core.search.form import choose_form
from semface_core.search.index import SearchIndex
from semface_core.search.interview import Interviewer, replay
from semface_core.search.probe import LESS, MORE, SAME, UNSURE, WIDTH, Noise
from semface_core.search.testimony import Screen, Testimony, as_probe
from semface_core.types import Signatures
from tests.search.world import NOISE, TEN, World, by_key

NOTHING = Testimony()


@pytest.fixture
def world():
    return World(0, 100, 0.55, references=50)


def test_chosen_questions_beat_as_many_random_ones(world):
    places = []
    for row, face in enumerate(world.truth[:60]):
        oracle = world.oracle(face)
        everything = simulate.form(oracle, np.arange(50)).comparisons
        random = Testimony(comparisons=[everything[at] for at in world.rng.permutation(1000)[:40]])
        witnesses = replay(world.interviewer, NOTHING, by_key(oracle), 40), random
        if not any(is_guessing(world.weigher.memory(witness)) for witness in witnesses):
            places.append([world.place(row, witness) for witness in witnesses])
    chosen, random = np.log(places).mean(axis=0)
    assert chosen < 0.85 * random


def test_it_ends_by_itself_and_never_repeats_a_question_or_strays_from_its_attributes(world):
    oracle = by_key(world.oracle(world.truth[0]), [0, 1, 2, 3, 4, 25])
    asked = [(key, face) for key, face, _answer in replay(world.interviewer, NOTHING, oracle).comparisons]
    assert 10 < len(asked) == len(set(asked)) < interview.MOST_QUESTIONS
    assert {key for key, _face in asked} == set(KEYS[:5])


def test_attributes_that_were_not_seen_are_dropped(world):
    oracle = world.oracle(world.truth[0])
    oracle[3] = UNSURE
    asked = [key for key, *_ in replay(world.interviewer, NOTHING, by_key(oracle), 70).comparisons]
    assert (len(asked), asked.count(KEYS[3])) == (70, 2)
    assert len(replay(world.interviewer, NOTHING, by_key(0 * oracle)).comparisons) == 2 * 20


@pytest.mark.parametrize("form", ["short", "ten faces"])
def test_guessers_are_refused_and_honest_witnesses_are_not(world, form):
    def refused(oracle):
        witness = (
            replay(world.interviewer, NOTHING, by_key(oracle))
            if form == "short"
            else simulate.form(oracle, TEN)
        )
        return is_guessing(world.weigher.memory(witness))

    assert all(refused(np.full((WIDTH, 50), answer)) for answer in (MORE, LESS, SAME))
    assert sum(refused(world.rng.choice([MORE, LESS], (WIDTH, 50))) for _ in range(30)) >= 27
    assert sum(refused(world.oracle(face)) for face in world.truth[:34]) <= 1


def test_screens_and_comparisons_show_references_of_about_the_stated_sex_and_age():
    world = World(1, references=120, columns=np.arange(WIDTH))
    witness = Testimony(descriptors={"masculinity": 1, "age": 2})
    while screen := world.interviewer.next_screen(witness, 12):
        witness = replace(witness, screens=[*witness.screens, Screen(screen, screen[:2])])
    assert len(witness.reference_ids) == 3 * 12
    compared = replay(world.interviewer, witness, by_key(world.oracle(world.truth[0])), 20).comparisons
    assert {key for key, *_ in compared} <= set(FACIAL_KEYS)
    for faces in (witness.reference_ids, [face for _key, face, _answer in compared]):
        sex, age = (
            world.references.of(list(faces)).mean[:, [COLUMN["masculinity"], COLUMN["age"]]].mean(axis=0)
        )
        assert max(sex, age) < -0.4


def test_a_witness_can_be_interviewed_for_an_empty_gallery(world):
    nobody = SearchIndex(world.references, np.arange(0)).population
    interviewer = Interviewer(replace(world.weigher, population=nobody), world.references)
    assert len(replay(interviewer, NOTHING, by_key(world.oracle(world.truth[0]))).comparisons) > 20


def test_the_chosen_ten_spread_over_every_attribute_and_pass_over_faces_that_tell_nothing(world):
    mean, sd = world.references.mean.copy(), world.references.sd.copy()
    mean[:15], sd[15:30] = 4, 2
    chosen = choose_form(Signatures(mean, sd), NOISE, simulate.FACIAL)
    assert len(set(chosen)) == 10
    assert chosen.min() >= 30
    assert np.ptp(mean[chosen, :20], axis=0).min() > 1


def test_mock_witnesses_reveal_each_attribute_s_noise():
    rng, unit = np.random.default_rng(0), np.ones(WIDTH)
    actual = Noise(np.resize([0.4, 1.2], WIDTH), np.resize([1.0, 0.45], WIDTH))
    truth, faces = simulate.gallery(rng, 300, 0.4, columns=np.arange(2))
    reference_truth, references = simulate.gallery(rng, 30, 0.2, columns=np.arange(2))
    witnesses = (
        simulate.form(simulate.oracle(rng, face, reference_truth, actual), rng.permutation(30)[:10])
        for face in truth
    )
    trials = [
        Trial(*as_probe(witness, Faces.numbered(references)), faces.select([row]))
        for row, witness in enumerate(witnesses)
    ]
    found = estimate_noise(trials, NOISE, unit)
    np.testing.assert_allclose(found.noise.answer[:2], [0.4, 1.2], rtol=0.2)
    np.testing.assert_allclose(found.noise.memory[:2], [1.0, 0.45], rtol=0.25)
    assert (found.trials[:3].tolist(), found.noise.memory[2]) == ([300, 300, 0], 0.5)
    assert np.ptp(estimate_noise(trials[:5], NOISE, unit).memory_interval[0]) > 2 * np.ptp(
        found.memory_interval[0]
    )
