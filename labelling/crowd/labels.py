"""Stored comparisons as arrays."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labelling.crowd.bulk import integer_columns
from labelling.crowd.models import Worker
from labelling.training import labels as for_training
from records.gallery.models import Gallery
from semface_core.attributes import KEYS
from semface_core.types import Comparisons, Ints


@dataclass(frozen=True)
class StoredLabels:
    """A gallery's labels, each with weight 1. Face and worker numbers index `subject_pks` and `workers`."""

    subject_pks: Ints
    workers: Sequence[Worker]
    by_attribute: dict[str, Comparisons]
    ids: dict[str, Ints]

    def weighted(self) -> dict[str, Comparisons]:
        # Imported late: it brings in SciPy, which every command would wait for.
        from semface_core.ratings.reliability import weighted

        weights = np.array([worker.weight for worker in self.workers])
        return {key: weighted(labels, weights) for key, labels in self.by_attribute.items()}


@for_training.training_labels.implement
def training_labels(gallery: Gallery) -> tuple[Ints, dict[str, Comparisons]]:
    stored = load(gallery, only_counting=True)
    return stored.subject_pks, stored.weighted()


@for_training.labels_fingerprint.implement
def labels_fingerprint(gallery: Gallery) -> str:
    """Comparisons are only ever added or deleted."""
    comparisons = gallery.comparisons.order_by("pk").values_list("pk", flat=True)
    workers = gallery.workers.real().only("gallery", "standing", "reliability").order_by("pk")
    weights = [(worker.pk, worker.weight) for worker in workers if worker.weight != 1]
    state = comparisons.count(), comparisons.last(), weights, _stand_ins(gallery)
    return hashlib.sha256(repr(state).encode()).hexdigest()


def load(gallery: Gallery, *, only_counting: bool = False) -> StoredLabels:
    """Labels on a second name go to the person it was merged into. Restricted people have none."""
    pk, attribute, worker, outcome, *ends = integer_columns(
        gallery.comparisons.all(), "attribute", "worker", "outcome", "left", "right"
    )
    # Read second, so that no label is newer than the list of workers.
    workers = [each for each in gallery.workers.real().order_by("pk") if each.weight or not only_counting]
    worker = numbered(worker, [each.pk for each in workers])
    stand_ins = _stand_ins(gallery)
    left, right = (replaced(end, stand_ins) for end in ends)
    kept = np.flatnonzero((worker >= 0) & (left >= 0) & (right >= 0) & (left != right))
    subject_pks = np.union1d(left[kept], right[kept])
    labels = Comparisons(
        numbered(left, subject_pks), numbered(right, subject_pks), outcome, worker, np.ones(len(pk))
    )
    kept = kept[np.argsort(attribute[kept].astype(np.uint8), kind="stable")]
    groups = np.split(kept, np.searchsorted(attribute[kept], range(1, len(KEYS))))
    rows = {key: group for key, group in zip(KEYS, groups, strict=True) if len(group)}
    by_attribute = {key: labels.select(group) for key, group in rows.items()}
    return StoredLabels(subject_pks, workers, by_attribute, {key: pk[group] for key, group in rows.items()})


def numbered(pks: Ints, among: Sequence[int] | Ints) -> Ints:
    """The position of each id in `among`, or -1."""
    known = np.asarray(among, np.int64)
    if not len(known):
        return np.full(len(pks), -1)
    # A table over the span of the ids is far quicker than a search for each of millions of labels.
    low, high = known.min() - 1, known.max() + 1
    table = np.full(high - low + 1, -1)
    table[known - low] = np.arange(len(known))
    return table[np.clip(pks, low, high) - low]


def replaced(pks: Ints, replacements: Sequence[tuple[int, int]]) -> Ints:
    if not replacements:
        return pks
    old, new = np.array(replacements).T
    row = numbered(pks, old)
    return np.where(row < 0, pks, new[row])


def _stand_ins(gallery: Gallery) -> list[tuple[int, int]]:
    """Each subject whose labels count for someone else, or (-1) for nobody."""
    restricted = set(gallery.subjects.filter(is_restricted=True).values_list("pk", flat=True))
    people = dict(gallery.subjects.exclude(merged_into=None).values_list("pk", "merged_into"))
    return sorted(
        (pk, -1 if {pk, people.get(pk)} & restricted else people[pk]) for pk in restricted | people.keys()
    )
