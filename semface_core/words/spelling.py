"""Putting slips of spelling right. A real word is never changed, so "Roman" cannot become "woman"."""

from functools import cache, lru_cache

from spellchecker import SpellChecker

from semface_core.words.quantities import NUMBER_WORDS
from semface_core.words.vocabulary import Kind, lexicon

SHORTEST_CORRECTED = 4
SHORTEST_WITH_A_WRONG_LETTER = 6
"""A shorter word may only have a letter missing, doubled or out of order. Many names are a letter off."""
LONGEST_CORRECTED = 20


@cache
def _english() -> SpellChecker:
    return SpellChecker(language="en", distance=1)


@cache
def known_pieces() -> frozenset[str]:
    return frozenset(piece for phrase in lexicon() for piece in phrase) | frozenset(NUMBER_WORDS)


def is_english(word: str) -> bool:
    return word in known_pieces() or word in _english()


@lru_cache(maxsize=4096)
def corrected(word: str) -> str:
    """The word of the vocabulary that this one is a slip for, or else the word itself."""
    if not (word.isascii() and word.isalpha() and SHORTEST_CORRECTED <= len(word) <= LONGEST_CORRECTED):
        return word
    if is_english(word):
        return word
    near = [one for one in _english().edit_distance_1(word) & known_pieces() if _is_slip(word, one)]
    unsearched = [one for one in near if (entry := lexicon().get((one,))) and entry.kind is Kind.UNSEARCHED]
    return max(sorted(unsearched or near), key=_english().word_usage_frequency, default=word)


def _is_slip(typed: str, meant: str) -> bool:
    if typed[0] != meant[0] or len(meant) < SHORTEST_CORRECTED:
        return False
    return len(typed) >= SHORTEST_WITH_A_WRONG_LETTER or len(typed) < len(meant) or set(typed) == set(meant)
