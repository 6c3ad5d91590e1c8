"""Setting aside the words that are not about the person's looks, although the vocabulary knows them."""

from itertools import groupby

from semface_core.words.tokens import BREAKS, CONTENT, DESCRIBING, MODIFYING, PADDING, REACH, Token, Tokens
from semface_core.words.vocabulary import ALONE, DOUBLE_MEANING, Kind

PRONOUN_SEX = {
    **dict.fromkeys(("he", "hes", "hed", "his"), "man"),
    **dict.fromkeys(("she", "shes", "shed", "her"), "woman"),
}
NEVER_IN_A_NAME = ("man", "male", "woman", "female")
HEADLINE_CAPITALS = 4
"""With this many known words capitalised inside sentences, capitals are a style and mark no name."""
_NOUN_PHRASE = MODIFYING | {Kind.UNKNOWN}
_VERBS = {Kind.LINK, Kind.HAVING}
_DOUBTED = (
    CONTENT
    | _VERBS
    | {Kind.FILLER, Kind.UNSURE, Kind.PRONOUN, Kind.POSSESSIVE, Kind.ARTICLE, Kind.ALTERNATIVE}
)


def set_aside_names(tokens: Tokens) -> None:
    """Such as "looks like a young Elvis", "Mr White" and "Neil Young"."""
    spans = _capitalised_names(tokens)
    for index, token in enumerate(tokens):
        if token.kind is Kind.LIKENESS:
            spans.append(_likeness(tokens, index + 1))
        elif token.kind is Kind.TITLE:
            spans.append(tokens[index : _end_of_name(tokens, tokens.after(index, {Kind.FILLER}))])
        elif token.kind is Kind.LOOKALIKE:
            spans.append(tokens[max(index - 2, tokens.before(index, CONTENT) + 1) : index + 1])
    for span in spans:
        for token in span:
            if token.kind not in BREAKS:
                token.left_out = "name"
                token.set_aside("name", Kind.UNSEARCHED)


def _is_strange(token: Token) -> bool:
    return token.left_out == "unknown"


def _capitalised_names(tokens: Tokens) -> list[list[Token]]:
    inner = {one for at, one in enumerate(tokens) if one.capital and tokens.at(at - 1).kind is not Kind.STOP}
    if sum(one.kind in DESCRIBING and one.text not in DOUBLE_MEANING for one in inner) >= HEADLINE_CAPITALS:
        return []
    names = []
    for is_capital, group in groupby(
        enumerate(tokens), lambda pair: pair[1].capital and pair[1].kind in CONTENT
    ):
        placed = list(group)
        run = [token for _, token in placed if token.text not in NEVER_IN_A_NAME and not token.quantity]
        if not is_capital or len(run) < 2 or not any(map(_is_strange, run)):
            continue
        # "Ginger Rogers" is a name, but "Young Pashtun man" only begins a sentence.
        following = tokens.at(tokens.after(placed[-1][0], MODIFYING))
        is_name = run[1].kind is Kind.UNKNOWN and not following.is_person
        names.append(run if is_name or run[0] in inner or _is_strange(run[0]) else run[1:])
    return names


def _likeness(tokens: Tokens, first: int) -> list[Token]:
    """The name after "looks like". There is none in "looks like a tall man" or "looks like he is 40"."""
    has_article = tokens.at(first).kind is Kind.ARTICLE
    noun = tokens.at(tokens.after(first, _NOUN_PHRASE))
    if has_article and noun.is_person and not noun.capital:
        return []
    index = first + has_article
    while (token := tokens.at(index)).kind in CONTENT | PADDING:
        is_proper = token.capital and token.kind is not Kind.UNSEARCHED
        if is_proper or _is_strange(token) or token.kind is Kind.THING:
            # Nothing marks where a name in small letters ends, so it is taken to have two words.
            has_surname = index == first and not token.capital and tokens.at(index + 1).kind in CONTENT
            return tokens[first : _end_of_name(tokens, index + has_surname)]
        index += 1
    return []


def _end_of_name(tokens: Tokens, index: int) -> int:
    index += 1
    while (token := tokens.at(index)).kind in CONTENT and (token.capital or _is_strange(token)):
        index += 1
    return index


def sex_of(token: Token) -> str:
    if token.kind in (Kind.PRONOUN, Kind.POSSESSIVE):
        return PRONOUN_SEX.get(token.text, "")
    return "".join({"man", "woman"}.intersection(token.word.meanings.get(ALONE, ())))


def set_aside_others(tokens: Tokens) -> None:
    """Such as "with a blonde woman", "his dog was old" and "I had my glasses on"."""
    sex, is_named, other_nouns = "", False, set()
    for index, token in enumerate(tokens):
        if token.kind is Kind.WITNESS:
            _set_aside_witness(tokens, index)
        elif token.word.reason == "someone_else" or _is_another(tokens, index, sex, is_named):
            other_nouns |= {token.text} if token.is_person and not sex_of(token) else set()
            _set_aside_from(tokens, index, sex, "someone_else")
        elif token.is_person and token.text in other_nouns:
            _set_aside_from(tokens, index, sex, "someone_else")
        elif token.kind is Kind.THING and tokens.at(index + 1).text == ":":
            _set_aside(
                tokens[index : tokens.after(index + 1, {Kind.QUALITY, Kind.UNSEARCHED})], token.left_out
            )
        elif _is_subject_of_verb(tokens, index):
            _set_aside_from(tokens, index, sex, token.left_out)
        elif token.is_person:
            sex, is_named = (sex if _is_retracted(tokens, index) else sex_of(token) or sex), True
        elif not sex and sex_of(token) and any(one.claims for one in tokens.clause(index)):
            sex = sex_of(token)
    for token in tokens:
        if token.claims and token.head and token.head.kind is Kind.THING:
            token.set_aside(token.head.left_out)


def _set_aside(span: list[Token], reason: str) -> None:
    for token in span:
        if token.kind in DESCRIBING or sex_of(token):
            token.set_aside(reason)


def _is_retracted(tokens: Tokens, index: int) -> bool:
    return tokens.at(tokens.before(index, {Kind.ARTICLE})).kind is Kind.NEGATOR


def _is_another(tokens: Tokens, index: int, sex: str, is_named: bool) -> bool:
    token = tokens[index]
    differs = bool(sex) and sex_of(token) not in ("", sex)
    if not token.is_person:
        return differs and token.kind is Kind.PRONOUN
    opener = tokens.before(index, _NOUN_PHRASE)
    article = tokens.at(opener) if tokens.at(opener).kind is Kind.ARTICLE else None
    opener = tokens.before(opener) if article else opener
    kind = tokens.at(opener).kind
    if {kind, tokens.at(opener - 1).kind} & {Kind.CORRECTION, Kind.ALTERNATIVE}:
        return False
    earlier = {one.kind for one in tokens.clause(index) if one.start < token.start}
    if kind in (Kind.ACCOMPANYING, Kind.POSSESSIVE):
        return is_named or Kind.WITNESS not in earlier
    is_object = article and article.text != "the" and kind in (Kind.PREPOSITION, Kind.UNKNOWN, Kind.HAVING)
    return differs or bool(is_object and (is_named or Kind.PRONOUN in earlier))


def _is_subject_of_verb(tokens: Tokens, index: int) -> bool:
    """True of "coat" in "his coat was thin", but not in "the man in the coat was thin"."""
    token, verb = tokens[index], tokens.at(tokens.after(index))
    if token.kind not in (Kind.THING, Kind.UNKNOWN) or verb.kind not in _VERBS:
        return False
    opener = tokens.before(index, _NOUN_PHRASE | {Kind.THING})
    owners = (Kind.POSSESSIVE, Kind.ARTICLE) if token.kind is Kind.THING else (Kind.POSSESSIVE,)
    begins_clause = tokens.at(opener - 1).kind in (*BREAKS, Kind.CONJUNCTION)
    return tokens.at(opener).kind in owners and begins_clause


def _set_aside_from(tokens: Tokens, noun: int, sex: str, reason: str) -> None:
    """The noun's phrase and what follows, until the clause ends or turns back to the person."""
    first = noun if tokens[noun].kind is Kind.PRONOUN else tokens.before(noun, MODIFYING) + 1
    opener = tokens.at(tokens.before(first, {Kind.ARTICLE, Kind.POSSESSIVE})).kind
    # In "the victim, a woman of 80" the comma ends nothing.
    is_renamed = opener is Kind.STOP and [one.text for one in tokens[noun + 1 : noun + 3]] == [",", "a"]
    for last in range(noun + 1 + is_renamed, noun + REACH):
        token, following = tokens.at(last), tokens.at(last + 1)
        is_end = token.kind in BREAKS and following.text != "who"
        is_person = sex_of(token) and (sex_of(token) == sex or (not sex and token.kind is Kind.PRONOUN))
        # "The man with the dog was bald."
        is_main_verb = (
            last == noun + 1 and token.kind in _VERBS and opener in (Kind.ACCOMPANYING, Kind.PREPOSITION)
        )
        if is_end or is_person or is_main_verb:
            break
    _set_aside(tokens[first:last], reason)


def _set_aside_witness(tokens: Tokens, index: int) -> None:
    of_oneself = {Kind.LINK, Kind.HAVING, Kind.NEGATOR, Kind.ARTICLE, Kind.FILLER, Kind.WITNESS} | DESCRIBING
    span = tokens[index : tokens.after(index, of_oneself)]
    if not any(token.is_person for token in span):
        _set_aside(span, "someone_else")


def set_aside_unknowns(tokens: Tokens) -> None:
    """Such as "can't remember if he had a beard" and "glasses: unknown"."""
    for index, token in enumerate(tokens):
        span = []
        if token.kind is Kind.UNSURE:
            first = index + (tokens.at(index + 1).kind is Kind.PREPOSITION)
            span = tokens[index : tokens.after(first, _DOUBTED)]
        elif token.kind is Kind.UNANSWERED:
            span = tokens[max(0, tokens.before(index, {Kind.LINK})) : index]
        _set_aside([one for one in span if one.kind in DESCRIBING], "unsure")
