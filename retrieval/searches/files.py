"""What witnesses gave, and oracles of what they would answer, read from tables."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from foundation.tables import as_key, read_file, read_table
from foundation.ui.wording import WORDING
from records.gallery.galleries import SubjectNames
from records.gallery.models import Gallery, Subject
from retrieval.searches.probes import ANSWERS, LARGEST_SCREEN, MOST_ANSWERS, MOST_SCREENS
from semface_core.attributes import COLUMN
from semface_core.errors import RefusedInputError
from semface_core.search.interview import Oracle
from semface_core.search.probe import LESS, MORE, SAME, UNSURE
from semface_core.search.testimony import Comparison, Screen, Testimony, descriptor
from semface_core.types import Ints
from semface_core.words.claims import Reading
from semface_core.words.evidence import CHOICES
from semface_core.words.reading import read

MOST_ANSWER_ROWS, MOST_ORACLE_ROWS, MOST_STATEMENTS = 1_000_000, 100_000, 20_000
NOT_GIVEN = ("", "unsure", "not_sure", "can't_tell", "don't_know", "didn't_see")
SPELLINGS = ANSWERS | dict.fromkeys(NOT_GIVEN, UNSURE) | dict.fromkeys(("the_same", "about_the_same"), SAME)


def read_answers(data: bytes, gallery: Gallery) -> dict[str, list[Comparison]]:
    """Each witness's answers, in the file's order. A row that repeats another counts once."""
    table = read_table(data, ("witness", "attribute", "reference", "answer"), max_rows=MOST_ANSWER_ROWS)
    reference_named, attribute_named = _References(gallery).named, cache(_attribute)
    answer_named = cache(_answer)
    witnesses: dict[str, dict[tuple[str, int], int]] = {}
    for number, row in table.records():
        with at(f"Row {number}"):
            given = witnesses.setdefault(_witness(row["witness"]), {})
            question = attribute_named(row["attribute"]), reference_named(row["reference"])
            answer = answer_named(row["answer"])
            if given.setdefault(question, answer) != answer:
                raise RefusedInputError("An earlier row gives another answer to the same question.")
            if len(given) > MOST_ANSWERS:
                raise RefusedInputError(f"One witness has more than {MOST_ANSWERS:,} answers.")
    if not witnesses:
        raise RefusedInputError("The file has a header but no answers.")
    return {name: [(*asked, answer) for asked, answer in given.items()] for name, given in witnesses.items()}


def read_statements(data: bytes, _gallery: Gallery) -> dict[str, Reading]:
    """Each witness's own words, as read."""
    table = read_table(data, ("witness", "statement"), max_rows=MOST_STATEMENTS)
    statements: dict[str, Reading] = {}
    for number, row in table.records():
        with at(f"Row {number}"):
            reading = read(row["statement"])
            if statements.setdefault(_witness(row["witness"]), reading) != reading:
                raise RefusedInputError(
                    "An earlier row gives another statement of this witness. Join the two."
                )
    if not statements:
        raise RefusedInputError("The file has a header but no statements.")
    return statements


def read_descriptors(data: bytes, _gallery: Gallery) -> dict[str, dict[str, float | str]]:
    """Each witness's plain answers. One that is empty, or "didn't see", is left out."""
    table = read_table(data, ("witness", "attribute", "rating"), max_rows=MOST_ANSWER_ROWS)
    witnesses: dict[str, dict[str, float | str]] = {}
    attribute_named = cache(lambda text: as_key(text) if as_key(text) in CHOICES else _attribute(text))
    for number, row in table.records():
        with at(f"Row {number}"):
            given, key = witnesses.setdefault(_witness(row["witness"]), {}), attribute_named(row["attribute"])
            if (word := _word(row["rating"])) in NOT_GIVEN:
                continue
            rating = descriptor(key, word if (value := _number(row["rating"])) is None else value)
            if given.setdefault(key, rating) != rating:
                raise RefusedInputError("An earlier row gives another rating for this witness and attribute.")
    if not witnesses:
        raise RefusedInputError("The file has a header but no ratings.")
    return witnesses


def read_picks(data: bytes, gallery: Gallery) -> dict[str, list[Screen]]:
    """Each witness's screens. A row is a face that was shown, and its place if it was picked."""
    table = read_table(data, ("witness", "screen", "reference", "pick"), max_rows=MOST_ANSWER_ROWS)
    references = _References(gallery)
    witnesses: dict[str, dict[str | float, dict[int, float]]] = {}
    for number, row in table.records():
        with at(f"Row {number}"):
            screens = witnesses.setdefault(_witness(row["witness"]), {})
            places = screens.setdefault(_number(row["screen"]) or row["screen"], {})
            face, place = references.named(row["reference"]), _place(row["pick"])
            if place and face not in places and place in places.values():
                raise RefusedInputError(
                    f"An earlier row gives pick {place:g} of this screen to another face."
                )
            if places.setdefault(face, place) != place:
                raise RefusedInputError("An earlier row gives this face another pick on the same screen.")
            if len(screens) > MOST_SCREENS or len(places) > LARGEST_SCREEN:
                raise RefusedInputError(
                    f"A witness may have {MOST_SCREENS} screens, of {LARGEST_SCREEN} faces at most."
                )
    if not witnesses:
        raise RefusedInputError("The file has a header but no picks.")
    return {
        name: [_screen(name, places) for places in screens.values()] for name, screens in witnesses.items()
    }


def _screen(witness: str, places: dict[int, float]) -> Screen:
    if len(places) == 1:
        raise RefusedInputError(
            f"A screen of {witness} has only one face. Check the screen column of their rows."
        )
    if all(places.values()):
        raise RefusedInputError(
            f"{witness} picked every face of a screen. List those passed over too, with no pick."
        )
    return Screen(tuple(sorted(places)), tuple(sorted(filter(places.get, places), key=places.__getitem__)))


def read_oracles(data: bytes, gallery: Gallery) -> tuple[list[int], Mapping[str, Oracle]]:
    """The references' subject ids, ascending, and what each witness would say of them."""
    table = read_table(data, ("witness", "attribute"), max_rows=MOST_ORACLE_ROWS)
    references = _References(gallery)
    with at("In the header, where each further column names a reference face"):
        places = {
            references.named(heading): place
            for place, (heading, column) in enumerate(zip(table.headings, table.columns, strict=True))
            if column not in ("", "witness", "attribute")
        }
    if not places:
        raise RefusedInputError("The header needs a column for each reference face, and names none.")
    subject_ids, answer_named = sorted(places), cache(_answer)
    witness_at, attribute_at = table.columns.index("witness"), table.columns.index("attribute")
    oracles: dict[str, dict[str, Ints]] = {}
    for number, cells in table.rows:
        with at(f"Row {number}"):
            oracle, key = oracles.setdefault(_witness(cells[witness_at]), {}), _attribute(cells[attribute_at])
            answers = np.array(
                [answer_named(cells[places[subject_id]]) for subject_id in subject_ids], np.int8
            )
            if not np.array_equal(oracle.setdefault(key, answers), answers):
                raise RefusedInputError("An earlier row gives other answers for this witness and attribute.")
    if not oracles:
        raise RefusedInputError("The file has a header but no answers.")
    return subject_ids, oracles


PARTS: dict[str, tuple[str, Callable[[bytes, Gallery], Mapping[str, Any]]]] = {
    "answers": ("comparisons", read_answers),
    "statements": ("statement", read_statements),
    "descriptors": ("descriptors", read_descriptors),
    "picks": ("screens", read_picks),
}
"""By kind of file: the part of a testimony that it holds, and its reader."""


def read_witnesses(gallery: Gallery, paths: Mapping[str, Any]) -> dict[str, Testimony]:
    """By name, all that the files hold on each witness. `paths` has a path for some of the `PARTS`."""
    witnesses: dict[str, Testimony] = {}
    for kind, (part, reader) in PARTS.items():
        if path := paths.get(kind):
            data = read_file(path)
            with at(path):
                for name, given in reader(data, gallery).items():
                    witnesses[name] = replace(witnesses.get(name, Testimony(name)), **{part: given})
    return witnesses


class _References:
    """Only reference faces are loaded, since a gallery may be large."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        faces = gallery.subjects.filter(role=Subject.Role.REFERENCE).values_list("key", "pk", "merged_into")
        self._names = SubjectNames(gallery, [(name, person or pk) for name, pk, person in faces])

    def named(self, name: str) -> int:
        if not name:
            raise RefusedInputError("The reference is empty.")
        try:
            return self._names[name]
        except RefusedInputError:
            other = self._gallery.subjects.get(pk=SubjectNames(self._gallery)[name])
            raise RefusedInputError(
                f'"{other}" is not a reference face, and witnesses compare with no others.'
            ) from None


@contextmanager
def at(place: str) -> Iterator[None]:
    try:
        yield
    except RefusedInputError as error:
        raise RefusedInputError(f"{place}: {error}") from error


def _witness(name: str) -> str:
    if not name:
        raise RefusedInputError("The witness is empty.")
    return name


def _attribute(text: str) -> str:
    if not text:
        raise RefusedInputError("The attribute is empty.")
    if (key := as_key(text)) in COLUMN:
        return key
    for wording in WORDING.values():
        if as_key(str(wording.name)) == key:
            return wording.key
    raise RefusedInputError(f'"{text}" is not an attribute. They are: {", ".join(COLUMN)}.')


def _answer(text: str) -> int:
    number = _number(text)
    if number in (MORE, LESS, UNSURE) or _word(text) in SPELLINGS:
        return SPELLINGS[_word(text)] if number is None else int(number)
    raise RefusedInputError(f'"{text}" is not an answer. Use more, less, same or unsure (or 1, -1 or 0).')


def _place(text: str) -> float:
    """0 for a face that was not picked."""
    place = _number(text or "0")
    if place is None or place < 0 or not place.is_integer():
        raise RefusedInputError(
            f'"{text}" is not a pick. Use 1 for the most alike, then 2 and so on, or leave it empty.'
        )
    return place


def _number(text: str) -> float | None:
    try:
        return float(text.replace("\N{MINUS SIGN}", "-").replace(",", "."))
    except ValueError:
        return None


def _word(text: str) -> str:
    return as_key(text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
