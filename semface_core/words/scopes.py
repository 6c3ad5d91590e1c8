"""How far a denial, a hedge or a correction reaches."""

from dataclasses import replace

from semface_core.words.tokens import CONTENT, MODIFYING, Token, Tokens
from semface_core.words.vocabulary import Kind

_PASSED_OVER = {
    *(Kind.FILLER, Kind.ARTICLE, Kind.POSSESSIVE, Kind.PRONOUN, Kind.WITNESS, Kind.LINK, Kind.HAVING),
    *(Kind.ACCOMPANYING, Kind.HEDGE),
}


def apply_scopes(tokens: Tokens) -> None:
    for index, token in enumerate(tokens):
        if token.kind in (Kind.NEGATOR, Kind.DOUBTING_NEGATOR):
            for phrase in _denied(tokens, index):
                _deny(phrase, hedged=token.kind is Kind.DOUBTING_NEGATOR)
    for index, token in enumerate(tokens):
        if token.kind in (Kind.HEDGE, Kind.UNSURE) or token.text == "?":
            for one in _hedged(tokens, index):
                one.claims = [replace(claim, hedged=True) for claim in one.claims]
        elif token.kind is Kind.CORRECTION:
            _correct(tokens, index)


def _phrase_after(tokens: Tokens, index: int, also_passing: tuple[Kind, ...] = ()) -> list[Token]:
    """The next quality with its noun, or the next word: "not angry, bald" spends its denial on "angry"."""
    first = tokens.after(index, {*_PASSED_OVER, *also_passing})
    token, following = tokens.at(first), tokens.at(first + 1)
    # "Not in his forties", "didn't spot a beard", "no trace of a beard".
    is_stepping_stone = token.kind is Kind.UNKNOWN and (
        following.kind is Kind.ARTICLE or following.text == "of"
    )
    if token.text == "in" or is_stepping_stone:
        return _phrase_after(tokens, first, also_passing)
    if token.kind not in CONTENT:
        return []
    if token.kind in (Kind.UNKNOWN, Kind.UNSEARCHED):
        noun = tokens.after(first, MODIFYING | {Kind.UNKNOWN})
        is_modifier = noun == first + 1 or tokens.at(first - 1).kind is Kind.ARTICLE
        return tokens[first : noun + 1] if is_modifier and tokens.at(noun).kind is Kind.PART else [token]
    if token.head and token.head.start > token.start:
        return tokens[first : tokens.index(token.head, first) + 1]
    return [token]


def _denied(tokens: Tokens, index: int) -> list[list[Token]]:
    answered = tokens.at(tokens.before(index, {Kind.LINK, Kind.PAUSE}))
    phrases = [_phrase_after(tokens, index)]
    is_answer = tokens[index].text in ("none", "nil") or (tokens[index].text == "no" and not phrases[0])
    if answered.kind is Kind.PART and (
        is_answer or tokens.at(index - 1).text == ":" != tokens[index].text != "not"
    ):
        return [[answered]]
    # "No beard, moustache or glasses" denies all three, and "no beard, glasses" only the first.
    reached = 1
    while phrases[-1]:
        join = tokens.after(tokens.index(phrases[-1][-1]))
        if tokens.at(join).kind is not Kind.ALTERNATIVE and tokens.at(join).text != ",":
            break
        phrases.append(_phrase_after(tokens, join, (Kind.ALTERNATIVE,)))
        if Kind.ALTERNATIVE in (tokens.at(join).kind, tokens.at(join + 1).kind):
            reached = len(phrases)
        elif (
            len(phrases[-1]) != 1
            or phrases[-1][0].kind is not Kind.PART
            or phrases[0][-1].kind is not Kind.PART
        ):
            break
    return phrases[:reached]


def _deny(phrase: list[Token], hedged: bool) -> None:
    """ "Not a big man" is still a man, and "no long beard" leaves open whether there was a short one."""
    for token in phrase:
        if token.is_person and len(phrase) > 1:
            continue
        if token.kind is Kind.PART and any(one.claims for one in phrase[:-1]):
            token.claims = []
        token.claims = [replace(claim, denied=not claim.denied, hedged=hedged) for claim in token.claims]


def _hedged(tokens: Tokens, index: int) -> list[Token]:
    if tokens[index].kind is Kind.HEDGE or tokens[index].kind is Kind.UNSURE:
        ahead = _phrase_after(tokens, index, (Kind.NEGATOR,))
        if ahead or any(
            token.kind in CONTENT and token.start > tokens[index].start for token in tokens.clause(index)
        ):
            return ahead
    last = tokens.at(tokens.before(index, (_PASSED_OVER | {Kind.PAUSE}) - {Kind.ARTICLE}))
    return [token for token in tokens if token is last or token.head is last]


def _correct(tokens: Tokens, index: int) -> None:
    """What follows "sorry" or "I mean" replaces what the last clause said on the same topic."""
    topics = {
        claim.topic
        for token in _phrase_after(tokens, index, (Kind.PAUSE, Kind.NEGATOR))
        for claim in token.claims
    }
    last = tokens.before(index, {Kind.PAUSE, Kind.STOP, Kind.CORRECTION} - {tokens.at(-1).kind})
    last -= tokens.at(last).kind is Kind.STOP
    for token in tokens.clause(last) if last >= 0 else ():
        if token.start < tokens[index].start and any(claim.topic in topics for claim in token.claims):
            token.claims, token.left_out = [], "corrected"
