"""A statement as a list of tokens, each the longest phrase of the vocabulary that stands there."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

from semface_core.words.claims import Claim
from semface_core.words.quantities import quantity_at
from semface_core.words.spelling import corrected
from semface_core.words.vocabulary import (
    ADJECTIVE_ENDINGS,
    ALONE,
    COMPOUND_ENDINGS,
    PERSON,
    PIECE,
    Kind,
    Word,
    lexicon,
    plain,
)

LONGEST_PHRASE = 6
REACH = 25
"""No word bears on one further off than this, so the time taken grows only with the length."""
ABBREVIATIONS = ("mr", "mrs", "ms", "dr", "approx", "poss", "prob", "med", "dk", "lt")
DESCRIBING = {Kind.PART, Kind.QUALITY, Kind.QUANTITY}
CONTENT = DESCRIBING | {Kind.THING, Kind.UNSEARCHED, Kind.UNKNOWN}
PADDING = {Kind.FILLER, Kind.HEDGE, Kind.UNSEARCHED}
"""What can stand anywhere in a phrase without changing what is said of what."""
MODIFYING = PADDING | {Kind.QUALITY, Kind.QUANTITY}
BREAKS = {Kind.STOP, Kind.PAUSE}
_WITHIN_CLAUSE = set(Kind) - BREAKS


@dataclass(eq=False)
class Token:
    text: str
    start: int
    end: int
    word: Word
    capital: bool = False
    quantity: Claim | None = None
    left_out: str = ""
    """A key of `vocabulary.REASONS`."""
    claims: list[Claim] = field(default_factory=list)
    head: "Token | None" = None
    """The part that this quality is said of."""

    @property
    def kind(self) -> Kind:
        return self.word.kind

    @property
    def is_person(self) -> bool:
        return self.word.part == PERSON

    def set_aside(self, reason: str, kind: Kind = Kind.THING) -> None:
        self.word, self.left_out, self.claims = Word(kind), self.left_out or reason, []


EDGE = Token("", 0, 0, Word(Kind.STOP))


class Tokens(list[Token]):
    def at(self, index: int) -> Token:
        """Beyond either end there is a full stop."""
        return self[index] if 0 <= index < len(self) else EDGE

    def after(self, index: int, skipping: Collection[Kind] = PADDING) -> int:
        return self._first_of(range(index + 1, index + REACH), skipping)

    def before(self, index: int, skipping: Collection[Kind] = PADDING) -> int:
        return self._first_of(range(index - 1, index - REACH, -1), skipping)

    def _first_of(self, indices: range, skipping: Collection[Kind]) -> int:
        return next((index for index in indices if self.at(index).kind not in skipping), indices[-1])

    def clause(self, index: int) -> list[Token]:
        """The tokens between the breaks on either side."""
        return self[max(0, self.before(index, _WITHIN_CLAUSE) + 1) : self.after(index, _WITHIN_CLAUSE)]

    def up_to(self, index: int) -> list[Token]:
        return self[max(0, index - REACH) : index]


def tokenise(text: str) -> Tokens:
    pieces = list(_pieces(text))
    spelt = [piece.text for piece in pieces]
    tokens, index = Tokens(), 0
    while index < len(pieces):
        word, count, claim = _longest_at(spelt[index : index + 20])
        first, last = pieces[index], pieces[index + count - 1]
        phrase = " ".join(spelt[index : index + count])
        if word:
            tokens.append(Token(phrase, first.start, last.end, word, first.capital, claim, word.reason))
        elif phrase[0].isalnum():
            tokens.append(replace(first, left_out="unknown"))
        index += count
    return Tokens(_punctuated(Tokens(_with_compounds(tokens, text))))


def _punctuated(tokens: Tokens) -> Iterator[Token]:
    """Reads the signs whose meaning depends on their neighbours."""
    for index, token in enumerate(tokens):
        previous, following = tokens.at(index - 1).text, tokens.at(index + 1).text
        if token.text == "no" and previous in (",", "-") and following in (",", "-"):
            token.word = Word(Kind.CORRECTION)
        elif token.text == "." and previous in ABBREVIATIONS:
            token.word = Word(Kind.FILLER)
        elif following == ":" and token.kind in CONTENT:
            # A heading, as in "Build: slim Hair: short", begins a sentence.
            yield Token(".", token.start, token.start, Word(Kind.STOP))
        yield token


def _pieces(text: str) -> Iterator[Token]:
    previous = "."
    for match in PIECE.finditer(text):
        spelt, (start, end) = plain(match[0]), match.span()
        is_hyphen = spelt == "-" and text[start - 1 : start].isalnum() and text[end : end + 1].isalnum()
        if not spelt or is_hyphen:
            continue
        capital = match[0][0].isupper() and not match[0].isupper()
        stem = lexicon().get((spelt[:-1],))
        if len(match[0]) > len(spelt) and spelt.endswith("s") and stem and stem.kind is Kind.PART:
            spelt = spelt[:-1]  # "The man's hair's grey"
        if match.start() == 0:
            spelt = {"m": "male", "f": "female"}.get(spelt, spelt)  # An officer's "M, 40s"
        # A capital inside a sentence marks a name, however much it looks like a slip.
        if not capital or previous in ".!?\n":
            spelt = corrected(spelt)
        yield Token(spelt, start, end, Word(Kind.UNKNOWN), capital)
        previous = spelt


def _longest_at(spelt: list[str]) -> tuple[Word | None, int, Claim | None]:
    phrases = (tuple(spelt[:count]) for count in range(LONGEST_PHRASE, 0, -1))
    phrase = next((phrase for phrase in phrases if phrase in lexicon()), ())
    if (quantity := quantity_at(spelt)) and quantity.pieces >= len(phrase):
        meanings = {ALONE if quantity.certain else PERSON: {quantity.claim.trait}}
        return Word(Kind.QUANTITY, meanings=meanings), quantity.pieces, quantity.claim
    return lexicon().get(phrase), len(phrase) or 1, None


def _with_compounds(tokens: Tokens, text: str) -> list[Token]:
    """Makes one word of "short-tempered", so that "short" means nothing, and marks unknown adjectives."""
    joined: list[Token] = []
    for token in tokens:
        previous = joined[-1] if joined else EDGE
        hyphenated = plain(text[previous.end : token.start]) == "-"
        is_character = token.text in COMPOUND_ENDINGS and previous.kind is Kind.QUALITY
        if is_character or (hyphenated and previous.kind is Kind.QUALITY and token.kind is Kind.UNKNOWN):
            previous.end = token.end
            previous.set_aside("character" if is_character else "unknown", Kind.UNSEARCHED)
            continue
        if token.kind is Kind.UNKNOWN and (
            token.text.endswith(ADJECTIVE_ENDINGS) or token.text in COMPOUND_ENDINGS
        ):
            token.word = Word(Kind.UNSEARCHED)
        joined.append(token)
    return joined
