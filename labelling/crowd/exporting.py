"""A gallery's labels, ratings and workers as rows, and a run's manifest. None holds a platform id."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from django.http import StreamingHttpResponse

from foundation.tables import csv_download
from labelling.crowd import labels
from labelling.crowd.models import Rating, Worker
from labelling.training.models import Run
from records.accounts import audit
from records.accounts.models import User
from records.gallery.models import Gallery
from semface_core.attributes import KEYS
from semface_core.errors import RefusedInputError
from semface_core.ratings import graph

Rows = Iterator[Sequence[Any]]

# crowd-kit reads worker, left, right and label; evalica reads left, right and winner.
COMPARISON_COLUMNS = ("worker", "attribute", "left", "right", "label", "winner", "source", "excluded")
WORKER_FIELDS = (
    "source", "standing", "weight", "flag", "labels", "agreement", "side_bias", "gold", "gold_right",
    "repeats", "repeats_same",
)  # fmt: skip
RUN_FIELDS = ("created_at", "is_published", "fingerprint", "features_version", "estimator_version")


@dataclass(frozen=True)
class Selection:
    gallery: Gallery
    attribute: str = ""
    """Empty for all."""
    run: int | None = None
    """For the manifest; empty for the published run."""

    @property
    def keys(self) -> Sequence[str]:
        return [self.attribute] if self.attribute else KEYS

    def names(self) -> dict[int, str]:
        return dict(self.gallery.subjects.values_list("pk", "key"))


def export(what: str, selection: Selection, *, by: User | None = None) -> tuple[Sequence[str], Rows]:
    """The header and rows of one of EXPORTS. Whatever can be refused is refused before the first row."""
    columns, rows = EXPORTS[what]
    made = rows(selection)
    audit.record(by, "labels.exported", selection.gallery, what=what, attribute=selection.attribute)
    return columns, made


def download(gallery: Gallery, *, what: str, by: User, **limits: Any) -> StreamingHttpResponse:
    return csv_download(f"{what}.csv", *export(what, Selection(gallery, **limits), by=by))


def _comparisons(selection: Selection, *, with_excluded: bool = False, with_unsure: bool = True) -> Rows:
    stored, names = labels.load(selection.gallery), selection.names()
    faces = [names.get(pk) for pk in stored.subject_pks.tolist()]
    workers = [
        (
            each.name,
            "simulated" if each.source == Worker.Source.SIMULATED else "human",
            each.standing == Worker.Standing.EXCLUDED,
        )
        for each in stored.workers
    ]
    for key in filter(stored.by_attribute.__contains__, selection.keys):
        given = stored.by_attribute[key]
        for worker, one, other, outcome in np.column_stack(
            [given.worker, given.left, given.right, given.outcome]
        ).tolist():
            (name, source, excluded), left, right = workers[worker], faces[one], faces[other]
            if left and right and (with_excluded or not excluded) and (with_unsure or outcome):
                label, winner = (("", "tie"), (left, "left"), (right, "right"))[outcome]
                yield name, key, left, right, label, winner, source, excluded


def _inferred(selection: Selection) -> Rows:
    subject_pks, counted = labels.training_labels(selection.gallery)
    keys, names = [key for key in selection.keys if key in counted], selection.names()
    if len(subject_pks) > graph.INFERENCE_FACES:
        raise RefusedInputError(f"Inference takes up to {graph.INFERENCE_FACES:,} labelled faces.")
    faces = [names.get(pk) for pk in subject_pks.tolist()]
    return (
        ("", key, faces[more], faces[less], faces[more], "left", "inferred", False)
        for key in keys
        for found in [graph.infer(counted[key])]
        for more, less in zip(found.more, found.less, strict=True)
    )


def _ratings(selection: Selection) -> Rows:
    ratings = Rating.objects.filter(scale__gallery=selection.gallery, scale__attribute__in=selection.keys)
    ratings = ratings.filter(labels__gt=0, subject__is_restricted=False).order_by("scale", "subject")
    rows = ratings.values_list("subject__key", "scale__attribute", "labels", "elo", "mean", "sd")
    for subject, key, count, elo, mean, sd in rows.iterator(chunk_size=5000):
        yield subject, key, count, round(elo, 1), round(mean, 3), round(sd, 3)


def _workers(selection: Selection) -> Rows:
    for worker in selection.gallery.workers.real().filter(withdrawn_at=None).order_by("pk"):
        yield worker.name, worker.study_id, *(getattr(worker, name) for name in WORKER_FIELDS)


def _manifest(selection: Selection) -> Rows:
    runs = Run.objects.filter(gallery=selection.gallery)
    run = (runs.filter(is_published=True) if selection.run is None else runs.filter(pk=selection.run)).first()
    if run is None:
        raise RefusedInputError("The gallery has no such training run.")
    facts = [run.pk, *(getattr(run, name) for name in RUN_FIELDS), run.labelled_subject_count]
    return (
        (
            *facts,
            key,
            run.labels_per_attribute.get(key, 0),
            *(run.held_out.get(m, {}).get(key) for m in ("bayes", "paper")),
        )
        for key in selection.keys
    )


EXPORTS: dict[str, tuple[Sequence[str], Callable[[Selection], Rows]]] = {
    "comparisons": (COMPARISON_COLUMNS, _comparisons),
    "all-comparisons": (COMPARISON_COLUMNS, partial(_comparisons, with_excluded=True)),
    # crowd-kit has no way to say "can't tell", and fails on an empty label.
    "crowd-kit": (COMPARISON_COLUMNS, partial(_comparisons, with_unsure=False)),
    "inferred": (COMPARISON_COLUMNS, _inferred),
    "ratings": (("subject", "attribute", "labels", "elo", "rating", "sd"), _ratings),
    "workers": (("worker", "study", *WORKER_FIELDS), _workers),
    "manifest": (
        ("run", *RUN_FIELDS, "labelled_subjects", "attribute", "labels", "held_out_bayes", "held_out_paper"),
        _manifest,
    ),
}
