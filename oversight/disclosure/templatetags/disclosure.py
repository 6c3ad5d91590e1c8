"""Turns a bundle's JSON into the words of its report."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from django import template
from django.contrib.staticfiles import finders
from django.utils.safestring import SafeString, mark_safe

from aggregation.models import Lookup
from oversight.disclosure.models import SignOff
from retrieval.interviews.course import course
from retrieval.interviews.models import Description, Interview
from retrieval.reviews.models import Verdict, findings
from retrieval.searches.identity import Strength
from retrieval.searches.models import Search

register = template.Library()

CHOICES: dict[str, Any] = {
    "form": Interview.Form,
    "state": Interview.State,
    "kind": Search.Kind,
    "outcome": Search.Outcome,
    "verdict": Verdict,
    "lookup": Lookup.Kind,
    "strength": Strength,
    "decision": SignOff.Decision,
}


@register.filter
def moment(text: str | None) -> str:
    return f"{datetime.fromisoformat(text).astimezone(UTC):%Y-%m-%d %H:%M:%S}" if text else ""


@register.filter
def label(value: str, choices: str) -> str:
    return CHOICES[choices](value).label


@register.filter
def markdown(text: str) -> SafeString:
    from markdown_it import MarkdownIt

    # This preset has tables, and escapes any HTML in the text.
    return mark_safe(MarkdownIt("js-default").render(text))


@register.filter
def in_words(description: dict[str, str]) -> list[tuple[str, str]]:
    """Each question as the witness read it, and their answer."""
    fields: Any = [field for field in Description._meta.fields if field.name in description]
    return [
        (field.verbose_name, dict(field.choices or ()).get(description[field.name], description[field.name]))
        for field in fields
        if field.name != "locked_at" and (description[field.name] or field.name == "remarks")
    ]


register.filter(course)
register.filter(findings)


@register.filter
def considered(candidates: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [each for each in candidates if each.get("reviewers") or each.get("erasure", {}).get("reviews")]


@register.simple_tag
def stylesheet(name: str) -> SafeString:
    """One of the site's own, for a page that is opened away from the site."""
    return mark_safe(Path(str(finders.find(f"css/{name}"))).read_text(encoding="utf-8"))
