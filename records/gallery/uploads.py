"""Enrolment by page or API: the files are stored at once, and a job previews or enrols them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import timedelta
from functools import partial

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from foundation.jobs.models import Job, Queue
from foundation.jobs.queue import cancel, enqueue
from foundation.jobs.registry import Progress, job
from records.accounts import audit
from records.accounts.models import User
from records.gallery import references, reports, sharing, syncing
from records.gallery.expiry import require_unexpired
from records.gallery.galleries import clean_name, lock
from records.gallery.manifests import Layout, Manifest
from records.gallery.models import Enrolment, Gallery, Subject, Upload
from records.gallery.roll import Outcome
from records.gallery.sources import Entry, Source
from semface_core.errors import RefusedInputError

KEEP_REPORTS = timedelta(days=30)
KEEP_PREVIEWS = timedelta(days=2)


def start_enrolment(
    gallery: Gallery,
    files: Sequence[UploadedFile],
    *,
    role: str,
    subject: str = "",
    layout: Layout | None = None,
    syncs: bool = False,
    preview: bool | None = False,
    by: User | None = None,
) -> Enrolment:
    """A sync is always previewed. With `preview` None, so is any upload that has a manifest."""
    require_unexpired(gallery)
    if syncs and subject:
        raise RefusedInputError(
            _("A sync takes its people from a manifest, so leave the person's key empty.")
        )
    uploads = [Upload(name=file.name or "") for file in files]
    # Copying a large zip must not hold the database's write lock.
    for upload, file in zip(uploads, files, strict=True):
        upload.file.save("upload", file, save=False)
    with transaction.atomic():
        enrolment = Enrolment.objects.create(
            gallery=gallery,
            role=role,
            subject_name=subject,
            layout=asdict(layout or Layout()),
            syncs=syncs,
            is_confirmed=preview is False and not syncs,
            created_by=by,
        )
        for upload in uploads:
            upload.enrolment = enrolment
        Upload.objects.bulk_create(uploads)
        _queue(enrolment, by, previews_photos=bool(preview))
    return enrolment


def _queue(enrolment: Enrolment, by: User | None, *, previews_photos: bool = True) -> None:
    reports.list_uploads(enrolment)
    enrolment.job = enqueue(enrol_photos, by=by, enrolment_id=enrolment.pk, previews_photos=previews_photos)
    enrolment.save()


def _previewed(enrolment: Enrolment) -> Enrolment:
    """As it is now, locked, and waiting for the user."""
    lock(enrolment.gallery_id)
    current = Enrolment.objects.filter(pk=enrolment.pk, is_confirmed=False).first()
    if current is None or not current.uploads.exists():
        raise RefusedInputError(_("This upload has already been applied or discarded."))
    if current.job and not current.job.is_finished:
        raise RefusedInputError(_("Wait for the preview to finish."))
    return current


@transaction.atomic
def change_layout(enrolment: Enrolment, layout: Layout, *, by: User | None = None) -> Enrolment:
    enrolment = _previewed(enrolment)
    enrolment.layout = asdict(layout)
    enrolment.reports.all().delete()
    _queue(enrolment, by)
    return enrolment


def may_be_applied(enrolment: Enrolment) -> bool:
    is_previewed = not enrolment.is_confirmed and (not enrolment.job or enrolment.job.state == Job.State.DONE)
    return is_previewed and enrolment.reports.filter(outcome__in=reports.PLANNED).exists()


@transaction.atomic
def apply(enrolment: Enrolment, *, by: User | None = None) -> Enrolment:
    enrolment = _previewed(enrolment)
    require_unexpired(enrolment.gallery)
    if not may_be_applied(enrolment):
        raise RefusedInputError(_("The preview found nothing to apply."))
    # These lines stay, because nobody is erased whom the preview did not show.
    enrolment.reports.exclude(outcome=Outcome.TO_ERASE).delete()
    enrolment.is_confirmed, enrolment.created_by = True, by
    _queue(enrolment, by)
    return enrolment


@transaction.atomic
def discard(enrolment: Enrolment, *, by: User | None = None) -> None:
    """Delete an upload's files and its report. Whoever it enrolled stays."""
    lock(enrolment.gallery_id)
    if enrolment.job:
        cancel(enrolment.job)
        if Job.objects.filter(pk=enrolment.job.pk, state=Job.State.RUNNING).exists():
            raise RefusedInputError(_("It is still running. Cancel it first."))
    Enrolment.objects.filter(pk=enrolment.pk).delete()
    audit.record(by, "upload.discarded", enrolment.gallery, upload=enrolment.pk)


@contextmanager
def _opened(enrolment: Enrolment, uploads: Sequence[Upload] | None = None) -> Iterator[Source]:
    with Source(Layout(**enrolment.layout)) as source:
        chosen = uploads or enrolment.uploads.order_by("pk")
        source.add_uploads((each.name, partial(each.file.storage.open, each.file.name)) for each in chosen)
        yield source


def _entries(enrolment: Enrolment, source: Source) -> list[Entry]:
    if enrolment.syncs:
        return syncing.entries_to_match(enrolment.gallery, source, enrolment.role)
    entries = source.entries(enrolment.role)
    if key := clean_name(enrolment.subject_name):
        return [replace(entry, subject=key, folder="", record={}) for entry in entries]
    return entries


@job(Queue.BULK)
def enrol_photos(progress: Progress, enrolment_id: int, previews_photos: bool = False) -> None:
    if not (enrolment := Enrolment.objects.filter(pk=enrolment_id).first()):
        return
    with _opened(enrolment) as source:
        has_manifest = source.manifests or enrolment.syncs or enrolment.layout.get("headings")
        if not (enrolment.is_confirmed or has_manifest or previews_photos):
            enrolment.is_confirmed = bool(Enrolment.objects.filter(pk=enrolment_id).update(is_confirmed=True))
        if not enrolment.is_confirmed:
            _preview(enrolment, source, progress)
            return
        _enrol(enrolment, _entries(enrolment, source), progress)
    with transaction.atomic():
        enrolment.uploads.all().delete()
        Enrolment.objects.filter(pk=enrolment.pk).update(subject_name="")
    if references.lacks_references(enrolment.gallery):
        references.request_references(enrolment.gallery)


def _preview(enrolment: Enrolment, source: Source, progress: Progress) -> None:
    try:
        if len(source.manifests) == 1:
            Enrolment.objects.filter(pk=enrolment.pk).update(layout=asdict(source.manifests[0].as_read()))
        entries = _entries(enrolment, source)
    except RefusedInputError as error:
        reports.refuse_all(enrolment, str(error))
        return
    reports.replace_all(
        enrolment, syncing.preview(enrolment.gallery, entries, syncs=enrolment.syncs, progress=progress)
    )


def _enrol(enrolment: Enrolment, entries: Sequence[Entry], progress: Progress) -> None:
    gallery = enrolment.gallery
    unlisted = syncing.begin(gallery, entries) if enrolment.syncs else set()
    reports.list_entries(enrolment, entries)
    results = sharing.enrol_with_helpers(enrolment, entries, help_enrol, progress)
    if enrolment.syncs:
        previewed = enrolment.reports.filter(outcome=Outcome.TO_ERASE).values_list("subject", flat=True)
        doomed = unlisted.intersection(previewed)
        removed = syncing.finish(
            gallery, entries, results, doomed, by=enrolment.created_by, progress=progress
        )
        if removed.receipt:
            Enrolment.objects.filter(pk=enrolment.pk).update(receipt=removed.receipt)


@job(Queue.BULK)
def help_enrol(progress: Progress, enrolment_id: int) -> None:
    if enrolment := Enrolment.objects.filter(pk=enrolment_id, job__state=Job.State.RUNNING).first():
        with _opened(enrolment) as source:
            sharing.take_shares(enrolment, _entries(enrolment, source), progress)


def uploads_naming(gallery: Gallery, keys: Collection[str]) -> list[int]:
    """The waiting files that hold any of these people, and all that came with a manifest that lists one."""
    found = []
    for enrolment in gallery.enrolments.filter(uploads__isnull=False, subject_name="").distinct():
        uploads = list(enrolment.uploads.all())
        for upload in uploads:
            with _opened(enrolment, [upload]) as source:
                if any(_lists(manifest, keys) for manifest in source.manifests):
                    found += uploads
                elif not source.manifests and any(
                    name in keys
                    for each in source.entries(Subject.Role.SEARCH)
                    for name in (each.subject, each.folder, each.name)
                ):
                    found.append(upload)
    return [upload.pk for upload in found]


def _lists(manifest: Manifest, keys: Collection[str]) -> bool:
    try:
        places = [manifest.require_settled()]
    except RefusedInputError:
        places = list(range(len(manifest.headings)))
    return any(clean_name(cell) in keys for place in places for cell in manifest.column(place))


@job(Queue.BULK, every=timedelta(days=1))
def forget_old_uploads(progress: Progress) -> None:
    """Reports name files, refused ones too, and a failed or unconfirmed batch still holds its photos."""
    now, finished = timezone.now(), Enrolment.objects.exclude(job__state__in=Job.UNFINISHED)
    finished.filter(created_at__lt=now - KEEP_REPORTS).delete()
    finished.filter(created_at__lt=now - KEEP_PREVIEWS, is_confirmed=False).delete()
