"""Keeping each worker's reliability up to date."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from django.db.models import Count, F, Q

from labelling.crowd.labels import StoredLabels
from labelling.crowd.models import Assignment, Worker
from records.gallery.models import Gallery
from semface_core.ratings import reliability
from semface_core.types import Ints

_FLAGS = np.array(["", *reliability.HABITS[1:]])
_GOLD, _REPEAT, _UNSURE = Q(kind=Assignment.Kind.GOLD), Q(kind=Assignment.Kind.REPEAT), Q(outcome=0)
_CHECKED, _RIGHT = Q(expected__isnull=False, outcome__in=(-1, 1)), Q(outcome=F("expected"))
SHOWN_COUNTS = {
    "gold": _GOLD & _CHECKED,
    "gold_right": _GOLD & _RIGHT,
    "repeats": _REPEAT & _CHECKED,
    "repeats_same": _REPEAT & _RIGHT,
}
COUNTS = SHOWN_COUNTS | {
    "on_left": _CHECKED & Q(outcome=1),
    "answers": Q(outcome__isnull=False),
    "unsure": _UNSURE,
    "gold_unsure": _GOLD & _UNSURE,
}


def assess_workers(gallery: Gallery, stored: StoredLabels) -> Mapping[str, float]:
    """Update `stored.workers`, here and in the database. Returns the agreement on each attribute."""
    workers = stored.workers
    tallies = _tallies(gallery, workers)
    checks = reliability.Checks(
        **{name: tallies[name] for name in (*SHOWN_COUNTS, "on_left")},
        random_sides=np.array([worker.source == Worker.Source.STUDY for worker in workers], bool),
    )
    uncommitted = reliability.never_commits(tallies["answers"], tallies["unsure"], tallies["gold_unsure"])
    included = np.array([worker.standing != Worker.Standing.EXCLUDED for worker in workers], float)
    labels = {key: replace(each, weight=included[each.worker]) for key, each in stored.by_attribute.items()}
    found = reliability.assess(labels, len(stored.subject_pks), checks)
    counts = sum(
        (np.bincount(each.worker, minlength=len(workers)) for each in labels.values()), 0 * checks.gold
    )
    columns = {
        # In steps, so that each new label does not change every weight, and with them every rating.
        "reliability": np.where(uncommitted, 0, np.round(found.weight * 20) / 20).tolist(),
        "flag": np.where(uncommitted, Worker.Flag.UNSURE.value, _FLAGS[found.habit]).tolist(),
        "labels": counts.tolist(),
        "agreement": [None if math.isnan(share) else share for share in found.agreement.round(2).tolist()],
        "side_bias": found.side_bias.round(2).tolist(),
        **{name: tallies[name].tolist() for name in SHOWN_COUNTS},
    }
    for number, worker in enumerate(workers):
        changes = {name: new[number] for name, new in columns.items() if new[number] != getattr(worker, name)}
        if changes:
            vars(worker).update(changes)
            # Someone who withdrew meanwhile has had these figures wiped.
            Worker.objects.filter(pk=worker.pk, withdrawn_at=None).update(**changes)
    return found.agreement_by_attribute


def _tallies(gallery: Gallery, workers: Sequence[Worker]) -> dict[str, Ints]:
    """Each of COUNTS, per worker."""
    answers = Assignment.objects.filter(worker__gallery=gallery).values("worker")
    totals = answers.annotate(**{f"n_{name}": Count("pk", filter=q) for name, q in COUNTS.items()})
    rows: dict[int, Any] = {row["worker"]: row for row in totals}
    return {
        name: np.array([rows.get(worker.pk, {}).get(f"n_{name}", 0) for worker in workers], np.int64)
        for name in COUNTS
    }
