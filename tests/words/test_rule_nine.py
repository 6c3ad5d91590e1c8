"""Only what can be seen is searched. Equal claims give equal scores: see test_evidence.py."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semface_core.words.reading import read
from semface_core.words.spelling import corrected
from semface_core.words.vocabulary import Kind, lexicon

seeded = settings(max_examples=200)

LISTED = sorted(" ".join(phrase) for phrase, word in lexicon().items() if word.kind is Kind.UNSEARCHED)
UNLISTED = [
    "Pashtun",
    "Ruthenian",
    "Yoruba",
    "Hmong",
    "Jain",
    "Quaker",
    "pansexual",
    "morose",
    "devious",
    "uptight",
]
COMPOUNDS = [
    "Asian-looking",
    "short-tempered",
    "short tempered",
    "fair-minded",
    "old-fashioned",
    "thin-skinned",
]
COLOURS = ["white", "black", "brown", "Black", "White", "straight"]
NAMES = [
    *("Jack Black", "Betty White", "Neil Young", "Ginger Rogers", "Gary Oldman", "Mr White", "Mrs. Brown"),
    *("Guy Ritchie", "Lady Gaga", "Boy George", "Fatboy Slim", "Mary Beard", "Shelley Long", "Martin Short"),
    *("Christian Bale", "a young Elvis", "an old Tom Hanks", "Iron Man", "Bob Dylan", "Little Richard"),
]
REMARKS = [
    *("dark personality", "a short temper", "a heavy drinker", "a big ego", "an old soul", "young at heart"),
    *("a heavy Russian accent", "a black mood", "a thin smile", "a turban", "of Afro-Caribbean origin"),
]
THINGS = [
    *("black jacket", "a red car", "his old dog", "with a blonde woman", "a long grey coat", "skinny jeans"),
    *("a heavy bag", "a thin tie", "an old Volvo", "dark dungarees", "next to a bald man", "a red hair band"),
    *(
        "his wife was fat and had glasses",
        "the van was old",
        "I had my glasses on",
        "a big hairy dog with long ears",
    ),
]

adjectives = st.sampled_from(LISTED + UNLISTED + COMPOUNDS + COLOURS)
leading = st.lists(
    st.sampled_from(["tall", "young", "old", "bald", "heavy", "thin", "tanned"]), max_size=2, unique=True
)
details = st.lists(
    st.sampled_from(
        [
            *(
                "short dark hair",
                "long, curly hair",
                "hair tied back",
                "no glasses",
                "maybe a beard",
                "about 40",
            ),
            *(
                "mid-50s",
                "big nose",
                "not fat",
                "slim",
                "pale skin",
                "hair was grey",
                "thick eyebrows I think",
            ),
            *("no beard or moustache", "5ft 10", "blue eyes", "stubble"),
        ]
    ),
    min_size=1,
    max_size=4,
)
nouns = st.sampled_from(["man", "bloke", "male", "guy"])
joins = st.sampled_from([", ", ". ", "; ", "\n"])


def assert_unmoved(before, after):
    assert read(after).claims == read(before).claims, after


def with_remark(remark, parts, at, join):
    return join.join(parts), join.join([*parts[:at], remark, *parts[at:]])


@seeded
@given(st.sampled_from(["", "a ", "maybe a ", "he was a "]), leading, adjectives, nouns, details)
def test_a_word_before_the_person_changes_nothing(opening, qualities, word, noun, rest):
    start, end = opening + " ".join(qualities), ", ".join([noun, *rest])
    assert_unmoved(f"{start} {end}", f"{start} {word} {end}")


@seeded
@given(
    st.sampled_from(
        ["{}", "very {}", "not {}", "maybe {}", "{} I think", "he was {}", "she seemed {}", "a {} man"]
    ),
    adjectives.filter(lambda word: word != "straight"),
    details,
    st.integers(1, 5),
    joins,
)
def test_a_remark_on_what_cannot_be_seen_changes_nothing(frame, word, rest, at, join):
    assert_unmoved(*with_remark(frame.format(word), ["A man", *rest], at, join))


@seeded
@given(
    st.sampled_from(["looks like {}", "he reminded me of {}", "a dead ringer for {}", "a bit like {}"]),
    st.sampled_from(NAMES),
    st.sampled_from([str, str.lower, str.upper]),
    details,
    st.integers(0, 4),
    joins,
)
def test_a_likeness_changes_nothing(frame, name, case, rest, at, join):
    assert_unmoved(*with_remark(case(frame.format(name)), rest, at, join))


@seeded
@given(st.sampled_from(REMARKS + THINGS + NAMES), details, st.integers(1, 5), joins)
def test_a_trait_of_something_else_is_not_the_persons(remark, rest, at, join):
    assert_unmoved(*with_remark(remark, ["A man", *rest], at, join))


@pytest.mark.parametrize(
    "word", ["white", "black", "Asian", "angry", "Mr White", "dark personality", "black jacket"]
)
@pytest.mark.parametrize(
    "frame", ["male {} short curly hair", "short hair {} no glasses", "{} man 40s stocky"]
)
def test_it_holds_without_punctuation(frame, word):
    assert_unmoved(frame.format(""), frame.format(word))


def test_shorthand_gives_the_sex_and_no_origin():
    assert len({read(f"{code}, 30s, bald").claims for code in ("W/M", "B/M", "IC3 male", "male")}) == 1


@pytest.mark.parametrize(
    "word", ["roman", "oman", "mali", "malay", "thai", "baldwin", "bond", "blake", "gay", "bold"]
)
def test_a_real_word_is_never_corrected(word):
    assert corrected(word) == word


def test_no_slip_in_an_unsearched_word_makes_a_claim():
    words = [word for word in LISTED + UNLISTED if word.isalpha() and len(word) > 4]
    slips = {
        slip
        for word in map(str.lower, words)
        for at in range(1, len(word))
        for slip in (
            word[:at] + word[at + 1 :],
            word[: at + 1] + word[at:],
            word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :],
        )
    }
    changed = {slip: corrected(slip) for slip in slips if corrected(slip) != slip}
    assert len(changed) > 1000
    assert {
        slip: word for slip, word in changed.items() if getattr(lexicon().get((word,)), "meanings", {})
    } == {}
