import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from foundation.tables import csv_chunks, read_table
from semface_core.errors import RefusedInputError

CLEAN = "subject,path\nZoë,a.jpg\nBob,b.jpg\n"
ROWS = [{"subject": "Zoë", "path": "a.jpg"}, {"subject": "Bob", "path": "b.jpg"}]


def records(data):
    return [row for _number, row in read_table(data, ("subject", "path")).records()]


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", separator).encode() for separator in (";", "\t", "|", " , ")),
        *(CLEAN.replace("\n", ending).encode() for ending in ("\r\n", "\r", "\n\n", "\n,\n", ",\n")),
        CLEAN.replace("subject,path", " Subject ,PATH").encode(),
        CLEAN.replace("ë", "e\N{COMBINING DIAERESIS}").encode(),
        ("Faces, March\n\n" + CLEAN).encode(),
        ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
        CLEAN.replace("Bob", "subject,path\nBob").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(data):
    assert [{key: row[key] for key in ("subject", "path")} for row in records(data)] == ROWS


def test_a_workbook_is_read_from_the_sheet_that_has_the_header():
    workbook = Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet()
    for row in (["Title"], [], ["Subject", "Path"], ["Zoë", "a.jpg"], ["Bob", "b.jpg"]):
        sheet.append(row)
    workbook.save(buffer := io.BytesIO())
    assert records(buffer.getvalue()) == ROWS


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "empty"),
        (b"subject,file\na,b\n", "Not found: path"),
        (b"subject,path,Path\na,b,c\n", "path twice"),
        (b"subject,path\nSmith, John,a.jpg\n", "Row 2 has 3 cells"),
        (b'subject,path\n"Ann,a.jpg\nBob,b.jpg\n', "quotation mark"),
        (b"PK\x03\x04 broken", "xlsx"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(RefusedInputError, match=cause):
        records(data)


def test_too_many_rows_are_refused():
    with pytest.raises(RefusedInputError, match="more than 2 rows"):
        list(read_table(b"subject\na\nb\nc\n", ["subject"], max_rows=2).rows)
    with pytest.raises(RefusedInputError, match="more than 2 rows"):
        read_table(b"subject\n" + b"a\n" * 2_000_000, ["subject"], max_rows=2)


def test_a_workbook_formatted_down_to_its_last_row_has_only_its_filled_rows():
    book = Workbook()
    book.active.append(["subject"])
    book.active.append(["ann"])
    book.active.cell(2**20, 1).number_format = "0.00"
    book.save(saved := io.BytesIO())
    assert list(read_table(saved.getvalue(), ["subject"], max_rows=1).rows) == [(2, ["ann"])]


def test_a_long_cell_is_read_whole():
    note = "word " * 30_000 + "end"
    table = read_table(f'subject,note\nann,"{note}"\n'.encode(), ["subject"])
    assert list(table.rows) == [(2, ["ann", note])]


def test_text_that_a_spreadsheet_would_run_stays_text_and_numbers_stay_numbers():
    assert "".join(csv_chunks(["a", "b"], [["=1+1", -1.5]])) == "a,b\n'=1+1,-1.5\n"


cells = st.text("ab é'\"=+-@,;\n", min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(cells, cells), max_size=5))
def test_what_is_written_reads_back_unchanged(rows):
    data = "".join(csv_chunks(["subject", "path"], rows)).encode()
    assert [(row["subject"], row["path"]) for row in records(data)] == rows


@given(st.binary(max_size=60))
def test_any_bytes_give_whole_rows_or_a_refusal(tail):
    try:
        rows = records(b"subject,path\n" + tail)
    except RefusedInputError:
        return
    assert all(row.keys() == {"subject", "path"} and "\0" not in "".join(row.values()) for row in rows)


def test_unusual_names_in_utf_8_are_not_taken_for_another_encoding():
    text = "Number,Name,Born,Marks,Photo\n41,绢掺拨谅绢掺拨,1981-04-03,,photos/0.jpg\n"
    text += "42,Ann Lee,1994-11-27,scar,b.jpg\n"
    assert next(read_table(text.encode(), ["name"]).records())[1]["name"] == "绢掺拨谅绢掺拨"
