"""Setting aside the words that are not about the person's looks, although the vocabulary knows them."""

from itertools import groupby

from semface_core.words.tokens import BREAKS, CONTENT, DESCRIBING, MODIFYING, PADDING, Token, Tokens
from semface_core.words.vocabulary import ALONE, Kind

PRONOUN_SEX = dict.fromkeys(("he", "hes", "hed", "his"), "man") | dict.fromkeys(
    ("she", "shes", "shed", "her"), "woman"
)
NEVER_IN_A_NAME = ("man", "male", "woman", "female")
HEADLINE_CAPITALS = 4
"""With this many known words capitalised inside sentences, capitals are a style and mark no name."""
_NOUN_PHRASE = MODIFYING | {Kind.UNKNOWN}


def set_aside_names(tokens: Tokens) -> None:
    """ "Looks like a young Elvis", "Mr White", "Neil Young"."""
    spans = list(_capitalised_names(tokens))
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
    inner = [
        token
        for index, token in enumerate(tokens)
        if token.capital and tokens.at(index - 1).kind is not Kind.STOP
    ]
    styled = [
        token for token in inner if token.kind in DESCRIBING and not token.text.startswith(("white", "black"))
    ]
    if len(styled) >= HEADLINE_CAPITALS:
        return []
    names = []
    for is_capital, group in groupby(tokens, lambda token: token.capital and token.kind in CONTENT):
        run = [token for token in group if token.text not in NEVER_IN_A_NAME]
        if not is_capital or len(run) < 2:
            continue
        if run[0] not in inner and run[0].kind in DESCRIBING:
            # "Ginger Rogers" is a name, but "Young Pashtun man" only begins a sentence.
            following = tokens.at(tokens.after(tokens.index(run[-1]), MODIFYING))
            if run[1].kind is not Kind.UNKNOWN or following.is_person:
                run = run[1:]
        if any(map(_is_strange, run)) or (len(run) > 1 and run[0].kind not in DESCRIBING):
            names.append(run)
    return names


def _likeness(tokens: Tokens, first: int) -> list[Token]:
    """The name after "looks like". There is none in "looks like a tall man" or "looks like he is 40"."""
    has_article = tokens.at(first).kind is Kind.ARTICLE
    noun = tokens.at(tokens.after(first, _NOUN_PHRASE))
    if has_article and noun.is_person and not noun.capital:
        return []
    index = first + has_article
    while (token := tokens.at(index)).kind in CONTENT | PADDING:
        if (
            _is_strange(token)
            or (token.capital and token.kind is not Kind.UNSEARCHED)
            or token.kind is Kind.THING
        ):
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
    nouns = {"man", "woman"}.intersection(token.word.meanings.get(ALONE, ()))
    return PRONOUN_SEX.get(token.text, "") if token.kind is not Kind.THING and not nouns else "".join(nouns)


def set_aside_others(tokens: Tokens) -> None:
    """ "With a blonde woman", "his dog was old", "I had my glasses on"."""
    sex, is_named = "", False
    for index, token in enumerate(tokens):
        if token.kind is Kind.WITNESS:
            _set_aside_witness(tokens, index)
        elif token.word.reason == "someone_else" or _is_another(tokens, index, sex, is_named):
            _set_aside_from(tokens, index, sex, "someone_else")
        elif _is_subject_of_verb(tokens, index):
            _set_aside_from(tokens, index, sex, token.left_out)
        elif token.is_person:
            sex, is_named = (sex if _is_retracted(tokens, index) else sex_of(token) or sex), True
        elif sex_of(token) and any(
            one.kind is Kind.PART or ALONE in one.word.meanings for one in tokens.clause(index)
        ):
            sex = sex or sex_of(token)


def _is_retracted(tokens: Tokens, index: int) -> bool:
    return tokens.at(tokens.before(index, {Kind.ARTICLE})).kind is Kind.NEGATOR


def _is_another(tokens: Tokens, index: int, sex: str, is_named: bool) -> bool:
    token = tokens[index]
    differs = bool(sex) and sex_of(token) not in ("", sex)
    if not token.is_person:
        return differs and token.kind is Kind.PRONOUN
    if is_named and any(one.text == token.text and one.left_out == "someone_else" for one in tokens[:index]):
        return not sex_of(token)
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
    if token.kind not in (Kind.THING, Kind.UNKNOWN) or verb.kind not in (Kind.LINK, Kind.HAVING):
        return False
    opener = tokens.before(index, _NOUN_PHRASE | {Kind.THING})
    owners = (Kind.POSSESSIVE, Kind.ARTICLE) if token.kind is Kind.THING else (Kind.POSSESSIVE,)
    begins_clause = tokens.at(opener - 1).kind in (*BREAKS, Kind.CONJUNCTION)
    return verb.text == ":" or (tokens.at(opener).kind in owners and begins_clause)


def _set_aside_from(tokens: Tokens, noun: int, sex: str, reason: str) -> None:
    """The noun's phrase and what follows, until the clause ends or turns back to the person."""
    first = noun if tokens[noun].kind is Kind.PRONOUN else tokens.before(noun, MODIFYING) + 1
    last = noun + 1
    if (
        tokens.at(last).text == ","
        and tokens.at(last + 1).text in ("a", "an")
        and tokens.at(first - 2).kind is Kind.STOP
    ):
        last += 1  # "The victim, a woman of 80, ..."
    while (token := tokens.at(last)).kind not in BREAKS or tokens.at(last + 1).text == "who":
        if tokens.at(last + 1).text == ":":
            break
        if sex_of(token) and (sex_of(token) == sex or (not sex and token.kind is Kind.PRONOUN)):
            break
        last += 1
    for token in tokens[first:last]:
        if token.kind in DESCRIBING or sex_of(token):
            token.set_aside(reason)


def _set_aside_witness(tokens: Tokens, index: int) -> None:
    of_oneself = {Kind.LINK, Kind.HAVING, Kind.NEGATOR, Kind.ARTICLE, Kind.FILLER, Kind.WITNESS} | DESCRIBING
    span = tokens[index : tokens.after(index, of_oneself)]
    if not any(token.is_person for token in span):
        for token in span:
            if token.kind in DESCRIBING:
                token.set_aside("someone_else")


def set_aside_unknowns(tokens: Tokens) -> set[str]:
    """ "Can't remember if he had a beard", "glasses: unknown". Returns the traits in doubt."""
    traits: set[str] = set()
    doubted = (CONTENT | PADDING | {Kind.UNSURE, Kind.PRONOUN, Kind.POSSESSIVE, Kind.LINK, Kind.HAVING}) - {
        Kind.HEDGE
    }
    for index, token in enumerate(tokens):
        span = []
        if token.kind is Kind.UNSURE:
            first = index + (tokens.at(index + 1).kind is Kind.PREPOSITION)
            span = tokens[index : tokens.after(first, doubted | {Kind.ARTICLE, Kind.ALTERNATIVE})]
        elif token.kind is Kind.UNANSWERED:
            span = tokens[max(0, tokens.before(index, {Kind.LINK})) : index]
        for one in span:
            if one.kind in DESCRIBING:
                traits |= one.word.meanings.get(ALONE, set())
                one.set_aside("unsure")
    return traits
