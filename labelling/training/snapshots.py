"""Reading published signatures and models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from django.core.files.storage import default_storage

from foundation.caches import personal_cache
from labelling.training.models import Method, Run, Snapshot
from records.gallery.models import Gallery
from semface_core import arrays
from semface_core.errors import SemFaceError
from semface_core.estimation.method import Estimator
from semface_core.estimation.version import VERSION_WITHOUT_LOOKS
from semface_core.types import Arrays, Floats, Ints, Signatures, SubjectFeatures

MEMBERSHIP = ("subject_ids", "searchable", "in_use")
"""What a snapshot holds of each subject besides their signatures."""
LOOK = f"{Method.BAYES}.look"


class NotTrainedError(SemFaceError):
    pass


@dataclass(frozen=True, eq=False)
class Ratings:
    """One method's signatures in a snapshot. The object is cached and shared: never write to its arrays."""

    subject_ids: Ints
    """Ascending."""
    searchable: np.ndarray
    signatures: Signatures
    look_files: tuple[str, ...] = ()
    """The snapshot's parts, if they hold look vectors."""

    @cached_property
    def looks(self) -> Floats | None:
        """A look vector per subject. Read on first use, since they outweigh all the rest."""
        if not self.look_files:
            return None
        parts = [read_arrays(name, [*MEMBERSHIP, LOOK]) for name in self.look_files]
        return overlaid(parts)[LOOK].astype(np.float32)

    @cached_property
    def searchable_ids(self) -> Ints:
        return self.subject_ids[self.searchable]

    def contains(self, subject_ids: Sequence[int] | Ints) -> np.ndarray:
        wanted = np.asarray(subject_ids, np.int64)
        return np.searchsorted(self.subject_ids, wanted, "right") > np.searchsorted(self.subject_ids, wanted)

    def of(self, subject_ids: Sequence[int] | Ints) -> Signatures:
        """In the order given; NaN for a subject who is not in the snapshot."""
        present = self.contains(subject_ids)
        rows = np.searchsorted(self.subject_ids, np.asarray(subject_ids, np.int64)[present])
        mean, sd = np.full((2, len(present), self.signatures.mean.shape[1]), np.nan, np.float32)
        mean[present], sd[present] = self.signatures.mean[rows], self.signatures.sd[rows]
        return Signatures(mean, sd)


def latest(gallery: Gallery) -> Snapshot | None:
    """The snapshot that a search made now would pin."""
    snapshots = Snapshot.objects.filter(run__gallery=gallery, run__is_published=True)
    return snapshots.select_related("run").order_by("pk").last()


def published(gallery: Gallery) -> Snapshot:
    snapshot = latest(gallery)
    if snapshot is None:
        raise NotTrainedError(f"The faces of {gallery} have not been rated yet. Enrol faces, or retrain it.")
    return snapshot


def load(snapshot: Snapshot, method: str = Method.BAYES) -> Ratings:
    # Erasure stores a part under a new name, so a cache keyed by the names is never stale.
    has_looks = method == Method.BAYES and snapshot.run.estimator_version != VERSION_WITHOUT_LOOKS
    return _ratings(part_names(snapshot), str(method), has_looks)


def part_names(snapshot: Snapshot) -> tuple[str, ...]:
    """The files that make up a snapshot, oldest first."""
    earlier = Snapshot.objects.filter(run=snapshot.run_id, pk__lte=snapshot.pk)
    start = earlier.filter(is_whole=True).order_by("-pk").values("pk")[:1]
    return tuple(earlier.filter(pk__gte=start).order_by("pk").values_list("file", flat=True))


@personal_cache(maxsize=4)
def _ratings(names: tuple[str, ...], method: str, has_looks: bool) -> Ratings:
    table = overlaid([read_arrays(name, [*MEMBERSHIP, f"{method}.mean", f"{method}.sd"]) for name in names])
    signatures = Signatures(table[f"{method}.mean"], table[f"{method}.sd"])
    return Ratings(table["subject_ids"], table["searchable"], signatures, names if has_looks else ())


def overlaid(parts: Sequence[Arrays]) -> Arrays:
    """One row per subject in use, from the last part that has them, in order of id."""
    if len(parts) == 1 and parts[0]["in_use"].all():
        return parts[0]
    joined = {key: np.concatenate([part[key] for part in reversed(parts)]) for key in parts[0]}
    _ids, rows = np.unique(joined["subject_ids"], return_index=True)
    rows = rows[joined["in_use"][rows]]
    return {key: column[rows] for key, column in joined.items()}


def read_arrays(name: str, only: Sequence[str] = ()) -> Arrays:
    with default_storage.open(name) as file:
        return arrays.load_some(file, only) if only else arrays.load(file.read())


def subject_ids_in(name: str) -> Ints:
    """Of a snapshot's or a model's file."""
    return read_arrays(name, ["subject_ids"])["subject_ids"]


def model_of(run: Run, method: str = Method.BAYES) -> Arrays:
    """The fitted model; empty if the run is retired."""
    return {} if run.is_retired else _model(str(run.models_file.name), f"{method}.")


@personal_cache(maxsize=4)
def _model(name: str, prefix: str) -> Arrays:
    return {
        key.removeprefix(prefix): array for key, array in read_arrays(name).items() if key.startswith(prefix)
    }


def estimator(method: str) -> Estimator:
    """Imported late, and only the one that is wanted, because they are slow to load."""
    if Method(method) is Method.PAPER:
        from semface_core.estimation import paper

        return paper
    from semface_core.estimation import bayes

    return bayes


def rate(run: Run, subjects: Sequence[SubjectFeatures], method: str = Method.BAYES) -> Signatures:
    """Signatures of further faces, such as the people in a video, on the scale of the run's snapshots."""
    if run.is_retired:
        raise NotTrainedError("The gallery is being retrained after an erasure. Try again in a moment.")
    if run.is_outdated:
        raise NotTrainedError("The gallery is being retrained after an upgrade. Try again in a moment.")
    return estimator(method).rate(model_of(run, method), subjects)


def require_estimates(run: Run, method: str) -> None:
    if method == Method.PAPER and not run.label_count:
        raise NotTrainedError("The paper's method needs crowd labels. Add some and retrain, or use bayes.")
