"""What each quality is said of: "long" of the hair, of the nose, or of a coat."""

from semface_core.words.claims import Claim
from semface_core.words.tokens import MODIFYING, PADDING, REACH, Token, Tokens
from semface_core.words.vocabulary import ALONE, DOUBLE_MEANING, PERSON, TRAITS, Kind

_JOINS = {Kind.PAUSE, Kind.CONJUNCTION, Kind.ALTERNATIVE}
_OPENS_NOUN_PHRASE = {Kind.ARTICLE, Kind.POSSESSIVE, Kind.HAVING, Kind.ACCOMPANYING}
_PREDICATE = MODIFYING | _JOINS | {Kind.LINK, Kind.NEGATOR, Kind.CORRECTION}


def attach(tokens: Tokens) -> None:
    """Gives each token the claims that it makes where it stands. This is the only place that makes any."""
    for index, token in enumerate(tokens):
        if not token.word.meanings:
            continue
        token.head, meaning = (None, ALONE) if token.kind is Kind.PART else _said_of(tokens, index)
        if token.kind is Kind.PART and _names_a_thing(tokens, index):
            continue
        traits = token.word.meanings.get(meaning, set()) | _shared_with_beard(tokens, index, meaning)
        for trait in sorted(traits):
            denied = token.word.denies and meaning == ALONE
            token.claims.append(token.quantity or Claim(trait, denied=denied))
        if not token.claims and token.text in DOUBLE_MEANING and (token.head is None or token.head.is_person):
            token.left_out = "double_meaning"


def _shared_with_beard(tokens: Tokens, index: int, meaning: str) -> set[str]:
    """The beard is grey too in "grey hair and beard"."""
    part = tokens.at(index + 3).word.part
    is_shared = meaning == "hair" and tokens.at(index + 2).kind is Kind.CONJUNCTION
    traits = tokens[index].word.meanings.get(part, set()) if is_shared else set()
    return {trait for trait in traits if TRAITS[trait].topic == "beard_shade"}


def _names_a_thing(tokens: Tokens, index: int) -> bool:
    """True of "girl" in "a girl's bike", and of "tattoo" in "the tattoo shop"."""
    has_article = tokens.at(tokens.before(index, MODIFYING)).kind is Kind.ARTICLE
    return has_article and tokens.at(index + 1).word.reason == "thing"


def _said_of(tokens: Tokens, index: int) -> tuple[Token | None, str]:
    """The noun that a quality belongs to, if any, and which of its meanings holds."""
    position = _noun_ahead(tokens, index)
    noun = tokens.at(position)
    earlier, is_undescribed = _part_behind(tokens, index)
    fits_ahead = noun.word.part in tokens[index].word.meanings and _can_qualify(tokens, index, position)
    is_direct = not any(token.kind in _JOINS for token in tokens[index:position])
    is_free = not fits_ahead and not (is_direct and noun.kind in (Kind.PART, Kind.THING, Kind.UNKNOWN))
    # In "hair brown eyes blue" the hair has the better claim.
    if earlier and (is_free or (is_undescribed and noun.kind is Kind.PART and not noun.is_person)):
        return earlier, earlier.word.part
    return (noun, noun.word.part) if fits_ahead else _said_of_person(tokens, index, position)


def _said_of_person(tokens: Tokens, index: int, position: int) -> tuple[Token | None, str]:
    """For a quality that fits no part nearby. Whatever ends its run, at `position`, may take it away."""
    token, noun = tokens[index], tokens.at(position)
    opener = tokens.at(tokens.before(index, MODIFYING)).kind
    is_adjacent, has_article = position == tokens.after(index), opener in (Kind.ARTICLE, Kind.POSSESSIVE)
    is_number = token.kind is Kind.QUANTITY
    if is_number and token.text.endswith(" s") and opener is Kind.ARTICLE:
        return None, ALONE if noun.is_person else ""  # "An 80s haircut"
    if ALONE in token.word.meanings:
        is_taken = noun.kind is Kind.THING and (is_adjacent or has_article)
        return (noun, "") if is_taken else (noun if noun.is_person else None, ALONE)
    if noun.kind is Kind.PART:
        # In "young short hair" the hair is not young, but in "old scar" the scar is old.
        is_taken = opener in {*_OPENS_NOUN_PHRASE, Kind.PREPOSITION} or (is_adjacent and not is_number)
        return (noun, "") if is_taken else (None, PERSON)
    if noun.kind in (Kind.THING, Kind.UNKNOWN):
        return (None, PERSON) if is_number and not is_adjacent and not has_article else (noun, "")
    # "An old Russian" could be a car, "at 40" a speed and "it was heavy" the rain.
    lacks_noun = has_article and (is_number or position > index + 1)
    subjects = [one.text for one in tokens.clause(index) if one.kind is Kind.PRONOUN or one.is_person]
    return None, "" if lacks_noun or opener is Kind.PREPOSITION or subjects == ["it"] else PERSON


def _in_noun_phrase(tokens: Tokens, index: int) -> bool:
    return tokens.at(tokens.before(index, MODIFYING | _JOINS)).kind in _OPENS_NOUN_PHRASE


def _noun_ahead(tokens: Tokens, index: int) -> int:
    """Where the run of qualities from here ends."""
    # In "tall, thin, dark hair" the person is thin. In "he had thin, dark hair" the hair is.
    crosses_joins = (
        _in_noun_phrase(tokens, index)
        or not {PERSON, ALONE} & tokens[index].word.meanings.keys()
        or (tokens[index].text == "short" and tokens.at(tokens.before(index)).kind is Kind.STOP)
    )
    furthest = index + REACH
    while True:
        index = tokens.after(index, MODIFYING)
        kind = tokens.at(index).kind
        if kind is Kind.UNKNOWN:
            beyond = tokens.after(index, PADDING | {Kind.UNKNOWN})
            person = tokens.after(index, MODIFYING | {Kind.UNKNOWN})
            if tokens.at(person).is_person:
                return person
            return beyond if tokens.at(beyond).kind is Kind.PART else index
        goes_on = crosses_joins and kind in _JOINS and tokens.at(tokens.after(index)).kind is Kind.QUALITY
        if not goes_on or index > furthest:
            return index


def _can_qualify(tokens: Tokens, index: int, noun: int) -> bool:
    """False for "white" in "male, white, short hair"."""
    token = tokens[index]
    if token.text not in DOUBLE_MEANING or noun == tokens.after(index):
        return True
    previous = tokens.at(tokens.before(index))
    between = tokens[index + 1 : noun]
    if previous.is_person or previous.kind is Kind.LINK:
        return False
    listed = tokens.at(tokens.before(index, {Kind.PAUSE}))
    is_in_list = (
        listed.head is tokens[noun] and PERSON not in listed.word.meanings
    )  # "Long, black, curly hair"
    if not (is_in_list or _in_noun_phrase(tokens, index)) and any(one.kind is Kind.PAUSE for one in between):
        return False
    # English puts a colour after the length, so "white short hair" is two remarks.
    topics = {TRAITS[trait].topic for one in between for trait in one.word.meanings.get("hair", ())}
    has_alternative = any(one.kind in (Kind.ALTERNATIVE, Kind.CONJUNCTION) for one in between)
    return token.text == "straight" or has_alternative or not topics & {"hair_length", "hair_shade"}


def _part_behind(tokens: Tokens, index: int) -> tuple[Token | None, bool]:
    """The part in "his hair was short" or "eyes blue", and whether it has no other description."""
    token, position = tokens[index], tokens.before(index, _PREDICATE)
    part, between = tokens.at(position), tokens[position + 1 : index]
    if part.is_person or part.word.part not in token.word.meanings:
        return None, False
    kinds = {one.kind for one in between}
    is_heading = tokens.at(position + 1).text == ":"
    is_subject = tokens.at(tokens.before(position, MODIFYING | {Kind.ARTICLE})).kind is not Kind.ACCOMPANYING
    is_bare = ALONE not in part.word.meanings and not any(one.head is part for one in tokens.up_to(position))
    is_predicate = is_subject and (is_bare or Kind.LINK in kinds) and Kind.PAUSE not in kinds
    could_be_person = PERSON in token.word.meanings or token.text in DOUBLE_MEANING
    if could_be_person and not (is_heading or is_predicate or Kind.CORRECTION in kinds):
        return None, False
    has_none_before = is_heading or (is_bare and Kind.PAUSE not in kinds)
    return part, has_none_before and not any(one.head is part for one in between)
