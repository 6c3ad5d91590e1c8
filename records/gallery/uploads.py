"""Enrolment by page or API: the files are stored at once, and a job enrols them."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import PurePosixPath
from typing import IO

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from foundation.jobs.models import Job, Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import Progress, job
from records.accounts.models import User
from records.gallery import references
from records.gallery.enrolment import Result, enrol
from records.gallery.galleries import clean_name
from records.gallery.models import Enrolment, FileReport, Gallery, Upload
from records.gallery.sources import Entry, entries_in_zip
from semface_core.errors import RefusedInputError

KEEP_REPORTS = timedelta(days=30)


def start_enrolment(
    gallery: Gallery, files: Sequence[UploadedFile], *, role: str, subject: str = "", by: User | None = None
) -> Enrolment:
    uploads = [Upload(name=file.name or "") for file in files]
    # Copying a large zip must not hold the database's write lock.
    for upload, file in zip(uploads, files, strict=True):
        upload.file.save("upload", file, save=False)
    with transaction.atomic():
        enrolment = Enrolment.objects.create(gallery=gallery, role=role, subject_name=subject, created_by=by)
        for upload in uploads:
            upload.enrolment = enrolment
        Upload.objects.bulk_create(uploads)
        enrolment.job = enqueue(enrol_photos, by=by, enrolment_id=enrolment.pk)
        enrolment.save(update_fields=["job"])
    return enrolment


@job(Queue.BULK)
def enrol_photos(progress: Progress, enrolment_id: int) -> None:
    if enrolment := Enrolment.objects.filter(pk=enrolment_id).first():
        finish_enrolment(enrolment, progress)
        if references.lacks_references(enrolment.gallery):
            references.request_references(enrolment.gallery)


def finish_enrolment(enrolment: Enrolment, progress: Progress) -> None:
    def report(result: Result) -> None:
        # After a restart, the first attempt's "enrolled" stands over this one's "already enrolled".
        row = FileReport(
            enrolment=enrolment,
            position=result.position,
            name=result.entry.name.replace("\0", ""),
            outcome=result.outcome,
            cause=result.cause,
            subject=result.subject,
        )
        FileReport.objects.bulk_create([row], ignore_conflicts=True)

    with ExitStack() as archives:
        uploads = enrolment.uploads.order_by("pk")
        entries = [entry for upload in uploads for entry in entries_of(upload, enrolment.role, archives)]
        if enrolment.subject_name:
            entries = [replace(entry, subject=clean_name(enrolment.subject_name)) for entry in entries]
        enrol(enrolment.gallery, entries, by=enrolment.created_by, report=report, progress=progress)
    with transaction.atomic():
        enrolment.uploads.all().delete()
        Enrolment.objects.filter(pk=enrolment.pk).update(subject_name="")


def entries_of(upload: Upload, role: str, archives: ExitStack) -> list[Entry]:
    path = PurePosixPath(upload.name)
    photo = Entry(upload.name, clean_name(path.stem), role, upload.file.open)
    if path.suffix.lower() != ".zip":
        return [photo]
    try:
        entries = entries_in_zip(archives.enter_context(upload.file.open()), upload.name, role)
    except RefusedInputError as error:
        return [replace(photo, open=partial(_refuse, str(error)))]
    return entries or [replace(photo, open=partial(_refuse, "There are no photos in this zip."))]


def _refuse(cause: str) -> IO[bytes]:
    raise RefusedInputError(cause)


@job(Queue.BULK, every=timedelta(days=1))
def forget_old_uploads(progress: Progress) -> None:
    """Reports name files, refused ones too, and a failed batch still holds its photos."""
    old = Enrolment.objects.filter(created_at__lt=timezone.now() - KEEP_REPORTS)
    old.exclude(job__state__in=Job.UNFINISHED).delete()
