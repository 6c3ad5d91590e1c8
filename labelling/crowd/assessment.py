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

CHECKS = {
    "gold": Q(kind=Assignment.Kind.GOLD),
    "gold_right": Q(kind=Assignment.Kind.GOLD, outcome=F("expected")),
    "repeats": Q(kind=Assignment.Kind.REPEAT),
    "repeats_same": Q(kind=Assignment.Kind.REPEAT, outcome=F("expected")),
    "on_left": Q(outcome=1),
}


def assess_workers(gallery: Gallery, stored: StoredLabels) -> Mapping[str, float]:
    """Update `stored.workers`, here and in the database. Returns the agreement on each attribute."""
    workers = stored.workers
    checks = _checks(gallery, workers)
    included = np.array([worker.standing != Worker.Standing.EXCLUDED for worker in workers], float)
    labels = {key: replace(each, weight=included[each.worker]) for key, each in stored.by_attribute.items()}
    found = reliability.assess(labels, len(stored.subject_pks), checks)
    counts = sum(
        (np.bincount(each.worker, minlength=len(workers)) for each in labels.values()), 0 * checks.gold
    )
    columns = {
        # In steps, so that each new label does not change every weight, and with them every rating.
        "reliability": (np.round(found.weight * 20) / 20).tolist(),
        "flag": [reliability.HABITS[habit] if habit else "" for habit in found.habit],
        "labels": counts.tolist(),
        "agreement": [None if math.isnan(share) else share for share in found.agreement.round(2).tolist()],
        "side_bias": found.side_bias.round(2).tolist(),
        **{name: getattr(checks, name).tolist() for name in CHECKS if name != "on_left"},
    }
    for number, worker in enumerate(workers):
        changes = {name: new[number] for name, new in columns.items() if new[number] != getattr(worker, name)}
        if changes:
            vars(worker).update(changes)
            # Someone who withdrew meanwhile has had these figures wiped.
            Worker.objects.filter(pk=worker.pk, withdrawn_at=None).update(**changes)
    return found.agreement_by_attribute


def _checks(gallery: Gallery, workers: Sequence[Worker]) -> reliability.Checks:
    answered = Assignment.objects.filter(worker__gallery=gallery, outcome__in=(-1, 1)).exclude(expected=None)
    totals = answered.values("worker").annotate(
        **{f"n_{name}": Count("pk", filter=q) for name, q in CHECKS.items()}
    )
    rows: dict[int, Any] = {row["worker"]: row for row in totals}
    return reliability.Checks(
        **{
            name: np.array([rows.get(w.pk, {}).get(f"n_{name}", 0) for w in workers], np.int64)
            for name in CHECKS
        },
        random_sides=np.array([worker.source == Worker.Source.STUDY for worker in workers], bool),
    )
