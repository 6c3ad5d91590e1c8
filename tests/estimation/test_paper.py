import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semface_core import arrays, attributes
from semface_core.estimation import paper
from semface_core.ratings import elo, simulate
from semface_core.types import Comparisons

NOSE = attributes.COLUMN["nose_width"]


def people(count, rng):
    """Nose widths, and photos whose nose features hold them among noise."""
    truth = rng.standard_normal(count)
    features = rng.standard_normal((count, paper.FEATURES)) + truth[:, None] * np.sin(
        np.arange(paper.FEATURES)
    )
    blank = {f"gist_{region}": np.zeros(paper.FEATURES) for region in attributes.REGIONS}
    return truth, [[blank | {"gist_nose": row}] for row in features]


@pytest.fixture(scope="module")
def trained():
    rng = np.random.default_rng(0)
    truth, subjects = people(90, rng)
    labels = {"nose_width": simulate.comparisons(truth[:40], 400, rng, noise=0.5)}
    return truth, subjects, paper.train(subjects, labels, rng)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32 - 1), st.integers(3, 30), st.integers(1, 40))
def test_the_regressor_is_ordinary_least_squares_on_differences(seed, faces, features):
    rng = np.random.default_rng(seed)
    table = rng.standard_normal((faces, features)) * rng.uniform(0.1, 10, features)
    labels = simulate.comparisons(table[:, 0], 200, rng)
    design = np.column_stack([table[labels.left] - table[labels.right], np.ones(len(labels))])
    expected = design @ np.linalg.lstsq(design, labels.outcome)[0]
    np.testing.assert_allclose(design @ np.append(*paper.regress(table, labels)), expected, atol=1e-3)


def test_unlabelled_faces_are_rated_from_their_photos(trained):
    truth, _, result = trained
    assert np.corrcoef(truth[40:], result.signatures.mean[40:, NOSE])[0, 1] > 0.9
    assert result.signatures.mean[:, NOSE].mean() == pytest.approx(elo.START)
    assert 0.8 < result.held_out["nose_width"] < 0.95


def test_attributes_without_labels_are_unknown(trained):
    _, subjects, result = trained
    for signatures in (result.signatures, paper.rate(result.model, subjects)):
        assert np.isnan(np.delete(signatures.mean, NOSE, axis=1)).all()
    assert list(result.held_out) == ["nose_width"]


def test_a_face_rated_later_gets_about_the_same_rating_whoever_comes_with_it(trained):
    _, subjects, result = trained
    model = arrays.load(arrays.dump(result.model))
    later = paper.rate(model, subjects[40:]).mean[:, NOSE]
    assert np.corrcoef(later, result.signatures.mean[40:, NOSE])[0, 1] > 0.97
    assert paper.rate(model, subjects[50:51]).mean[0, NOSE] == later[10]
    assert len(paper.rate(model, [])) == 0


def test_predicted_labels_say_who_has_more(trained):
    truth, subjects, result = trained
    outcomes = paper.compare(result.model, [subjects[truth.argmax()], subjects[truth.argmin()]], subjects[:3])
    assert outcomes[:, NOSE].tolist() == [[1, 1, 1], [-1, -1, -1]]
    assert not np.delete(outcomes, NOSE, axis=1).any()


def test_a_large_gallery_meets_a_fixed_number_of_opponents():
    scores = np.tile(np.arange(600.0)[:, None], len(attributes.ALL))
    ratings = paper.tournament(scores, np.zeros(len(attributes.ALL)), {}, np.random.default_rng(0))
    assert np.corrcoef(scores[:, 0], ratings[:, 0])[0, 1] > 0.98


@pytest.mark.parametrize(("outcome", "weight", "rated"), [(1, 1.0, True), (0, 1.0, False), (1, 0.0, False)])
def test_a_single_label_trains_only_if_it_counts(outcome, weight, rated):
    rng = np.random.default_rng(0)
    one = Comparisons(*(np.array([value]) for value in (0, 1, outcome, 0, weight)))
    result = paper.train(people(3, rng)[1], {"nose_width": one}, rng)
    assert np.isfinite(result.signatures.mean[:, NOSE]).all() == rated
    assert result.held_out == {}
