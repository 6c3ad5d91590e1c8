"""The closed vocabulary: traits.toml and grammar.toml as one table from words to what they can mean."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum, auto
from functools import cache
from importlib.resources import files
from typing import Any

PERSON = "person"
ALONE = "alone"
PIECE = re.compile(
    r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f\u00ad\u200b]|['\u2019`\u00b4](?=[^\W\d_]))*|\d+(?:[.:]\d+)*|\S|\n"
)
_PLAIN = str.maketrans(
    "\u2018\u2019\u2032`\u00b4\u201c\u201d\u2033\u2010\u2011\u2013\u2014", "'''''\"\"\"----"
)


class Kind(StrEnum):
    """What a word does. All but the first six are lists in grammar.toml."""

    PART = auto()
    QUALITY = auto()
    QUANTITY = auto()
    THING = auto()
    UNSEARCHED = auto()
    UNKNOWN = auto()
    STOP = auto()
    PAUSE = auto()
    CONJUNCTION = auto()
    ALTERNATIVE = auto()
    ARTICLE = auto()
    POSSESSIVE = auto()
    PRONOUN = auto()
    WITNESS = auto()
    LINK = auto()
    HAVING = auto()
    ACCOMPANYING = auto()
    PREPOSITION = auto()
    FILLER = auto()
    NEGATOR = auto()
    DOUBTING_NEGATOR = auto()
    UNSURE = auto()
    UNANSWERED = auto()
    HEDGE = auto()
    CORRECTION = auto()
    LIKENESS = auto()
    TITLE = auto()
    LOOKALIKE = auto()


@dataclass(frozen=True)
class Trait:
    key: str
    topic: str
    label: str
    ratings: dict[str, float]
    """What it suggests of the attributes, from 1 to 7, before any fitting."""
    has_detector: bool


@dataclass
class Word:
    kind: Kind
    part: str = ""
    meanings: dict[str, set[str]] = field(default_factory=dict)
    """The traits that it means of each part, of the PERSON, or ALONE."""
    denies: bool = False
    reason: str = ""


def data_file(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text(encoding="utf-8"))


def _listed(words: str) -> list[str]:
    return [word.strip() for word in words.split(",")]


def plain(piece: str) -> str:
    """A word, number or sign as the vocabulary spells it."""
    piece = unicodedata.normalize("NFKC", piece.translate(_PLAIN)).casefold()
    return re.sub("['\u00ad\u200b\ufeff]", "", piece) if piece != "'" else piece


_TRAITS = data_file("traits.toml")
_PARTS = _TRAITS.pop("parts")
_GRAMMAR = data_file("grammar.toml")

RECORD_TOPICS = ("height", "mark")
TRAITS = {
    key: Trait(
        key,
        topic,
        entry["label"],
        entry.get("rating") or entry.get("implies", {}),
        has_detector="rating" not in entry and topic not in RECORD_TOPICS,
    )
    for topic, traits in _TRAITS.items()
    for key, entry in traits.items()
}
REASONS: dict[str, str] = _GRAMMAR["reasons"]
DOUBLE_MEANING = frozenset(_listed(_GRAMMAR["words"]["double_meaning"]))
COMPOUND_ENDINGS = frozenset(_listed(_GRAMMAR["words"]["compound_endings"]))
ADJECTIVE_ENDINGS = tuple(_listed(_GRAMMAR["words"]["adjective_endings"]))
PLACES = frozenset(_listed(_GRAMMAR["words"]["places"]))


@cache
def lexicon() -> dict[tuple[str, ...], Word]:
    words: dict[tuple[str, ...], Word] = {
        (",",): Word(Kind.PAUSE),
        ("-",): Word(Kind.PAUSE),
        ("\n",): Word(Kind.STOP),
    }

    def add(phrases: str, kind: Kind, **details: str) -> Iterator[Word]:
        for phrase in _listed(phrases):
            word = words.setdefault(tuple(PIECE.findall(phrase)), Word(kind))
            # A part can mean a trait, as "beard" does. Any other word with two jobs is a slip in the files.
            if word.kind != kind and (word.kind, kind) != (Kind.PART, Kind.QUALITY):
                raise ValueError(f"{phrase!r} is listed as {word.kind} and as {kind}")
            vars(word).update(details)
            yield word

    for part, phrases in _PARTS.items():
        list(add(phrases, Kind.PART, part=part))
    for trait in TRAITS.values():
        for phrases, parts, denies in _ways_to_say(trait):
            for word in add(phrases, Kind.QUALITY):
                word.denies |= denies
                for part in parts:
                    word.meanings.setdefault(part, set()).add(trait.key)
    for kind, phrases in _GRAMMAR["kinds"].items():
        list(add(phrases, Kind(kind)))
    for section, kind in (("things", Kind.THING), ("unsearched", Kind.UNSEARCHED)):
        for reason, phrases in _GRAMMAR[section].items():
            list(add(phrases, kind, reason=reason))
    for phrase, word in _with_ish(words).items():
        listed = words.setdefault(phrase, word)
        listed.meanings = word.meanings | listed.meanings if listed.kind is Kind.QUALITY else {}
    return words


def _ways_to_say(trait: Trait) -> Iterator[tuple[str, set[str], bool]]:
    """Words, what they may be said of, and whether they deny the trait."""
    entry = _TRAITS[trait.topic][trait.key]
    lists = {
        parts: phrases for parts, phrases in entry.items() if parts not in ("label", "rating", "implies")
    }
    own_parts = {part for parts in lists for part in _listed(parts) if part in _PARTS}
    own_parts |= {"hair"} if trait.topic.startswith("hair") else set()
    for parts, phrases in lists.items():
        if parts == "denials":
            yield phrases, {ALONE}, True
        else:
            yield phrases, {ALONE, *own_parts} if parts == ALONE else set(_listed(parts)), False


def _with_ish(words: dict[tuple[str, ...], Word]) -> dict[tuple[str, ...], Word]:
    return {
        (stem + "ish",): Word(Kind.QUALITY, meanings=word.meanings)
        for (first, *rest), word in words.items()
        if word.kind is Kind.QUALITY and not rest and not word.denies
        for stem in (first, first + first[-1], first.removesuffix("e"))
    }
