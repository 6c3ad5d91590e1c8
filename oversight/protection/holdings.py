"""The rows that hang from a record, found from the schema so that a new model is included by itself."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import Any

from django.db import models
from django.db.models.deletion import get_candidate_relations_to_delete

from foundation.files import file_fields
from oversight.protection.models import Erasure

Rows = models.QuerySet[Any]

NAMES = {
    "crowd.Assignment": "pairs dealt to workers",
    "crowd.Rating": "crowd ratings",
    "crowd.Study_faces": "places in studies",
    "gallery.Embedding": "identity vectors",
    "gallery.Enrolment": "upload batches",
    "gallery.FileReport": "lines in upload reports",
    "gallery.Measurement": "sets of landmarks and features",
    "gallery.Upload": "waiting uploads (a zip goes whole)",
    "interviews.Confidence": "statements of confidence",
    "interviews.Interview_searches": "links from interviews to searches",
    "interviews.LikenessScreen": "screens of likenesses shown",
    "interviews.ReferenceFace": "uses as a reference face",
    "interviews.Reply": "plain answers and picks",
    "interviews.Showing": "faces shown",
    "interviews.Witness": "witnesses",
    "searches.Candidate": "places in rankings",
    "searches.Search": "searches",
}


def name_of(rows: Rows) -> str:
    return NAMES.get(rows.model._meta.label, str(rows.model._meta.verbose_name_plural))


def with_dependants(*roots: Rows) -> list[Rows]:
    """These rows and all that deleting them would delete, one queryset a model."""
    found = defaultdict(list)
    for rows in (rows for root in roots for rows in _cascade(root, ())):
        found[rows.model].append(rows)
    return [reduce(or_, routes) for routes in found.values()]


def _cascade(rows: Rows, route: tuple[type[models.Model], ...]) -> Iterator[Rows]:
    yield rows
    route = (*route, rows.model)
    relation: Any
    for relation in get_candidate_relations_to_delete(rows.model._meta):
        if relation.on_delete is models.CASCADE and relation.related_model not in route:
            pointing = {f"{relation.field.name}__in": rows.values("pk")}
            yield from _cascade(relation.related_model._base_manager.filter(**pointing), route)


def count(holdings: Iterable[Rows]) -> Counter[str]:
    return +Counter({name_of(rows): rows.count() for rows in holdings})


def stored_files(holdings: Iterable[Rows]) -> list[str]:
    return [
        name
        for rows in holdings
        for field in file_fields(rows.model)
        for name in rows.values_list(field.name, flat=True)
        if name
    ]


def enter(holdings: Sequence[Rows], receipt: Erasure) -> list[Rows]:
    """Note rows that are about to go on the receipt, which the caller saves. Returns those not empty."""
    counts = count(holdings)
    present = [rows for rows in holdings if counts[name_of(rows)]]
    # A table with none of their rows now may have traces of earlier ones, such as a finished upload.
    receipt.add(counts, stored_files(present), [rows.model._meta.db_table for rows in holdings])
    return present


def delete(holdings: Sequence[Rows], receipt: Erasure) -> None:
    for rows in enter(holdings, receipt):
        rows.delete()
