"""The fields of a subject's record: five with a type, and any other as text."""

import re
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Any

from django.utils import timezone
from django.utils.formats import date_format
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from records.gallery import values
from semface_core.errors import RefusedInputError

Fields = dict[str, Any]
"""Dates are in ISO form and the height in centimetres. What is not known is left out."""

BIRTH, SEX, HEIGHT, MARKS, PHOTO_DATE, DISTRICT = (
    *("date_of_birth", "sex", "height"),
    *("marks", "photo_date", "district"),
)
EXPIRY = "expires_on"
"""Read like a field, but stored as `Subject.expires_on`."""
DATES = (BIRTH, PHOTO_DATE, EXPIRY)
LABELS = {
    BIRTH: _("Date of birth"),
    SEX: _("Sex"),
    HEIGHT: _("Height"),
    MARKS: _("Marks"),
    PHOTO_DATE: _("Photo date"),
    DISTRICT: _("District"),
}
MAX_FIELDS = 500

_OTHER_HEADINGS = {
    BIRTH: "dob d_o_b born birth_date birthdate birthday dateofbirth",
    SEX: "gender",
    HEIGHT: "ht hgt",
    MARKS: """distinguishing_marks distinguishing_features identifying_marks marks_scars marks_and_scars
        scars_marks scars_and_marks scars_marks_tattoos scars_marks_and_tattoos marks_scars_tattoos""",
    PHOTO_DATE: "date_of_photo photo_taken date_taken taken_on photographed image_date photodate",
    EXPIRY: "expires expiry expiry_date retain_until keep_until erase_after delete_after",
}
_FIELD_OF = {heading: field for field, headings in _OTHER_HEADINGS.items() for heading in headings.split()}
_HEIGHT_WITH_UNIT = re.compile(r"height_(?:in_)?(cm|mm|m|metres|meters|in|inches|ft_in)")


def words_of(heading: str) -> str:
    """`Photo date`, `PHOTO-DATE` and `Photo date:` are all `photo_date`."""
    return "_".join(re.findall(r"[^\W_]+", heading.casefold()))


def field_named(heading: str) -> str:
    words = words_of(heading)
    return HEIGHT if _HEIGHT_WITH_UNIT.fullmatch(words) else _FIELD_OF.get(words, words)


def label_of(field: str) -> str:
    return str(_("Expiry") if field == EXPIRY else LABELS.get(field) or capfirst(field.replace("_", " ")))


def read_value(heading: str, text: str, *, field: str = "", order: str | None = None) -> Any:
    """As it is stored, or None if it is not known."""
    field = field or field_named(heading)
    text = " ".join(text.replace("\0", "").split())
    if not text or ((field in LABELS or field == EXPIRY) and text != "0" and values.is_unknown(text)):
        return None
    try:
        if field in DATES:
            return _date(field, text, order).isoformat()
        if field == HEIGHT:
            unit = _HEIGHT_WITH_UNIT.fullmatch(words_of(heading))
            is_bare = unit and text.replace(",", "").replace(".", "").isdigit()
            return (
                None if text == "0" else values.read_height(f"{text} {unit[1]}" if unit and is_bare else text)
            )
        return (values.read_sex(text) or None) if field == SEX else text
    except RefusedInputError as error:
        raise RefusedInputError(f'{heading}: "{text[:60]}" {error}') from None


def read_fields(typed: Mapping[str, str | None]) -> Fields:
    """From what someone typed, by the field's name or label."""
    named = {field_named(heading): text for heading, text in typed.items()}
    if named.keys() & {"", "name"}:
        raise RefusedInputError('A field needs a name, other than "name".')
    return {field: read_value(label_of(field), text or "", field=field) for field, text in named.items()}


def _date(field: str, text: str, order: str | None) -> date:
    today = timezone.localdate()
    if field == EXPIRY:
        return values.read_date(text, order, latest=today + timedelta(days=80 * 365))
    day = values.read_date(text, order, latest=today)
    if day > today:
        raise RefusedInputError("is in the future.")
    return day


def changed(fields: Fields, changes: Mapping[str, Any]) -> Fields:
    """None empties a field."""
    result = {field: value for field, value in {**fields, **changes}.items() if value is not None}
    if len(result) > MAX_FIELDS:
        raise RefusedInputError(f"A record can have at most {MAX_FIELDS} fields.")
    return result


def as_text(field: str, value: Any) -> str:
    """For people, in a form that `read_value` reads back."""
    if value is None:
        return ""
    if field in DATES:
        return date_format(date.fromisoformat(value), "j M Y")
    if field == HEIGHT:
        return f"{value} cm"
    return str(values.Sex(value).label if field == SEX else value)


def described(fields: Fields) -> list[tuple[str, str]]:
    """Label and text of each, the usual ones first."""
    usual = [field for field in ("name", *LABELS) if field in fields]
    ordered = [*usual, *sorted(fields.keys() - set(usual))]
    return [(label_of(field), as_text(field, fields[field])) for field in ordered]
