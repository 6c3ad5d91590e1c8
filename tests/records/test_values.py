from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from records.gallery import fields, values
from semface_core.errors import RefusedInputError


@pytest.mark.parametrize(
    "text",
    [
        *("1981-04-03", "1981/4/3", "19810403", "1981-04-03 00:00:00", "1981-04-03T00:00:00Z", "29679"),
        *("03/04/1981", "3-4-81", "03.04.1981", "3 April 1981", "03-APR-81", "03Apr1981", "April 3rd, 1981"),
        "Friday, 3 April 1981",
    ],
)
def test_a_date_is_read_as_people_write_it(text):
    assert fields.read_value("DOB", text, order="day-first") == "1981-04-03"


@pytest.mark.parametrize(
    ("text", "height"),
    [
        *((text, 175) for text in ("175", "175.0", "175 cm", "1,75 m", "1.75", "1m75", "1750 mm", "69 in")),
        *((text, 168) for text in ("5'6\"", "5\N{RIGHT SINGLE QUOTATION MARK} 6", "5 ft 6 in", "5-06")),
        ("6ft", 183),
        *((text, None) for text in ("", "N/K", "unknown", "-", "0")),
    ],
)
def test_a_height_is_read_as_people_write_it(text, height):
    assert fields.read_value("Height", text) == height


def test_a_heading_can_give_the_unit():
    assert fields.read_value("Height (in)", "69") == 175


@pytest.mark.parametrize(
    ("heading", "text", "cause"),
    [
        ("DOB", "03/04/1981", "day or the month first"),
        ("DOB", "31/02/1981", "not a date"),
        ("DOB", "1981", "not a date"),
        ("DOB", "2981-04-03", "in the future"),
        ("Height", "5.6", "not a height"),
        ("Height", "510", "not a height"),
        ("Height", "69", "not a height"),
        ("Sex", "0", "not male, female"),
    ],
)
def test_what_is_ambiguous_or_impossible_is_refused_with_its_cause(heading, text, cause):
    with pytest.raises(RefusedInputError, match=f'{heading}: "{text}" .*{cause}'):
        fields.read_value(heading, text)


def test_one_date_can_settle_the_order_for_all():
    assert values.order_shown_by(["03/04/1981", "27/11/1994"]) == "day-first"
    assert values.order_shown_by(["03/04/1981", "11/27/1994"]) == "month-first"
    assert values.order_shown_by(["27/11/1994", "11/27/1994"]) is None


@given(st.dates(date(1900, 1, 1), date(2025, 1, 1)), st.integers(90, 250))
def test_what_is_shown_reads_back(day, height):
    for field, value in (("date_of_birth", day.isoformat()), ("height", height), ("sex", "male")):
        assert fields.read_value(field, fields.as_text(field, value)) == value
    assert fields.read_value("dob", f"{day:%m/%d/%Y}", order="month-first") == day.isoformat()


@given(st.sampled_from(["dob", "height", "sex", "expiry"]), st.text("0123456789/-.,' \"mftaprT:\u00b2\u0663"))
def test_any_text_is_read_or_refused(heading, text):
    with suppress(RefusedInputError):
        assert isinstance(fields.read_value(heading, text, order="day-first"), str | int | None)
