"""Measured error rates, quoted from the pages that publish them so that the two never differ."""

import re
from collections.abc import Iterable

from django.conf import settings
from django.utils.translation import gettext_lazy as _

from labelling.training.models import Method
from retrieval.searches import probes
from retrieval.searches.models import Search
from semface_core import figures
from semface_core.figures import Searched

EXCERPT = re.compile(r"<!-- disclosure: (\w+) -->(.*?)<!-- /disclosure -->", re.DOTALL)
IN_WORDS = {
    Searched.DESCRIPTION: _("By a witness's description"),
    Searched.COMPARISONS: _("By a witness's comparisons alone"),
    Searched.PAPER: _("By the method of the research paper"),
    Searched.SIGNATURE: _("By how someone looks in a video"),
    Searched.IDENTITY: _("By face recognition"),
}
TOGETHER = _("By a witness and a clip together")


def published(topic: str) -> list[dict[str, str]]:
    """What docs/benchmarks marks for a kind of search, as Markdown."""
    return [
        {"source": f"docs/benchmarks/{page.name}", "markdown": text.strip()}
        for page in sorted((settings.ASSETS / "docs" / "benchmarks").glob("*.md"))
        for marked, text in EXCERPT.findall(page.read_text(encoding="utf-8"))
        if marked == topic
    ]


def searched(search: Search) -> Searched:
    if search.kind == Search.Kind.IDENTITY:
        return Searched.IDENTITY
    if search.method == Method.PAPER:
        return Searched.PAPER
    if search.kind == Search.Kind.SIGNATURE:
        return Searched.SIGNATURE
    witnesses = probes.witnesses(search.probe)
    only_compared = not any(each.statement or each.descriptors or each.screens for each in witnesses)
    return Searched.COMPARISONS if only_compared else Searched.DESCRIPTION


def in_brief(searches: Iterable[Search]) -> dict[str, str]:
    """For each kind of search that was made, its main table as Markdown, or nothing if it has none."""
    tables, brief = figures.published().values(), {}
    for search in searches:
        if "clip" in search.probe:
            brief[str(TOGETHER)] = ""
        else:
            kind = searched(search)
            brief[str(IN_WORDS[kind])] = next(
                (each.markdown for each in tables if kind in each.quoted_for), ""
            )
    return brief
