"""When training happens: on request, a while after labels or faces change, and on a schedule."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import ProtectedError, QuerySet, RestrictedError
from django.dispatch import receiver

from foundation.jobs.models import Job, Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import Progress, job
from labelling.training import fitting, rating, snapshots
from labelling.training.models import Snapshot
from labelling.training.publishing import can_rate, run_published
from records.accounts.models import User
from records.gallery.models import Gallery
from records.gallery.references import add_synthetic_references
from records.gallery.remeasuring import request_measuring
from records.gallery.signals import subjects_changed

KEEP_RUNS = 20


def _key(gallery_id: int) -> str:
    return f"training:{gallery_id}"


def training_jobs(gallery: Gallery) -> QuerySet[Job]:
    return Job.objects.filter(key=_key(gallery.pk))


def request_training(gallery: Gallery, *, by: User | None = None, delay: float = 0) -> Job:
    return enqueue(
        retrain, key=_key(gallery.pk), delay=delay, by=by, gallery_id=gallery.pk, user_id=by and by.pk
    )


def retrain_soon(gallery_id: int) -> None:
    request_training(Gallery(pk=gallery_id), delay=settings.RETRAIN_DEBOUNCE_SECONDS)


@job(Queue.TRAINING)
def retrain(progress: Progress, gallery_id: int, user_id: int | None = None) -> None:
    gallery = Gallery.objects.filter(pk=gallery_id).first()
    if gallery is None or not gallery.subjects.in_use().exists():
        return
    add_synthetic_references(gallery, progress)
    fitting.train(gallery, by=User.objects.filter(pk=user_id).first() if user_id else None, progress=progress)
    _delete_old_runs(gallery)


@job(Queue.TRAINING)
def rate_new_faces(progress: Progress, gallery_id: int) -> None:
    gallery = Gallery.objects.filter(pk=gallery_id).first()
    if gallery is None:
        return
    snapshot = snapshots.latest(gallery)
    if snapshot and can_rate(snapshot.run):
        if rating.changed_since(snapshot).exists():
            rating.extend(snapshot, progress)
    elif gallery.subjects.in_use().exists():
        fitting.train(gallery, progress=progress)


@job(Queue.QUICK, every=timedelta(hours=6))
def retrain_on_schedule(progress: Progress) -> None:
    """A gallery whose inputs have not changed costs only a fingerprint."""
    for gallery in Gallery.objects.all():
        retrain_soon(gallery.pk)


@job(Queue.QUICK, every=timedelta(hours=1))
def catch_up_with_upgrade(progress: Progress) -> None:
    """Retrain each gallery at once on its old features, and measure it again in the background."""
    for gallery in Gallery.objects.all():
        if (snapshot := snapshots.latest(gallery)) and snapshot.run.is_outdated:
            _rate_now(gallery.pk)
        request_measuring(gallery)


def snapshot_to_rate_by(gallery: Gallery, progress: Progress) -> Snapshot:
    """For a job that rates further faces, and may run before the gallery has caught up with an upgrade."""
    if snapshots.published(gallery).run.is_outdated:
        fitting.train(gallery, progress=progress)
    return snapshots.published(gallery)


@receiver([subjects_changed, run_published])
def _rate_now(gallery_id: int, **_signal: Any) -> None:
    enqueue(rate_new_faces, key=_key(gallery_id), gallery_id=gallery_id)


@receiver(subjects_changed)
def _refit_to_subjects(gallery_id: int, **_signal: Any) -> None:
    """A labelled person's new photo is combined with their labels only by a fit."""
    retrain_soon(gallery_id)


def _delete_old_runs(gallery: Gallery) -> None:
    for run in gallery.runs.filter(is_published=False).order_by("-pk")[KEEP_RUNS:]:
        try:
            run.delete()
        except (ProtectedError, RestrictedError):
            # A search or an interview pins one of its snapshots.
            continue
