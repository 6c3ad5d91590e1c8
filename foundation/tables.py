"""Tables as people save them (CSV in any common dialect, or xlsx) in, and spreadsheet-safe CSV out."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from foundation.archives import open_zip
from semface_core.errors import RefusedInputError

MAX_TABLE_BYTES = 500_000_000
MAX_ROWS = 5_000_000
SHEET_ROWS = 2**20
"""A spreadsheet saves every row down to the last that is formatted, so this many may be empty."""
MAX_CELL_CHARACTERS = 10_000_000
MAX_WORKBOOK_PARTS = 10_000
HEADER_SEARCH_ROWS = 30
SEPARATORS = ",;\t|"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Rows = Iterator[tuple[int, list[str]]]

csv.field_size_limit(MAX_CELL_CHARACTERS)


@dataclass(frozen=True)
class Table:
    headings: list[str]
    """As written in the file."""
    columns: list[str]
    """The headings as keys, with aliases resolved."""
    rows: Rows
    """Row number, as a spreadsheet shows it, and one trimmed cell per column. Can be read once."""

    def records(self) -> Iterator[tuple[int, dict[str, str]]]:
        for number, cells in self.rows:
            yield number, dict(zip(self.columns, cells, strict=True))


def as_key(text: str) -> str:
    """`Nose width`, `NOSE-WIDTH` and `nose_width` are one key."""
    return re.sub(r"[\s_-]+", "_", text.strip().casefold())


def read_file(path: str | Path) -> bytes:
    """The bytes of a table named on the command line."""
    try:
        with Path(path).open("rb") as file:
            return file.read(MAX_TABLE_BYTES + 1)
    except OSError as error:
        raise RefusedInputError(f"Cannot read {path}: {error.strerror}.") from error


def read_table(
    data: bytes,
    required: Collection[str],
    aliases: Mapping[str, str] | None = None,
    *,
    max_rows: int = MAX_ROWS,
) -> Table:
    """Find the header that has the required columns and return the rows below it.

    `aliases` maps other headings, as keys, to the columns they stand for.
    """
    closest: set[str] = set()

    def columns_of(headings: list[str]) -> list[str] | None:
        nonlocal closest
        keys = [as_key(heading) for heading in headings]
        columns = [key if key in required else (aliases or {}).get(key, key) for key in keys]
        found = set(required).intersection(columns)
        closest = max(closest, found, key=len)
        return columns if len(found) == len(required) else None

    if table := find_table(data, columns_of, max_rows=max_rows):
        return table
    missing = ", ".join(column for column in required if column not in closest)
    raise RefusedInputError(f"The header needs the columns {', '.join(required)}. Not found: {missing}.")


def find_table(
    data: bytes, columns_of: Callable[[list[str]], list[str] | None], *, max_rows: int
) -> Table | None:
    """The table below the first row that `columns_of` takes for a header."""
    if not data.strip():
        raise RefusedInputError("The file is empty.")
    if len(data) > MAX_TABLE_BYTES:
        raise RefusedInputError(f"The file is larger than {MAX_TABLE_BYTES // 10**6} MB.")
    is_workbook = data.startswith(b"PK\x03\x04")
    if not is_workbook:
        _limit_rows(max(data.count(b"\n"), data.count(b"\r")) - SHEET_ROWS, max_rows)
    for rows in _sheets(data) if is_workbook else _dialects(data):
        for _number, headings in _first_rows(rows):
            if (columns := columns_of(headings)) is not None:
                _refuse_repeated(columns)
                return Table(headings, columns, _body(rows, headings, max_rows))
    return None


def _limit_rows(count: int, max_rows: int) -> None:
    if count > max_rows:
        raise RefusedInputError(f"The file has more than {max_rows:,} rows. Split it.")


def _first_rows(rows: Rows) -> Rows:
    # Under the wrong separator, quotation marks need not pair up.
    with suppress(RefusedInputError):
        yield from islice(rows, HEADER_SEARCH_ROWS)


def _refuse_repeated(columns: list[str]) -> None:
    seen = set()
    for column in filter(None, columns):
        if column in seen:
            raise RefusedInputError(f"The header has the column {column} twice.")
        seen.add(column)


def _dialects(data: bytes) -> Iterator[Rows]:
    readings = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0)
    # Bytes are hardly ever valid UTF-8 by chance, however unusual the names that they spell.
    decoded = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None)
    text = unicodedata.normalize("NFC", str(decoded or ""))
    if not text or "\0" in text:
        raise RefusedInputError("The file is neither text nor an xlsx workbook. Save it as CSV (UTF-8).")
    # StringIO would hold four bytes for each character.
    utf8 = text.encode()
    for separator in SEPARATORS:
        yield _csv_rows(io.TextIOWrapper(io.BytesIO(utf8), "utf-8", newline=""), separator)


def _csv_rows(text: Iterable[str], separator: str) -> Rows:
    # An open quotation mark silently swallows the rest of the file, this end mark included. The reader's
    # strict mode would say so too, but it also refuses a space after a closing mark.
    lines = chain(text, ["\0"])
    number = 0
    try:
        for cells in csv.reader(lines, delimiter=separator, skipinitialspace=True):
            if cells == ["\0"]:
                return
            if cells and cells[-1].endswith("\0"):
                break
            number += 1
            yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise RefusedInputError(
            f"Row {number + 1} has a cell of more than {MAX_CELL_CHARACTERS:,} characters. "
            "Look for a quotation mark that is never closed."
        ) from error
    raise RefusedInputError(f"Row {number + 1} has a quotation mark that is never closed.")


def _sheets(data: bytes) -> Iterator[Rows]:
    from openpyxl import load_workbook

    open_zip(io.BytesIO(data), "The workbook", max_files=MAX_WORKBOOK_PARTS, max_bytes=MAX_TABLE_BYTES)
    try:
        workbook = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, OSError, ValueError, SyntaxError) as error:
        raise RefusedInputError("The file is not an xlsx workbook, or it is damaged.") from error
    for sheet in workbook.worksheets:
        # Some programs record a sheet's size wrongly, and rows past it would be dropped.
        sheet.reset_dimensions()
        yield (
            (number, ["" if value is None else str(value).strip() for value in values])
            for number, values in enumerate(sheet.iter_rows(values_only=True), start=1)
        )


def _body(rows: Rows, headings: list[str], max_rows: int) -> Rows:
    width, filled = len(headings), 0
    for number, cells in rows:
        if not any(cells) or cells == headings:
            _limit_rows(number - SHEET_ROWS, max_rows)
            continue
        filled += 1
        _limit_rows(filled, max_rows)
        if len(cells) != width:
            if any(cells[width:]):
                raise RefusedInputError(
                    f"Row {number} has {len(cells)} cells but the header has {width}. "
                    "Put quotation marks around a value that contains the separator."
                )
            cells = (cells + [""] * width)[:width]
        yield number, [cell[1:] if cell[:1] == "'" and _needs_guard(cell) else cell for cell in cells]


def _needs_guard(text: str) -> bool:
    return text.lstrip("'").startswith(FORMULA_STARTS)


def csv_chunks(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    """CSV text, piece by piece. Pass numbers as numbers.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, which `read_table` removes.
    """
    remaining = chain([header], rows)
    while batch := list(islice(remaining, 2000)):
        buffer = io.StringIO()
        csv.writer(buffer, lineterminator="\n").writerows(
            [f"'{cell}" if isinstance(cell, str) and _needs_guard(cell) else cell for cell in row]
            for row in batch
        )
        yield buffer.getvalue()


def write_csv(stream: Any, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    for chunk in csv_chunks(header, rows):
        stream.write(chunk)


def csv_download(
    filename: str, header: Sequence[str], rows: Iterable[Sequence[Any]]
) -> StreamingHttpResponse:
    return chunks_download(filename, csv_chunks(header, rows))


def chunks_download(filename: str, chunks: Iterable[str]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        chunks,
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, filename)},
    )
