from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist

from semface_core.attributes import KEYS
from semface_core.ratings import elo
from semface_core.search import agreement, comparisons, first_scoring, leads, memory, paper, picks, simulate
from semface_core.search.faces import Faces
from semface_core.search.index import SearchIndex
from semface_core.search.probe import LESS, MORE, SAME, UNSURE, WIDTH, Noise, Probe, TooLittleInformationError
from semface_core.search.ranking import best
from semface_core.search.recall import Recall
from semface_core.search.testimony import Screen, Testimony, as_probe
from semface_core.types import Signatures
from tests.search.world import NOISE, TEN, World

seeds = st.integers(0, 2**32 - 1)
answers = st.sampled_from([MORE, LESS, SAME, UNSURE])


@given(seeds, st.lists(st.sampled_from([MORE, LESS, SAME]), min_size=1, max_size=4))
def test_a_memory_has_the_mean_of_the_integral_that_defines_it(seed, said):
    world, remembered = World(seed), np.linspace(-5, 5, 501)[:, None]
    weigher = replace(world.weigher, noise=replace(NOISE, reversal=0))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(comparisons, "NOISE_LEVELS", np.ones(4))
        patch.setattr(comparisons, "SHARED_ERROR", 0)
        found = weigher.memory(Testimony(comparisons=[(KEYS[0], *each) for each in enumerate(said)]))

    tie = 0.5 / weigher.model.unit[0] * (SAME in said)
    seen = stats.norm(remembered - world.references.mean[: len(said), 0], np.hypot(0.7, 0.3))
    chance = np.select(
        [np.equal(said, MORE), np.equal(said, LESS)],
        [seen.sf(tie), seen.cdf(-tie)],
        seen.cdf(tie) - seen.cdf(-tie),
    )
    posterior = (0.01 + 0.98 * chance).prod(axis=1) * stats.norm.pdf(remembered[:, 0], 0, np.hypot(1, 0.5))
    fitted = found.value[0] * found.precision[0] / (found.precision[0] + 1 / 1.25)
    assert fitted == pytest.approx(np.average(remembered[:, 0], weights=posterior), abs=0.01)


def test_without_heavy_tails_the_score_is_the_multivariate_normal():
    world = World(1)
    probe = Signatures(world.faces.mean[:1] * 0.5, world.faces.sd[:1])
    normal = replace(world.weigher.model, tails=3000)
    scores = world.index.score(Recall(memory.of_signature(probe), world.index.population, normal))
    covariance = 0.36 * (world.correlation[:20, :20] + np.eye(20))
    expected = stats.multivariate_normal(probe.mean[0, :20], covariance).logpdf(world.faces.mean[:, :20])
    assert np.ptp(scores - expected) < 0.02 * np.ptp(expected)


def test_the_first_scoring_gives_the_scores_that_its_release_gave():
    def faces(count, start):
        steps = np.arange(count * WIDTH).reshape(count, WIDTH) + start
        return Signatures(np.float32(1.3 * np.sin(steps**2 / 7)), np.float32(0.5 + 0.3 * np.cos(steps)))

    def witness(swapped):
        signs = np.sign(gallery.mean[0] - references.mean) * np.where(np.arange(WIDTH) == swapped, -1, 1)
        probe = Probe.of((column, row, signs[row, column]) for column in range(8) for row in range(10))
        return first_scoring.from_answers(probe, references, NOISE)

    def scores(*sources):
        return index.score(first_scoring.FirstScoring(sources, index.population, NOISE))

    gallery, references = faces(6, 0), faces(10, 500)
    index = SearchIndex(Faces.numbered(gallery))
    assert scores(witness(2), witness(None)) == pytest.approx(
        [5.3763, -10.4739, -3.163, -5.5564, -6.8661, -4.9614], abs=2e-4
    )
    assert scores(first_scoring.from_signature(gallery.select([1]))) == pytest.approx(
        [-10.8328, 23.0989, -16.1043, -8.5436, -9.8657, -12.2145], abs=2e-4
    )


def test_saying_one_thing_in_many_ways_counts_the_memory_s_error_once():
    world = World(2, references=40)
    oracle = world.oracle(world.truth[0])
    plain = Testimony(descriptors=world.descriptors(world.truth[0], [0]))
    both = replace(plain, comparisons=simulate.form(oracle[:1], np.arange(40)).comparisons)
    once, often = (world.weigher.memory(each).weight[0] for each in (plain, both))
    assert once < often < 1 / NOISE.memory[0] ** 2


def test_the_same_is_evidence_and_not_sure_is_none():
    world = World(3)
    row = int(world.references.mean[:, 0].argmax())
    same, unsure = (
        world.weigher.memory(Testimony(comparisons=[(KEYS[0], row, said)])) for said in (SAME, UNSURE)
    )
    assert same.value[0] == pytest.approx(world.references.mean[row, 0], abs=0.4)
    assert not unsure.described.any()


def test_descriptors_find_the_face_and_two_wrong_ones_cost_less_than_a_quarter_of_rank_5():
    world, places = World(4, sd=0.4), []
    for trial in range(150):
        row, wrong = trial % 50, world.rng.choice(20, 2, replace=False)
        oracle, mirrored = world.oracle(world.truth[row]), world.truth[row].copy()
        swapped = oracle.copy()
        swapped[wrong] *= -1
        mirrored[wrong] *= -1
        plain = [Testimony(descriptors=world.descriptors(face)) for face in (world.truth[row], mirrored)]
        forms = [simulate.form(each, TEN) for each in (oracle, swapped, world.oracle(mirrored))]
        places.append([world.place(row, witness) for witness in plain + forms])
    found = (np.array(places) <= 5).mean(axis=0)
    assert found[[0, 2]].min() > 0.85
    assert found.min() > 0.75 * found.max()


def picker(world, face):
    nearest = np.argsort(((world.reference_truth - face) ** 2).sum(axis=1))
    return Testimony(screens=[Screen(tuple(range(30)), tuple(nearest[:5].tolist()))])


def test_picks_favour_faces_like_those_picked_and_none_of_these_moves_nothing():
    world = World(5, references=30, columns=np.arange(WIDTH))
    assert np.median([world.place(row, picker(world, face)) for row, face in enumerate(world.truth)]) < 13
    witness = world.witness(world.truth[0])
    assert np.array_equal(world.scores(witness), world.scores(replace(witness, screens=[Screen((0, 1, 2))])))


def test_a_large_gallery_gives_the_exact_top_without_weighing_the_picks_of_every_face():
    world = World(6, 25_000, references=30, columns=np.arange(WIDTH))
    listable = np.arange(25_000) % 3 > 0
    for face in world.truth[:3]:
        witness = replace(picker(world, face), descriptors=world.descriptors(face))
        evidence = world.weigher.evidence([witness])
        exact, quick = (
            np.where(listable, world.index.score(evidence, top, listable), -np.inf) for top in (None, 100)
        )
        assert best(quick, 100).tolist() == best(exact, 100).tolist()
        assert np.mean(~np.isclose(exact, quick, atol=1e-4)) > 0.3
        assert leads.outlook(quick).list_length == pytest.approx(leads.outlook(exact).list_length, rel=0.2)


@given(seeds, st.integers(1, 3))
def test_the_chances_of_all_possible_picks_add_up_to_one(seed, count):
    alike = np.random.default_rng(seed).normal(0, 3, (4, 2))
    ratios = [picks.log_ratio(alike[list(order)], count) for order in permutations(range(4))]
    assert np.exp(ratios).mean(axis=0) == pytest.approx(1)


def test_faces_with_poor_photos_are_listed_in_error_no_more_than_others():
    world = World(5, 100, np.where(np.arange(100) % 2, 0.85, 0.5)[:, None])
    strangers, _ = simulate.gallery(world.rng, 150, 0.6, world.correlation)
    listed = np.concatenate([np.argsort(-world.scores(world.witness(face)))[:10] for face in strangers])
    assert 0.3 < np.mean(listed % 2) < 0.6


def test_the_stated_list_holds_people_with_poor_photos_too():
    world, held = World(5, 200, np.where(np.arange(200) % 2, 0.85, 0.5)[:, None]), []
    for row, face in enumerate(world.truth):
        scores = world.index.score(evidence := world.weigher.evidence([world.witness(face)]))
        length = leads.outlook(scores, world.index.handicaps(evidence)).list_length
        held.append((scores >= scores[row]).sum() <= length)
    assert np.mean(held) > 0.87


def test_the_outlook_is_calibrated():
    alarms, held = [], []
    for seed in range(8):
        world = World(seed)
        strangers, _ = simulate.gallery(world.rng, 40, 0.6, world.correlation)
        for row in range(40):
            present, absent = (world.scores(world.witness(face[row])) for face in (world.truth, strangers))
            held.append((present >= present[row]).sum() <= leads.outlook(present).list_length)
            alarms.append(leads.outlook(absent).useful)
    assert 0.02 < np.mean(alarms) < 0.12
    assert 0.87 < np.mean(held) < 0.99


@pytest.mark.parametrize("size", [5, 50, 5000])
def test_strangers_with_chi_squared_misfits_give_a_lead_one_time_in_ten(size):
    scores = -np.random.default_rng(0).chisquare(leads.DIMENSIONS, (1000, size))
    assert np.mean([leads.outlook(each).useful for each in scores]) == pytest.approx(0.1, abs=0.03)


def test_a_second_witness_helps_and_a_guesser_is_left_out():
    world, alone, together = World(7, 200), [], []
    for row in range(80):
        first, second = (world.witness(world.truth[row]) for _ in range(2))
        alone.append(world.place(row, first))
        together.append(world.place(row, first, second))
    assert np.log(together).mean() < 0.85 * np.log(alone).mean()
    guesser = simulate.form(world.rng.choice([MORE, LESS], (WIDTH, 10)), TEN)
    assert np.array_equal(world.scores(first), world.scores(first, guesser))


def test_witnesses_agree_or_disagree_as_a_whole_and_two_answers_are_too_few_to_tell():
    world = World(8)

    def verdict(*witnesses):
        return agreement.between(*map(world.weigher.memory, witnesses), world.correlation).verdict

    one_face = [verdict(world.witness(face), world.witness(face)) for face in world.truth]
    two_faces = [verdict(world.witness(face), world.witness(-face)) for face in world.truth]
    assert one_face.count("agree") > 35 > 2 > one_face.count("disagree")
    assert two_faces.count("disagree") > 35 > 2 > two_faces.count("agree")
    middling = np.abs(world.references.mean[:, :20]).argmin(axis=0).tolist()
    opposite = [
        Testimony(comparisons=[(key, row, said) for key, row in zip(KEYS, middling, strict=False)])
        for said in (MORE, LESS)
    ]
    assert verdict(*opposite) == "disagree"
    assert verdict(*(replace(each, comparisons=each.comparisons[:2]) for each in opposite)) == "too_little"


def test_the_description_s_intervals_cover_the_truth_even_where_nothing_was_asked():
    world, covered = World(8, 100), []
    for face in world.truth:
        oracle = world.oracle(face)
        oracle[:5] = 0
        description = world.weigher.memory(simulate.form(oracle, TEN)).describe(world.correlation)
        covered.append(np.abs(description.mean[0, :20] - face[:20]) < 1.645 * description.sd[0, :20])
    assert np.mean(covered) == pytest.approx(0.9, abs=0.04)
    assert description.sd[0, :5].max() < 0.9


def test_an_unsure_reference_counts_for_less():
    weigher, witness = World(0).weigher, Testimony(comparisons=[(KEYS[0], 0, MORE)])
    references = (
        Faces.numbered(Signatures(np.zeros((1, WIDTH)), np.full((1, WIDTH), sd))) for sd in (0.1, 1.0)
    )
    sure, unsure = (replace(weigher, references=each).memory(witness) for each in references)
    assert sure.estimate().mean[0, 0] > 1.15 * unsure.estimate().mean[0, 0] > 0


def test_empty_and_vague_descriptions_give_no_ranking():
    with pytest.raises(TooLittleInformationError, match="covers 0"):
        World(9).scores(Testimony())
    vague = World(9, sd=0.995)
    with pytest.raises(TooLittleInformationError, match="equally well"):
        vague.scores(vague.witness(vague.truth[0]))


@given(
    seeds,
    st.lists(st.tuples(st.sampled_from(KEYS), st.integers(0, 10), answers)),
    st.dictionaries(st.sampled_from(KEYS), st.floats(1, 7)),
    st.sampled_from([0.05, 0.7, 5.0]),
    st.sampled_from([1, 20]),
    st.sampled_from([1, 30]),
)
def test_any_testimony_gives_finite_scores_or_a_reason(seed, compared, descriptors, level, stretch, repeats):
    world = World(seed, 25)
    world.index = SearchIndex(
        replace(world.faces, mean=world.faces.mean * stretch, sd=world.faces.sd / stretch)
    )
    witness = Testimony(descriptors=descriptors, comparisons=compared * repeats)
    changes = {"noise": Noise.uniform(level, level), "population": world.index.population}
    remembered = replace(world.weigher, **changes).memory(witness)
    assert np.isfinite([*remembered.value, *remembered.precision, remembered.sincerity]).all()
    try:
        scores = world.scores(witness, witness, **changes)
    except TooLittleInformationError:
        return
    outlook = leads.outlook(scores)
    assert np.isfinite(scores).all()
    assert 0 <= outlook.chance <= 1
    assert 1 <= outlook.list_length <= 25


@given(seeds)
def test_the_paper_s_ranking_is_scipy_s_pearson_distance_from_an_elo_probe(seed):
    world = World(seed)
    oracle = world.oracle(world.truth[0])
    probe, references = as_probe(
        simulate.form(oracle, TEN), replace(world.references, mean=1500 + 100 * world.references.mean)
    )
    # Attributes may be interleaved: only the order within each one matters.
    ratings = paper.elo_probe(probe.select(np.argsort(probe.reference, kind="stable")), references)
    np.testing.assert_allclose(ratings, elo.probe(references.mean.T, oracle))

    distances = cdist(ratings[None, :20], world.faces.mean[:, :20], "correlation")[0]
    np.testing.assert_allclose(1 - paper.score(ratings, world.index), distances, atol=1e-6)
