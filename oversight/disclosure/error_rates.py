"""Measured error rates, quoted from the file that the benchmarks write and the docs quote."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from django.utils.translation import gettext_lazy as _

from labelling.training.models import Method
from retrieval.searches import probes
from retrieval.searches.models import Search
from retrieval.searches.ranker import ALGORITHMS
from semface_core import figures
from semface_core.figures import Searched

IN_WORDS = {
    Searched.DESCRIPTION: _("By a witness's description"),
    Searched.COMPARISONS: _("By a witness's comparisons alone"),
    Searched.PAPER: _("By the method of the research paper"),
    Searched.SIGNATURE: _("By how someone looks in a video"),
    Searched.IDENTITY: _("By face recognition"),
}
TOGETHER = _("By a witness and a clip together")
EARLIER = _("%(search)s was made by an earlier version. The figures do not apply to it: expect more errors.")


def searched(search: Search) -> Searched:
    if search.kind == Search.Kind.IDENTITY:
        return Searched.IDENTITY
    if search.method == Method.PAPER:
        return Searched.PAPER
    if search.kind == Search.Kind.SIGNATURE:
        return Searched.SIGNATURE
    witnesses = probes.witnesses(search.probe)
    only_compared = not any(each.goes_beyond_comparisons for each in witnesses)
    return Searched.COMPARISONS if only_compared else Searched.DESCRIPTION


def in_full(searches: Sequence[Search], *, has_witnesses: bool) -> dict[str, list[dict[str, str]]]:
    """By `Search.Kind`, every table that bears on the searches that were made."""
    made: dict[str, set[Searched]] = defaultdict(set)
    for search in searches:
        made[search.kind].add(searched(search))
    if has_witnesses:
        # A ranking of a clip's people by a description has a witness's errors too.
        made.setdefault(Search.Kind.WITNESS.value, {Searched.DESCRIPTION})
    tables = figures.published()
    quoted = {
        kind: [
            {"source": name, "markdown": table.markdown}
            for name, table in tables.items()
            if made[kind].intersection(table.quoted_for)
        ]
        for kind in sorted(made, reverse=True)
    }
    for search in filter(_is_earlier, searches):
        quoted[search.kind].insert(0, {"source": str(search), "markdown": EARLIER % {"search": search}})
    return quoted


def _is_earlier(search: Search) -> bool:
    return search.method == Method.BAYES and search.parameters["algorithm"] < ALGORITHMS[Method.BAYES]


def in_brief(searches: Iterable[Search]) -> dict[str, str]:
    """For each kind of search that was made, its main table as Markdown, or nothing if it has none."""
    tables, brief = figures.published().values(), {}
    for search in searches:
        if "clip" in search.probe:
            brief[str(TOGETHER)] = ""
        elif _is_earlier(search):
            brief[str(search)] = EARLIER % {"search": search}
        else:
            kind = searched(search)
            brief[str(IN_WORDS[kind])] = next(
                (each.markdown for each in tables if kind in each.quoted_for), ""
            )
    return brief
