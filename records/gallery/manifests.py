"""A manifest: a table with a row per photo, and whatever else an export says about the person."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from foundation.tables import as_key, find_table
from records.gallery import fields, values
from records.gallery.fields import words_of
from records.gallery.galleries import clean_name
from records.gallery.models import NAME_LENGTH, Subject
from semface_core.errors import RefusedInputError

MAX_ROWS = 1_000_000
NAME, PATH, ROLE, TEXT, IGNORE = "name", "path", "role", "text", "ignore"
USES = {
    NAME: _("Name"),
    PATH: _("Photo file"),
    **fields.LABELS,
    fields.EXPIRY: _("Erase after this day"),
    ROLE: _("Role"),
    TEXT: _("Keep as text"),
    IGNORE: _("Leave out"),
}
"""What a column can be read as."""
ONE_PER_PERSON = (NAME, fields.BIRTH, fields.SEX)

_PATH = re.compile(
    r"((photo(graph)?|foto|image|picture|mugshot)_?)?(file_?)?(name|path)?(?<!^name)",
)
_NAME = re.compile(r"((full|subject|person)_?)?name")
_NAME_PART = re.compile(r"(sur|fore|(first|last|given|family|middle)_?)names?")
_KEY = re.compile(r"(\w+_)?(id|key|no|nr|num|number|ref|reference|urn|identifier)")
_NOT_A_PERSONS = re.compile(
    r"photo|image|file|case|crime|incident|offence|phone|mobile|house|cell|row|officer"
)


@dataclass(frozen=True)
class Layout:
    """What the user has said of a manifest. The rest is worked out from the file."""

    id_column: str = ""
    dates: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)
    """One of `USES` by heading."""
    headings: Sequence[str] = ()
    """In the file's order, which a database does not keep for `columns`."""
    lacks_date_order: bool = False


@dataclass(frozen=True)
class Row:
    number: int
    key: str
    path: str
    role: str
    record: Mapping[str, Any]
    """The name, the expiry and each field that the manifest has a column for; None where it is empty."""
    cause: str = ""
    """Why the row cannot be used."""


class Manifest:
    def __init__(self, data: bytes, layout: Layout) -> None:
        self.layout = layout
        self._chosen = {words_of(heading): use for heading, use in layout.columns.items()}
        table = find_table(data, self._columns_of, max_rows=MAX_ROWS)
        if table is None:
            raise RefusedInputError(
                "The header needs a column for the person, such as subject, and one for the photo's file, "
                "called path, file or photo."
            )
        named = [place for place, heading in enumerate(table.headings) if words_of(heading)]
        if len(named) > fields.MAX_FIELDS:
            raise RefusedInputError(f"The table has more than {fields.MAX_FIELDS} columns.")
        self.headings = [table.headings[place] for place in named]
        self.cells = [(number, [cells[place] for place in named]) for number, cells in table.rows]

    def _columns_of(self, headings: list[str]) -> list[str] | None:
        named = list(filter(None, map(words_of, headings)))
        has_path = any(self._chosen.get(words) == PATH or _PATH.fullmatch(words) for words in named)
        return [as_key(heading) for heading in headings] if has_path and len(named) > 1 else None

    def column(self, place: int) -> Iterator[str]:
        return (cells[place] for _number, cells in self.cells)

    def _place_of(self, heading: str) -> int:
        for place, known in enumerate(self.headings):
            if words_of(known) == words_of(heading):
                return place
        raise RefusedInputError(f'There is no column "{heading}". Columns: {", ".join(self.headings)}.')

    @cached_property
    def uses(self) -> list[str]:
        """Of each column. Several may make up the name; otherwise the first to claim a use has it."""
        chosen = {self._place_of(heading): use for heading, use in self.layout.columns.items()}
        if unknown := set(chosen.values()) - USES.keys():
            raise RefusedInputError(f'A column cannot be read as "{min(unknown)}". Use {", ".join(USES)}.')
        for use in USES.keys() - {NAME, TEXT, IGNORE}:
            if list(chosen.values()).count(use) > 1:
                raise RefusedInputError(f'Only one column can be read as "{USES[use]}".')
        words = [words_of(heading) for heading in self.headings]
        has_name = any(map(_NAME.fullmatch, words))
        for place in sorted(range(len(words)), key=lambda place: words[place] != PATH):
            use = PATH if _PATH.fullmatch(words[place]) else fields.field_named(words[place])
            if (_NAME if has_name else _NAME_PART).fullmatch(words[place]):
                chosen.setdefault(place, NAME)
            else:
                is_free = use in USES and use != IGNORE and use not in chosen.values()
                chosen.setdefault(place, use if is_free else TEXT)
        return [chosen[place] for place in range(len(words))]

    def _places(self, *uses: str) -> list[int]:
        return [place for place, use in enumerate(self.uses) if use in uses]

    @cached_property
    def key_place(self) -> int | None:
        """The column that tells people apart, unless the user has to say."""
        if self.layout.id_column:
            return self._place_of(self.layout.id_column)
        words = [words_of(heading) for heading in self.headings]
        if "subject" in words:
            return words.index("subject")
        numbers = [
            place
            for place in self._places(TEXT)
            if _KEY.fullmatch(words[place]) and not _NOT_A_PERSONS.search(words[place])
        ]
        candidates = numbers or self._places(NAME)
        if len(candidates) != 1 or not all(self.column(candidates[0])):
            return None
        # Two people can share a name, so rows that do must agree in all but their photo.
        others = self._places(*ONE_PER_PERSON if numbers else USES.keys() - {PATH, fields.PHOTO_DATE})
        people = {tuple(cells[place] for place in (*candidates, *others)) for _number, cells in self.cells}
        return candidates[0] if len(people) == len(set(self.column(candidates[0]))) else None

    def _dates(self) -> Iterator[str]:
        return (text for place in self._places(*fields.DATES) for text in self.column(place))

    @cached_property
    def date_order(self) -> str | None:
        return self.layout.dates or values.order_shown_by(self._dates())

    @cached_property
    def ambiguous_date(self) -> str:
        """One that reads differently with the day or the month first, if there is any."""
        return next(filter(values.needs_order, self._dates()), "")

    def as_read(self) -> Layout:
        """With all that could be worked out filled in."""
        key = "" if self.key_place is None else self.headings[self.key_place]
        columns, is_unclear = (
            dict(zip(self.headings, self.uses, strict=True)),
            self.ambiguous_date and not self.date_order,
        )
        return Layout(key, str(self.date_order or ""), columns, self.headings, bool(is_unclear))

    def describe(self) -> list[tuple[str, str]]:
        """Each heading, and what it is read as."""
        return [
            (heading, str(_("Key") if place == self.key_place else USES[use]))
            for place, (heading, use) in enumerate(zip(self.headings, self.uses, strict=True))
        ]

    def require_settled(self) -> int:
        """The key's place, once nothing is left to ask."""
        if not self._places(PATH):
            raise RefusedInputError("Say which column names the photo's file.")
        if self.key_place is None:
            raise RefusedInputError(
                "It is not clear which column tells one person from another. Choose it, with --id on the "
                f"command line or id_column in the API. Columns: {', '.join(self.headings)}."
            )
        if not self.date_order and self.ambiguous_date:
            raise RefusedInputError(
                f'The date "{self.ambiguous_date}" could have the day or the month first. Choose day-first '
                "or month-first, with --dates on the command line or dates in the API."
            )
        return self.key_place

    def rows(self, default_role: str) -> list[Row]:
        """All rows of one key carry the same record."""
        key_place, (path_place,) = self.require_settled(), self._places(PATH)
        role_places, name_places = self._places(ROLE), self._places(NAME)
        readable = [
            (place, self.headings[place], use if use != TEXT else _text_field(self.headings[place]))
            for place, use in enumerate(self.uses)
            if place != key_place and use not in (NAME, PATH, ROLE, IGNORE)
        ]
        by_key: dict[str, list[Row]] = defaultdict(list)
        for number, cells in self.cells:
            role = next((cells[place] for place in role_places), "") or default_role
            if as_key(role) not in Subject.ROLES_IN_USE:
                raise RefusedInputError(f'Row {number}: the role "{role}" is not search, reference or study.')
            if not (key := clean_name(cells[key_place])):
                raise RefusedInputError(f"Row {number}: the {self.headings[key_place]} is empty.")
            try:
                record, cause = self._record(cells, readable, name_places), ""
            except RefusedInputError as error:
                record, cause = {}, f"Row {number}, {error}"
            by_key[key].append(Row(number, key, cells[path_place], as_key(role), record, cause))
        rows = [row for of_key in by_key.values() for row in _as_one_person(of_key)]
        return sorted(rows, key=lambda row: row.number)

    def _record(
        self, cells: Sequence[str], readable: Sequence[tuple[int, str, str]], name_places: Sequence[int]
    ) -> dict[str, Any]:
        record = {
            name: fields.read_value(heading, cells[place], field=name, order=self.date_order)
            for place, heading, name in readable
        }
        if name := clean_name(" ".join(cells[place] for place in name_places).replace("\0", "")):
            record[NAME] = name
        if len(name) > NAME_LENGTH:
            raise RefusedInputError(f"the name is longer than {NAME_LENGTH} characters.")
        if (expiry := record.get(fields.EXPIRY)) and expiry < timezone.localdate().isoformat():
            raise RefusedInputError(f"the expiry, {fields.as_text(fields.EXPIRY, expiry)}, has passed.")
        return record


def _text_field(heading: str) -> str:
    """A column kept as text must not take the place of a field with a type."""
    words = words_of(heading)
    return f"{words}_text" if fields.field_named(words) in USES else words


def _as_one_person(rows: list[Row]) -> list[Row]:
    """Where their rows differ, the one with the latest photo counts, or else the last."""
    if len(rows) == 1:
        return rows
    record: dict[str, Any] = {}
    usable = [row for row in rows if not row.cause]
    for row in sorted(usable, key=lambda row: row.record.get(fields.PHOTO_DATE) or ""):
        record |= {name: value for name, value in row.record.items() if value or name not in record}
    cause = ""
    for name in ONE_PER_PERSON:
        spellings = {words_of(row.record[name]): row.number for row in usable if row.record.get(name)}
        if len(spellings) > 1:
            first, second, *_more = sorted(spellings.values())
            cause = (
                f"Rows {first} and {second} have one key but not one {str(USES[name]).lower()}, "
                "so they may be two people."
            )
    return [Row(row.number, row.key, row.path, row.role, record, row.cause or cause) for row in rows]
