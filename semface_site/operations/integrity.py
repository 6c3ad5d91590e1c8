"""Checks that what is stored is whole. Each yields its faults in words, and is safe on a live system."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from uuid import UUID

import numpy as np
from django.db import IntegrityError, connection
from django.db.models import Exists, OuterRef

from foundation.append_only import guarded_writes
from foundation.files import files_under
from foundation.jobs.registry import Progress, no_progress
from labelling.training import snapshots
from labelling.training.models import Run, Snapshot
from records.accounts import audit
from records.gallery.models import Embedding, Gallery, Photo, Subject
from semface_core.vision.packs import identity_model_id
from semface_site.operations import stored_files

TRIGGER_NAMES = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'trigger'",
    "postgresql": "SELECT tgname FROM pg_trigger WHERE tgenabled <> 'D'",
}


def faults(progress: Progress = no_progress) -> Iterator[str]:
    for check in CHECKS:
        yield from check(progress)


def _database(progress: Progress) -> Iterator[str]:
    progress(0, 0, "Checking the database")
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA integrity_check")
            yield from (f"SQLite reports: {line}" for (line,) in cursor.fetchall() if line != "ok")
        cursor.execute(TRIGGER_NAMES[connection.vendor])
        triggers = {name for (name,) in cursor.fetchall()}
    for name, table, operation in guarded_writes():
        if name not in triggers:
            yield f"Nothing stops {operation} on {table}. `semface migrate` puts the trigger back."
    try:
        connection.check_constraints()
    except IntegrityError as error:
        yield str(error)


def _audit_chain(progress: Progress) -> Iterator[str]:
    progress(0, 0, "Checking the audit log")
    try:
        audit.verify()
    except audit.BrokenChainError as error:
        yield str(error)


def _files(progress: Progress) -> Iterator[str]:
    progress(0, 0, "Looking for missing files")
    absent = stored_files.named_files() - set(files_under())
    # A row and its file may have been deleted together between the two lists.
    for name in sorted(absent and absent & stored_files.named_files()):
        yield f"The file {name} is missing."


def _photos(progress: Progress) -> Iterator[str]:
    photos = list(Photo.objects.values_list("pk", "original", "sha256"))
    yield from filter(None, stored_files.on_each(_changed_original, photos, progress, "Checking photos"))
    for photo_id in Photo.objects.filter(measurement=None).values_list("pk", flat=True):
        yield f"Photo {photo_id} has no measurements."
    for gallery in Gallery.objects.all():
        embedded = Embedding.objects.filter(photo=OuterRef("pk"), model=identity_model_id(gallery.pack))
        for photo in Photo.objects.filter(~Exists(embedded), subject__gallery=gallery):
            yield f"Photo {photo.pk} has no identity vector."
    for subject in Subject.objects.filter(merged_into=None, photos=None):
        yield f"Subject {subject.pk} has no photo."


def _changed_original(photo: tuple[UUID, str, str]) -> str:
    photo_id, original, sha256 = photo
    # A missing file has been reported already.
    with suppress(FileNotFoundError):
        if stored_files.digest_of(original) != sha256:
            return f"The original of photo {photo_id} has changed since it was enrolled."
    return ""


def _training(progress: Progress) -> Iterator[str]:
    for run in Run.objects.filter(snapshots=None):
        yield f"Run {run.pk} has no snapshot."
    names = [*Run.objects.exclude(models_file="").values_list("models_file", flat=True)]
    names += Snapshot.objects.values_list("file", flat=True)
    for done, name in enumerate(names):
        progress(done, len(names), "Checking models and snapshots")
        try:
            subject_ids = snapshots.read_arrays(name)["subject_ids"]
        except FileNotFoundError:
            continue
        except Exception as error:
            yield f"The file {name} cannot be read: {type(error).__name__}."
            continue
        if len(np.unique(subject_ids)) != len(subject_ids):
            yield f"The file {name} holds a subject twice."


CHECKS: tuple[Callable[[Progress], Iterator[str]], ...] = (
    _database,
    _audit_chain,
    _files,
    _photos,
    _training,
)
