import pytest

from records.gallery.manifests import Layout, Manifest
from semface_core.errors import RefusedInputError
from tests import needs


def rows(text, **layout):
    return Manifest(text.encode(), Layout(**layout)).rows("search")


def test_a_custody_export_gives_keys_names_and_typed_fields():
    first, second, third = rows(needs.data("field/custody/week_1.csv").read_text())
    assert [row.key for row in (first, second, third)] == ["0041/26", "0042/26", "0043/26"]
    assert first.record == {
        "name": "PERSON, A",
        "date_of_birth": "1981-04-03",
        "sex": "male",
        "height": 180,
        "marks": None,
    }
    assert (second.record["height"], third.record["height"]) == (168, 175)


@pytest.mark.parametrize(
    "text",
    [
        "Name,Born,Photo\nAnn,1981-04-03,a.jpg\nAnn,1990-01-01,b.jpg\n",
        "PNC ID,Custody no,Name,Photo\n1,7,Ann,a.jpg\n",
        "Ref,Name,Photo\n1,Ann,a.jpg\n1,Bo,b.jpg\n",
    ],
)
def test_it_asks_for_the_key_where_that_is_ambiguous(text):
    with pytest.raises(RefusedInputError, match="which column tells one person from another"):
        rows(text)


def test_names_alone_are_keys_and_other_columns_are_text():
    (row,) = rows("Surname,Forename,Case no,Photo,ID\nLee,Ann,C1,a.jpg,7\n")
    assert (row.key, row.record) == ("7", {"name": "Lee Ann", "case_no": "C1"})
    assert [row.key for row in rows("Name,File\nAnn,a.jpg\nAnn,b.jpg\n")] == ["Ann", "Ann"]


def test_rows_of_one_key_that_may_be_two_people_are_refused_and_the_rest_are_not():
    text = "Name,Born,Photo\nAnn,1981-04-03,a.jpg\nAnn,1990-01-01,b.jpg\nBo,,c.jpg\n"
    first, second, third = rows(text, id_column="name")
    assert first.cause == second.cause
    assert "Rows 2 and 3 have one key but not one date of birth" in first.cause
    assert not third.cause


def test_a_persons_latest_row_counts_and_earlier_ones_fill_its_gaps():
    text = "ID,Photo date,Height,Marks,Photo\n1,2020-01-01,180,,a.jpg\n1,2010-01-01,170,scar,b.jpg\n"
    assert rows(text)[1].record == {"photo_date": "2020-01-01", "height": 180, "marks": "scar"}


def test_dates_that_no_row_settles_are_not_guessed():
    text = "ID,DOB,Photo\n1,03/04/1981,a.jpg\n"
    with pytest.raises(RefusedInputError, match='"03/04/1981" could have the day or the month first'):
        rows(text)
    assert rows(text, dates="month-first")[0].record == {"date_of_birth": "1981-03-04"}


def test_a_bad_value_refuses_its_row_unless_its_column_is_read_another_way():
    text = "ID,Height,Expiry,Lichtbild\n1,tall,,a.jpg\n2,180,2001-01-01,b.jpg\n"
    first, second = rows(text, columns={"Lichtbild": "path"})
    assert first.cause.startswith('Row 2, Height: "tall" is not a height')
    assert second.cause == "Row 3, the expiry, 1 Jan 2001, has passed."
    first, _second = rows(text, columns={"Lichtbild": "path", "height": "text", "expiry": "ignore"})
    assert (first.cause, first.record) == ("", {"height_text": "tall"})
