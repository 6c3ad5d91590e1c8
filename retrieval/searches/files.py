"""Witnesses' answers and oracles, read from tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import numpy as np

from foundation.tables import as_key, read_table
from foundation.ui.wording import WORDING
from records.gallery.galleries import SubjectNames
from records.gallery.models import Gallery, Subject
from retrieval.searches.probes import ANSWERS, MOST_ANSWERS, Statement
from semface_core.attributes import COLUMN
from semface_core.errors import RefusedInputError
from semface_core.search.probe import UNSURE, WIDTH
from semface_core.types import Ints

MOST_ANSWER_ROWS, MOST_ORACLE_ROWS = 1_000_000, 100_000
SPELLINGS = ANSWERS | dict.fromkeys(("", "not_sure", "can't_tell", "don't_know"), UNSURE)


@dataclass(frozen=True)
class Oracle:
    answers: Ints
    """Attributes by references."""
    columns: set[int]
    """The attributes that the file has a row for."""


def read_answers(data: bytes, gallery: Gallery) -> dict[str, list[Statement]]:
    """Each witness's answers, in the file's order. A row that repeats another counts once."""
    table = read_table(data, ("witness", "attribute", "reference", "answer"), max_rows=MOST_ANSWER_ROWS)
    reference_named, attribute_named = _References(gallery).named, cache(_attribute)
    answer_named = cache(_answer)
    witnesses: dict[str, dict[tuple[str, int], int]] = {}
    for number, row in table.records():
        with _at(f"Row {number}"):
            given = witnesses.setdefault(_witness(row["witness"]), {})
            question = attribute_named(row["attribute"]), reference_named(row["reference"])
            answer = answer_named(row["answer"])
            if given.setdefault(question, answer) != answer:
                raise RefusedInputError("An earlier row gives another answer to the same question.")
            if len(given) > MOST_ANSWERS:
                raise RefusedInputError(f"One witness has more than {MOST_ANSWERS:,} answers.")
    if not witnesses:
        raise RefusedInputError("The file has a header but no answers.")
    return {name: [(*at, answer) for at, answer in given.items()] for name, given in witnesses.items()}


def read_oracles(data: bytes, gallery: Gallery) -> tuple[list[int], dict[str, Oracle]]:
    """The references' subject ids, ascending, and what each witness would say of them."""
    table = read_table(data, ("witness", "attribute"), max_rows=MOST_ORACLE_ROWS)
    references = _References(gallery)
    with _at("In the header, where each further column names a reference face"):
        places = {
            references.named(heading): place
            for place, (heading, column) in enumerate(zip(table.headings, table.columns, strict=True))
            if column not in ("", "witness", "attribute")
        }
    if not places:
        raise RefusedInputError("The header needs a column for each reference face, and names none.")
    subject_ids, answer_named = sorted(places), cache(_answer)
    witness_at, attribute_at = table.columns.index("witness"), table.columns.index("attribute")
    oracles: dict[str, Oracle] = {}
    for number, cells in table.rows:
        with _at(f"Row {number}"):
            witness, column = _witness(cells[witness_at]), COLUMN[_attribute(cells[attribute_at])]
            if witness not in oracles:
                oracles[witness] = Oracle(np.zeros((WIDTH, len(places)), np.int8), set())
            oracle = oracles[witness]
            answers = [answer_named(cells[places[subject_id]]) for subject_id in subject_ids]
            if column in oracle.columns and oracle.answers[column].tolist() != answers:
                raise RefusedInputError("An earlier row gives other answers for this witness and attribute.")
            oracle.answers[column] = answers
            oracle.columns.add(column)
    if not oracles:
        raise RefusedInputError("The file has a header but no answers.")
    return subject_ids, oracles


class _References:
    """Only reference faces are loaded, since a gallery may be large."""

    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        faces = gallery.subjects.filter(role=Subject.Role.REFERENCE).values_list("name", "pk", "merged_into")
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
def _at(place: str) -> Iterator[None]:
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
    try:
        answer = float(text.replace("\N{MINUS SIGN}", "-").replace(",", "."))
    except ValueError:
        answer = SPELLINGS.get(as_key(text), np.nan)
    if answer not in ANSWERS.values():
        raise RefusedInputError(f'"{text}" is not an answer. Use more, less or unsure (or 1, -1 or 0).')
    return int(answer)
