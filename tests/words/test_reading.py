import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semface_core.errors import RefusedInputError
from semface_core.words.claims import Claim, Reading
from semface_core.words.reading import FOR_THE_RECORD, LONGEST_STATEMENT, read
from semface_core.words.vocabulary import ALONE, REASONS, TRAITS, lexicon

LINES = [
    line
    for line in Path(__file__).with_name("statements.txt").read_text("utf-8").splitlines()
    if line[0] != "#"
]
STATEMENTS = [line.removeprefix("~ ").split("|")[0].strip().replace("\\n", "\n") for line in LINES]


def claims_in(text):
    return {
        "!" * claim.denied
        + claim.trait
        + "=" * bool(claim.span)
        + "-".join(map(str, sorted(set(claim.span))))
        for claim in read(text).claims
    }


def test_statements_are_read_as_meant():
    misread = {
        text: claims_in(text)
        for text, line in zip(STATEMENTS, LINES, strict=True)
        if (claims_in(text) == set(line.split("|")[1].split())) == line.startswith("~")
    }
    assert misread == {}


def test_every_trait_can_be_said():
    said = set()
    for phrase, word in lexicon().items():
        for part in word.meanings:
            noun = {ALONE: "", "make_up": "make up"}.get(part, part)
            said |= {claim.trait for claim in read(f"{' '.join(phrase)} {noun}").claims}
    assert set(TRAITS) - said == {"age", "height"}


@pytest.mark.parametrize(
    ("text", "years"),
    [
        ("mid-40s", (44, 46)),
        ("in his mid 40's", (44, 46)),
        ("fortyish", (40, 40)),
        ("35 to 40", (35, 40)),
        ("35\u201340", (35, 40)),
        ("35/40", (35, 40)),
        ("late thirties, early forties", (37, 43)),
        ("a twenty-five-year-old", (25, 25)),
        ("aged 9", (9, 9)),
        ("late teens", (17, 19)),
        ("under 30", (23, 30)),
        ("about 30, no wait, 40", (40, 40)),
        ("not in his twenties, more like 35", (35, 35)),
    ],
)
def test_ages(text, years):
    assert read(text).age == years


@pytest.mark.parametrize(
    ("text", "centimetres"),
    [
        ("5'10\"", (178, 178)),
        ("5\u201910\u201d", (178, 178)),
        ("five foot ten", (178, 178)),
        ("5ft 8 to 6ft", (173, 183)),
        ("a six-footer", (183, 183)),
        ("175-180cm", (175, 180)),
        ("1.8m tall", (180, 180)),
        ("1m80", (180, 180)),
        ("one metre eighty", (180, 180)),
        ("six feet away", None),
        ("20 yards off, at 10.30, for 15 minutes", None),
        ("200 lbs", None),
    ],
)
def test_a_height_is_no_age(text, centimetres):
    assert (read(text).height, read(text).age) == (centimetres, None)


def test_marks_are_kept_with_their_place():
    reading = read("scar on his left cheek, a neck tattoo, no piercings")
    assert reading.marks == ("scar cheek", "tattoo neck")
    assert FOR_THE_RECORD in {phrase.left_out for phrase in reading.phrases}


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("maybe a beard, glasses", [Claim("beard", hedged=True), Claim("glasses")]),
        ("a beard I think, glasses", [Claim("beard", hedged=True), Claim("glasses")]),
        ("beard? not sure", [Claim("beard", hedged=True)]),
        ("didn't spot a beard", [Claim("beard", denied=True)]),
        ("I didn't see any glasses", [Claim("glasses", denied=True, hedged=True)]),
        ("no long beard", [Claim("full_beard", denied=True)]),
        ("very pale, biggish nose", [Claim("big_nose"), Claim("pale")]),
        ("maybe bald. Yes, bald", [Claim("bald")]),
        ("can't remember if there was a beard", []),
        ("a man or a woman", []),
    ],
)
def test_hedges_and_denials(text, claims):
    assert list(read(text).claims) == claims


def test_staff_see_what_was_left_out_and_why():
    text = "A bald Muslim man, angry, in a black jacket, looks like Jack Black, with a blonde woman, zany"
    assert [(phrase.text, phrase.left_out) for phrase in read(text).phrases] == [
        ("A bald", ""),
        ("Muslim", REASONS["religion"]),
        ("man", ""),
        ("angry", REASONS["mood"]),
        ("in a black jacket", REASONS["clothing"]),
        ("looks like Jack Black", REASONS["name"]),
        ("with a blonde woman", REASONS["someone_else"]),
        ("zany", REASONS["unknown"]),
    ]


@pytest.mark.parametrize(
    "retyped",
    [
        str.upper,
        str.lower,
        lambda text: "\ufeff " + text.replace(" ", "\u00a0") + "\r\n",
        lambda text: text.replace("'", "\u2019").replace("-", "\u2011").replace(" ", "  "),
    ],
)
def test_how_it_was_typed_makes_no_difference(retyped):
    text = "He's a heavy-set man, mid-40s, 5'10, didn't have a beard. Short grey hair."
    assert read(retyped(text)).claims == read(text).claims


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("hombre calvo con gafas", "Spanish"),
        ("Un homme d'environ 40 ans, cheveux blonds, avec une moustache", "French"),
        ("Ein Mann mit Bart und Brille, etwa 40 Jahre alt", "German"),
        ("een oude man met een baard", "Dutch"),
        ("Wysoki mężczyzna, około 40 lat, łysy", "Polish"),
        ("Uomo alto con la barba e gli occhiali", "Italian"),
        ("Homem magro, cabelo curto, sem óculos", "Portuguese"),
        ("лысый мужчина в очках", "Russian"),
        ("رجل في الأربعين له لحية", "Arabic"),
        ("四十岁左右的男人戴眼镜", "Chinese"),
    ],
)
def test_another_language_is_refused_by_name(text, language):
    with pytest.raises(RefusedInputError, match=f"in {language}\\."):
        read(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "?",
        "40s",
        "m 40s med bld",
        "yung gurl blak hare",
        "ee woz a rite geezer innit",
        "dunno bruv sum bloke",
        "unk subj nfd",
        "big baldy wi nae teeth",
        "Gerard Depardieu, Zinedine Zidane",
        "bald, shouted hijo de puta and ran",
    ],
)
def test_rough_english_is_never_refused(text):
    assert isinstance(read(text), Reading)


def test_a_statement_past_the_limit_is_refused():
    assert claims_in("bald, " * (LONGEST_STATEMENT // 6)) == {"bald"}
    with pytest.raises(RefusedInputError, match="at most 5,000"):
        read("a" * (LONGEST_STATEMENT + 1))


WORDS = sorted({word for text in STATEMENTS for word in text.split()})


@settings(max_examples=150)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=15).map(" ".join))
def test_any_text_gives_ordered_phrases_that_survive_storage(text):
    try:
        reading = read(text)
    except RefusedInputError:
        return
    ends = [0] + [phrase.end for phrase in reading.phrases]
    for phrase, previous in zip(reading.phrases, ends, strict=False):
        assert previous <= phrase.start
        assert text[phrase.start : phrase.end] == phrase.text
        assert phrase.claims or phrase.left_out
    assert {claim.trait for claim in reading.claims} == {c.trait for p in reading.phrases for c in p.claims}
    assert Reading.from_json(json.loads(json.dumps(reading.to_json()))) == reading


@pytest.mark.parametrize("words", ["in ", "a b ", "no beard or ", "with a man ", "old, "])
def test_a_long_run_of_one_word_is_read(words):
    assert isinstance(read(("not " + words * 2000)[:LONGEST_STATEMENT]), Reading)
