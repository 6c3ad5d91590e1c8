"""From a statement to claims. Rule 9 holds because nothing else leaves here for a ranking."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from semface_core.errors import RefusedInputError
from semface_core.words import asides
from semface_core.words.attachment import attach
from semface_core.words.claims import Claim, Phrase, Reading
from semface_core.words.language import require_english
from semface_core.words.scopes import apply_scopes
from semface_core.words.tokens import BREAKS, CONTENT, Token, Tokens, tokenise
from semface_core.words.vocabulary import PLACES, REASONS, RECORD_TOPICS, Kind

LONGEST_STATEMENT = 5000
"""In characters: about two typed pages."""
FOR_THE_RECORD = "A photo does not show this, but a record may"


def read(text: str) -> Reading:
    if len(text) > LONGEST_STATEMENT:
        raise RefusedInputError(
            f"The statement has {len(text):,} characters, and at most {LONGEST_STATEMENT:,} can be searched. "
            "Please give only the part that describes the person."
        )
    tokens = tokenise(text)
    asides.set_aside_names(tokens)
    require_english(text, tokens)
    asides.set_aside_unknowns(tokens)
    attach(tokens)
    asides.set_aside_others(tokens)
    apply_scopes(tokens)
    _place_marks(tokens)
    _settle_sex(tokens)
    claims = _settled([claim for token in tokens for claim in token.claims])
    return Reading(claims, tuple(_phrases(text, tokens)))


def _place_marks(tokens: Tokens) -> None:
    for index, token in enumerate(tokens):
        if any(claim.topic == "mark" for claim in token.claims):
            nearby = [
                tokens.at(index - 1),
                *(one for one in tokens.clause(index) if one.start >= token.start),
            ]
            words = (word.removesuffix("s") for one in nearby for word in one.text.split())
            place = next((word for word in words if word in PLACES), "")
            token.claims = [replace(claim, place=place) for claim in token.claims]


def _settle_sex(tokens: Tokens) -> None:
    """A noun gives the sex, or else a pronoun in a clause that describes. "He was angry" must add nothing."""
    said = {
        claim.trait for token in tokens for claim in token.claims if claim.topic == "sex" and not claim.denied
    }
    for token in tokens:
        if any(claim.topic == "sex" and (claim.denied or len(said) > 1) for claim in token.claims):
            token.claims, token.left_out = [], "unsure"
    for index, token in enumerate(tokens):
        sex = "" if said else asides.sex_of(token)
        if sex and not token.left_out and any(one.claims for one in tokens.clause(index)):
            token.claims, said = [Claim(sex)], {sex}


def _settled(claims: list[Claim]) -> tuple[Claim, ...]:
    """Each trait once, as it was put most firmly, so that saying it again changes nothing."""
    settled = []
    for _, group in groupby(
        sorted(claims, key=lambda one: (one.trait, one.place)), lambda one: (one.trait, one.place)
    ):
        same = [claim for claim in group if not (claim.denied and claim.span)]
        if ends := [end for claim in same for end in claim.span]:
            same = [replace(claim, span=(min(ends), max(ends))) for claim in same]
        settled += sorted(same, key=lambda one: (one.denied, one.hedged))[:1]
    return tuple(settled)


def _phrases(text: str, tokens: Tokens) -> Iterator[Phrase]:
    heads = {token.head for token in tokens if token.claims}
    for is_break, clause in groupby(tokens, lambda token: token.kind in BREAKS and not token.text.isalpha()):
        for verdict, piece in () if is_break else _pieces(list(clause), heads):
            start, end = piece[0].start, piece[-1].end
            claims = _settled([claim for token in piece for claim in token.claims])
            left_out = "" if claims else REASONS[verdict or "unknown"]
            if claims and all(claim.topic in RECORD_TOPICS for claim in claims):
                left_out = FOR_THE_RECORD
            yield Phrase(text[start:end], start, end, claims, left_out)


def _pieces(clause: list[Token], heads: set[Token | None]) -> list[tuple[str, list[Token]]]:
    """Cuts a clause where the reason for leaving words out changes. Small words go with what follows."""
    pieces: list[tuple[str, list[Token]]] = []
    waiting: list[Token] = []
    for token in clause:
        waiting.append(token)
        if token.kind not in CONTENT and not token.claims:
            if pieces and waiting == [token] and token.text == "looking":
                pieces[-1][1].append(waiting.pop())
            continue
        owner = token.head.left_out if token.head else ""
        verdict = "" if token.claims or token in heads else token.left_out or owner or "unknown"
        is_joined = any(one.kind in (Kind.CONJUNCTION, Kind.ACCOMPANYING) for one in waiting)
        if pieces and pieces[-1][0] == verdict and (verdict or not is_joined):
            pieces[-1][1].extend(waiting)
        else:
            pieces.append((verdict, waiting))
        waiting = []
    if pieces:
        pieces[-1][1].extend(waiting)
    return pieces
