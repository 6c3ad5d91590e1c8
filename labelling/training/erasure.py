"""Taking people and labels out of stored snapshots and models, in transactions that run alone."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Min

from foundation.caches import clear_personal_caches
from foundation.files import delete_after_commit, files_under
from foundation.locks import alone
from labelling.training import publishing, rating, snapshots
from labelling.training.jobs import request_training
from labelling.training.models import Run, Snapshot
from records.accounts import audit
from records.gallery.galleries import next_revision
from records.gallery.models import Gallery, Subject
from semface_core import arrays


@transaction.atomic
def forget_subjects(gallery: Gallery, subject_ids: Sequence[int]) -> dict[str, int]:
    """Remove their signatures, retire the models fitted to them, and count both.

    Call it in the transaction that deletes the subjects.
    """
    next_revision(gallery.pk)
    rewritten = sum(
        _drop_rows(snapshot, subject_ids) for snapshot in Snapshot.objects.filter(run__gallery=gallery)
    )
    return {"snapshots": rewritten, "models": _retire(gallery, fitted_to(gallery, subject_ids))}


def stop_training_on(gallery: Gallery, subject_ids: Sequence[int]) -> int:
    """For people who are restricted: their signatures stay, for the searches that pin them."""
    return _withdraw(gallery, fitted_to(gallery, subject_ids))


def forget_labels(gallery: Gallery, *, given_from: datetime) -> int:
    """Retire every run since, so that none stays published for being more accurate, or is rolled back to."""
    return _withdraw(gallery, gallery.runs.exclude(models_file="").filter(created_at__gte=given_from))


def fitted_to(gallery: Gallery, subject_ids: Sequence[int]) -> list[Run]:
    return [run for run in gallery.runs.exclude(models_file="") if rating.was_fitted_to(run, subject_ids)]


def _withdraw(gallery: Gallery, runs: Iterable[Run]) -> int:
    retired = _retire(gallery, list(runs))
    audit.record(None, publishing.WITHDRAWN, gallery, runs_retired=retired)
    return retired


def _retire(gallery: Gallery, runs: Sequence[Run]) -> int:
    for run in runs:
        delete_after_commit(run.models_file)
        run.models_file = ""
        run.save(update_fields=["models_file"])
    if any(run.is_published for run in runs):
        request_training(gallery)
    transaction.on_commit(clear_personal_caches)
    return len(runs)


def delete_stray_files() -> None:
    """Failed work leaves snapshots and models that no row names. Delete those that hold someone erased."""
    listed = {*files_under("snapshots/"), *files_under("models/")}
    if not listed - _named_files():
        return
    with alone():
        present = np.fromiter(Subject.objects.values_list("pk", flat=True), np.int64)
        # An older file is another database's, to which these ids mean other people.
        began = Gallery.objects.aggregate(at=Min("created_at"))["at"]
        for name in listed - _named_files() if began else ():
            # One that is still being written cannot be read, and its writer checks who is in it.
            with suppress(FileNotFoundError, ValueError):
                is_ours = default_storage.get_modified_time(name) > began
                if is_ours and not np.isin(snapshots.subject_ids_in(name), present).all():
                    default_storage.delete(name)


def _named_files() -> set[str]:
    models = Run.objects.values_list("models_file", flat=True)
    return {*models, *Snapshot.objects.values_list("file", flat=True)}


def _drop_rows(snapshot: Snapshot, subject_ids: Sequence[int]) -> bool:
    kept = ~np.isin(snapshots.subject_ids_in(str(snapshot.file.name)), subject_ids)
    if kept.all():
        return False
    part = snapshots.read_arrays(str(snapshot.file.name))
    delete_after_commit(snapshot.file)
    snapshot.file.save(
        "snapshot", ContentFile(arrays.dump({key: column[kept] for key, column in part.items()}))
    )
    return True
