from dataclasses import replace

import numpy as np
import pytest

from semface_core.ratings import reliability, simulate
from semface_core.ratings.reliability import HABITS, Checks

FACES = 40


def study(workers, careless, *, attributes=8, seed=0):
    rng = np.random.default_rng(seed)
    crowd = simulate.crowd(workers, rng, noise=0.8, careless=careless)
    return crowd, {
        str(key): crowd.label(truth, *simulate.random_pairs(FACES, 500, rng), rng)
        for key, truth in enumerate(rng.standard_normal((attributes, FACES)))
    }


def test_each_careless_habit_is_named_and_loses_its_weight():
    crowd, labels = study(20, 0.3)
    found = reliability.assess(labels, FACES, Checks.none(20))
    assert found.habit.tolist() == crowd.kind.tolist()
    assert found.weight == pytest.approx(1.0 * (crowd.kind == simulate.HONEST), abs=0.1)
    one_side = crowd.kind == simulate.ONE_SIDE
    assert found.side_bias[one_side] == pytest.approx(crowd.side[one_side], abs=0.05)
    assert all(0.7 < share < 0.9 for share in found.agreement_by_attribute.values())


def test_a_lone_worker_keeps_full_weight_and_cannot_vouch_for_themselves():
    found = reliability.assess(study(1, 0)[1], FACES, Checks.none(1))
    assert found.weight == pytest.approx([1])
    assert np.isnan(found.agreement).all()


def test_a_file_that_lists_each_winner_first_flags_nobody():
    labels = {
        key: replace(
            each,
            left=np.where(each.outcome > 0, each.left, each.right),
            right=np.where(each.outcome > 0, each.right, each.left),
            outcome=np.abs(each.outcome),
        )
        for key, each in study(10, 0)[1].items()
    }
    assert reliability.assess(labels, FACES, Checks.none(10)).weight.min() > 0.9


def test_gold_pairs_and_repeats_judge_workers_whom_nobody_overlaps():
    checks = Checks(
        gold=np.full(5, 20),
        gold_right=np.array([19, 9, 10, 1, 18]),
        repeats=np.full(5, 10),
        repeats_same=np.array([8, 4, 0, 8, 6]),
        on_left=np.array([15, 14, 30, 16, 12]),
        random_sides=np.ones(5, bool),
    )
    found = reliability.assess({}, FACES, checks)
    assert [HABITS[habit] for habit in found.habit] == [*HABITS, "careful"]


def test_nobody_at_all_is_no_error():
    assert len(reliability.assess({}, 0, Checks.none(0)).weight) == 0


def test_gold_pairs_settle_it_when_most_workers_answer_backwards():
    backwards = np.arange(10) < 7
    labels = {
        key: replace(each, outcome=np.where(backwards[each.worker], -each.outcome, each.outcome))
        for key, each in study(10, 0)[1].items()
    }
    checks = replace(Checks.none(10), gold=np.full(10, 6), gold_right=np.where(backwards, 1, 5))
    found = reliability.assess(labels, FACES, checks)
    assert [HABITS[habit] for habit in found.habit] == ["backwards"] * 7 + ["careful"] * 3
