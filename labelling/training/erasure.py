"""Taking people out of stored snapshots and models."""

from collections.abc import Sequence

import numpy as np
from django.core.files.base import ContentFile
from django.db import transaction

from foundation.caches import clear_personal_caches
from foundation.files import delete_after_commit
from labelling.training import rating, snapshots
from labelling.training.jobs import request_training
from labelling.training.models import Snapshot
from records.gallery.galleries import next_revision
from records.gallery.models import Gallery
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
    retired = [run for run in gallery.runs.exclude(models_file="") if rating.was_fitted_to(run, subject_ids)]
    for run in retired:
        delete_after_commit(run.models_file)
        run.models_file = ""
        run.save(update_fields=["models_file"])
    if any(run.is_published for run in retired):
        request_training(gallery)
    transaction.on_commit(clear_personal_caches)
    return {"snapshots": rewritten, "models": len(retired)}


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
