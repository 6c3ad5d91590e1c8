"""How far a denial, a hedge or a correction reaches."""

from dataclasses import replace

from semface_core.words.tokens import CONTENT, MODIFYING, Token, Tokens
from semface_core.words.vocabulary import Kind

LONGEST_LIST = 8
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
    passed = {*_PASSED_OVER, *also_passing}
    first = tokens.after(index, passed)
    token, following = tokens.at(first), tokens.at(first + 1)
    # "Not in his forties", "didn't spot a beard", "no trace of a beard".
    leads_on = following.kind is Kind.ARTICLE or following.text == "of"
    if token.text == "in" or (token.kind is Kind.UNKNOWN and leads_on):
        first = tokens.after(first, passed)
        token = tokens.at(first)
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
    word, follows_heading = tokens[index].text, tokens.at(index - 1).text == ":"
    if answered.kind is Kind.PART and (
        word in ("none", "nil") or (word == "no" and (follows_heading or not phrases[0]))
    ):
        return [[answered]]
    # "No beard, moustache or glasses" denies all three, and "no beard, glasses" only the first.
    reached = 1
    while phrases[-1] and len(phrases) < LONGEST_LIST:
        join = tokens.after(tokens.index(phrases[-1][-1], index))
        if tokens.at(join).kind is not Kind.ALTERNATIVE and tokens.at(join).text != ",":
            break
        phrases.append(_phrase_after(tokens, join, (Kind.ALTERNATIVE,)))
        is_list_of_nouns = [one.kind for one in (phrases[0][-1], *phrases[-1])] == [Kind.PART, Kind.PART]
        if Kind.ALTERNATIVE in (tokens.at(join).kind, tokens.at(join + 1).kind):
            reached = len(phrases)
        elif not is_list_of_nouns:
            break
    return phrases[:reached]


def _deny(phrase: list[Token], hedged: bool) -> None:
    """The words "not a big man" still mean a man, and "no long beard" allows a short one."""
    for token in phrase:
        if token.is_person and len(phrase) > 1:
            continue
        if token.kind is Kind.PART and any(one.claims for one in phrase[:-1]):
            token.claims = []
        token.claims = [replace(claim, denied=not claim.denied, hedged=hedged) for claim in token.claims]


def _hedged(tokens: Tokens, index: int) -> list[Token]:
    """What follows a hedge in its clause, or else what comes just before it."""
    if tokens[index].text != "?":
        ahead = _phrase_after(tokens, index, (Kind.NEGATOR,))
        if ahead or any(
            one.kind in CONTENT and one.start > tokens[index].start for one in tokens.clause(index)
        ):
            return ahead
    last = tokens.at(tokens.before(index, (_PASSED_OVER | {Kind.PAUSE}) - {Kind.ARTICLE}))
    return [token for token in tokens.up_to(index) if last in (token, token.head)]


def _correct(tokens: Tokens, index: int) -> None:
    """What follows "sorry" or "I mean" replaces what the last clause said on the same topic."""
    instead = _phrase_after(tokens, index, (Kind.PAUSE, Kind.NEGATOR))
    topics = {claim.topic for token in instead for claim in token.claims}
    last = tokens.before(index, {Kind.PAUSE, Kind.CORRECTION})
    for token in tokens.clause(last - (tokens.at(last).kind is Kind.STOP)):
        if token.start < tokens[index].start and any(claim.topic in topics for claim in token.claims):
            token.claims, token.left_out = [], "corrected"
