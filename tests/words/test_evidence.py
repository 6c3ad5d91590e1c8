from dataclasses import replace

import numpy as np
import pytest

from semface_core.words.evidence import CHOICES, meaning_key, shipped_model, weigh
from semface_core.words.reading import read
from semface_core.words.vocabulary import TRAITS


def rating(text, attribute, **choices):
    return weigh(read(text), choices).ratings[attribute]


def test_the_shipped_model_was_fitted_to_this_vocabulary():
    model = shipped_model()
    assert set(model.detectors) == {key for key, trait in TRAITS.items() if trait.has_detector}
    assert set(model.meanings) == {
        meaning_key(key, denied, attribute)
        for key, trait in TRAITS.items()
        for attribute in trait.ratings
        for denied in (False, True)
    }


@pytest.mark.parametrize(
    ("attribute", "rising"),
    [
        ("age", ["teenager", "late 20s", "35 to 40", "mid-40s", "middle-aged, 52", "elderly"]),
        ("build", ["skinny", "not fat", "stocky", "obese"]),
        ("hair_length", ["bald", "short hair", "shoulder-length hair", "long hair"]),
        ("hair_colour", ["white hair", "blonde", "brown hair", "black hair"]),
        ("facial_hair", ["clean-shaven", "stubble", "moustache", "a bushy beard"]),
        ("spectacles", ["no glasses", "rimless glasses", "sunglasses"]),
        ("masculinity", ["a woman", "a man"]),
    ],
)
def test_phrases_fall_in_order_on_the_scale(attribute, rising):
    assert np.all(np.diff([rating(text, attribute)[0] for text in rising]) > 0)


def test_a_hedge_weakens_and_a_denial_reverses():
    assert rating("maybe a beard", "facial_hair")[1] > rating("a beard", "facial_hair")[1]
    sure, hedged, denied = (weigh(read(f"{word} earrings")).directions[0] for word in ("", "maybe", "no"))
    assert denied @ sure < 0 < hedged @ sure < sure @ sure


def test_several_words_for_one_impression_are_no_surer_than_one():
    alone = [rating(text, "build")[1] for text in ("stocky", "fat")]
    assert rating("stocky, fat, burly, portly", "build")[1] == pytest.approx(min(alone))


def test_a_plain_answer_and_the_same_words_count_once():
    both, answer = (weigh(read(text), {"hair_shade": "red"}) for text in ("ginger", ""))
    assert both.ratings == answer.ratings
    assert both.labels == answer.labels == ("red or ginger hair",)


def test_a_plain_answer_replaces_the_statements_words():
    assert rating("a beard", "facial_hair", beard_style="none")[0] < 2
    assert rating("blonde", "hair_colour", hair_shade="hidden") == rating("blonde", "hair_colour")


def test_every_plain_answer_but_hidden_says_something():
    silent = [
        word for key, words in CHOICES.items() for word in words if not weigh(read(""), {key: word}).ratings
    ]
    assert silent == ["hidden"]


def test_what_is_not_mentioned_is_not_assumed():
    assert set(weigh(read("Man, 40s, slim, dark hair")).ratings) == {
        "masculinity",
        "age",
        "build",
        "hair_colour",
    }


def test_heights_and_marks_move_no_ranking_of_photos():
    weighed = weigh(read("tall, 6ft 2, a scar, a tattoo, a mole"))
    assert (weighed.ratings, weighed.labels) == ({}, ())


def test_only_the_claims_reach_a_score():
    reading = read("An angry Asian man, 40s, curly grey hair, big ears, looks like Jack Black")
    with_words, without = weigh(reading), weigh(replace(reading, phrases=()))
    assert with_words.ratings == without.ratings
    assert np.array_equal(with_words.directions, without.directions)


def test_a_detectors_ratio_averages_one_over_strangers():
    spread = shipped_model().spread
    looks = np.random.default_rng(0).normal(size=(20_000, len(spread))) * np.sqrt(spread)
    weighed = weigh(read("jowls, earrings"))
    assert np.exp(looks @ weighed.directions.T + weighed.offsets).mean(axis=0) == pytest.approx(1, abs=0.05)
