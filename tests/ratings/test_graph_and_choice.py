from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from scipy.sparse import csgraph

from semface_core.ratings import bradley_terry, choice, graph, simulate
from tests.ratings.test_fits import FACES, ROWS, labels, quick


def relations(rows):
    inferred = graph.infer(labels(rows))
    return set(zip(inferred.more.tolist(), inferred.less.tolist(), strict=True))


def test_a_chain_covers_every_pair():
    chain = [(0, 1, 1, 1), (2, 1, -1, 1), (2, 3, 1, 1), (3, 2, -1, 1)]
    assert relations(chain) == {(0, 2), (0, 3), (1, 3)}
    assert graph.coverage(graph.compared_pairs(labels(chain)), 4) == 0.5


@quick
@given(ROWS)
def test_inference_holds_just_the_uncompared_pairs_that_chains_join_one_way(rows):
    wins = np.zeros((FACES, FACES))
    for left, right, outcome, weight in rows:
        wins[(left, right)[:: outcome or 1]] += weight * abs(outcome)
    reach = np.isfinite(csgraph.shortest_path(wins - wins.T > 1e-9))
    assert relations(rows) == set(zip(*np.nonzero(reach & ~reach.T & (wins + wins.T == 0)), strict=True))


def unknown(faces):
    return choice.Belief(np.zeros(faces), np.ones(faces), np.arange(faces))


def test_information_matches_a_numerical_integral():
    def entropy(chance):
        return -chance * np.log2(chance) - (1 - chance) * np.log2(1 - chance)

    chance = bradley_terry.sigmoid(1.7 * np.random.default_rng(0).normal(0.6, 1.2, 100_000))
    exact = entropy(chance.mean()) - entropy(chance).mean()
    assert choice.information(0.6, 1.2**2, 1.7) == pytest.approx(exact, abs=0.03)


@pytest.mark.parametrize("faces", [2, 7, 200])
def test_the_fewest_pairs_possible_join_all_faces(faces):
    rng = np.random.default_rng(0)
    belief = replace(unknown(faces), mean=rng.normal(0, 3, faces), sd=rng.uniform(0.05, 1, faces))
    pending = np.stack(choice.choose(belief, faces // 2, rng), axis=1)
    rest = np.stack(choice.choose(belief, faces - 1 - faces // 2, rng, pending=pending), axis=1)
    assert graph.islands(*np.concatenate([pending, rest]).T, faces).max() == 0


def test_a_worker_sees_every_pair_before_any_comes_again():
    rng = np.random.default_rng(0)
    belief = replace(unknown(6), island=np.zeros(6, int))
    seen = np.stack(choice.choose(belief, 4, rng), axis=1)
    later = np.stack(choice.choose(belief, 11, rng, avoid=seen), axis=1)
    assert len({frozenset(pair) for pair in np.concatenate([seen, later]).tolist()}) == 15


def test_sides_say_nothing_of_the_answer():
    belief = replace(unknown(100), mean=np.linspace(-2, 2, 100))
    left, right = choice.choose(belief, 400, np.random.default_rng(0))
    assert 0.42 < np.mean(left > right) < 0.58


def test_faces_that_look_alike_become_certain():
    tied = bradley_terry.fit(choice.with_ties(labels([(0, 1, 0, 1)] * 6)), 3)
    assert tied.mean == pytest.approx(0)
    assert tied.sd[0] < 0.8 < tied.sd[2]


def test_chosen_pairs_beat_random_ones():
    gains = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        truth, crowd = rng.standard_normal(40), simulate.crowd(10, rng, noise=0.5)
        asked = simulate.comparisons(truth, 0, rng)
        while len(asked) < 200:
            fit = bradley_terry.fit(asked, 40)
            belief = choice.Belief(fit.mean, fit.sd, graph.islands(asked.left, asked.right, 40))
            asked = simulate.joined(asked, crowd.label(truth, *choice.choose(belief, 10, rng), rng))
        at_random = crowd.label(truth, *simulate.random_pairs(40, 200, rng), rng)
        chosen, drawn = (
            np.corrcoef(truth, bradley_terry.fit(each, 40).mean)[0, 1] for each in (asked, at_random)
        )
        gains.append(chosen - drawn)
    assert np.mean(gains) > 0.01
