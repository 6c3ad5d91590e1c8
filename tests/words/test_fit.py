from pathlib import Path

import numpy as np
import pytest

from semface_core import shipped
from semface_core.attributes import COLUMN, KEYS
from semface_core.estimation import prior
from semface_core.fitting.cache import FeatureCache
from semface_core.fitting.fit_statements import DETECTED, Described, Recaller, fit, left_out_models
from semface_core.fitting.recipes import Inputs, prior_inputs
from semface_core.search import model as witness
from semface_core.search.faces import Faces
from semface_core.search.index import Population
from semface_core.words.evidence import FILE, meaning_key
from semface_core.words.reading import read
from semface_core.words.vocabulary import TRAITS
from tests import needs

PEOPLE, AXES = 300, 8
CURLS, JOWLS, FRECKLES = range(3)


@pytest.fixture(scope="module")
def world():
    """Three traits have an axis each. The text tower is wrong about jowls, and nobody says freckles."""
    rng = np.random.default_rng(0)
    looks = rng.normal(size=(PEOPLE, AXES)).astype(np.float32)
    ratings = rng.integers(1, 8, (PEOPLE, len(KEYS))).astype(float)
    said = {
        "curly hair": looks[:, CURLS] > 0.5,
        "jowls": looks[:, JOWLS] > 0.5,
        "stocky": ratings[:, COLUMN["build"]] == 7,
    }
    readings = [read(", ".join(words for words, of in said.items() if of[row])) for row in range(PEOPLE)]
    faces = Faces(
        np.arange(PEOPLE), rng.normal(0, 0.1, ratings.shape), np.ones(ratings.shape), looks
    ).filled()
    texts = rng.normal(size=(len(DETECTED), AXES))
    for trait, axis in (("curly_hair", CURLS), ("freckles", FRECKLES), ("jowls", AXES - 1)):
        texts[DETECTED.index(trait)] = np.eye(AXES)[axis]
    return (
        Described(readings, ratings, faces, looks),
        texts,
        Recaller(Population.of(faces), witness.shipped()),
    )


def test_statements_correct_the_text_tower_and_it_stands_in_for_them(world):
    detectors = fit(*world).detectors
    assert [detectors[trait].argmax() for trait in ("curly_hair", "jowls", "freckles")] == [
        CURLS,
        JOWLS,
        FRECKLES,
    ]


def test_a_trait_means_the_rating_that_went_with_it_or_else_the_listed_one(world):
    meanings = fit(*world).meanings
    assert meanings[meaning_key("stocky", False, "build")][0] == pytest.approx(7, abs=0.25)
    assert meanings[meaning_key("thin", False, "build")][0] == TRAITS["thin"].ratings["build"]
    assert meanings[meaning_key("thin", True, "build")][0] > 4


def test_a_left_out_model_owes_nothing_to_its_person(world):
    described, *rest = world
    altered = Described(
        [read("freckles, stocky"), *described.readings[1:]],
        described.ratings,
        described.faces,
        described.pooled,
    )
    before, after = (left_out_models(each, *rest) for each in (described, altered))
    assert np.array_equal(before[0].detectors["freckles"], after[0].detectors["freckles"])
    assert not np.array_equal(before[1].detectors["freckles"], after[1].detectors["freckles"])


def test_the_shipped_model_was_fitted_to_todays_prior():
    inputs = Inputs(needs.data(), Path(__file__).parents[2] / "benchmarks/labels", FeatureCache())
    assert shipped.provenance_of(FILE).inputs == shipped.digest([prior.FILE, *prior_inputs(inputs)])
