"""When training happens: on request, a while after labels or faces change, and on a schedule."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import ProtectedError, QuerySet, RestrictedError
from django.dispatch import receiver

from labelling.crowd.signals import labels_changed
from labelling.training import fitting, rating, snapshots
from labelling.training.publishing import can_rate
from records.accounts.models import User
from records.gallery.models import Gallery
from records.gallery.references import add_synthetic_references
from records.gallery.remeasuring import renew_outdated_measurements
from records.gallery.signals import subjects_changed
from records.jobs.models import Job, Queue
from records.jobs.queue import enqueue
from records.jobs.registry import Progress, job

KEEP_RUNS = 20


def _key(gallery_id: int) -> str:
    return f"training:{gallery_id}"


def training_jobs(gallery: Gallery) -> QuerySet[Job]:
    return Job.objects.filter(key=_key(gallery.pk))


def request_training(gallery: Gallery, *, by: User | None = None, delay: float = 0) -> Job:
    return enqueue(
        retrain, key=_key(gallery.pk), delay=delay, by=by, gallery_id=gallery.pk, user_id=by and by.pk
    )


@job(Queue.TRAINING)
def retrain(progress: Progress, gallery_id: int, user_id: int | None = None) -> None:
    gallery = Gallery.objects.filter(pk=gallery_id).first()
    if gallery is None or not gallery.subjects.in_use().exists():
        return
    add_synthetic_references(gallery, progress)
    renew_outdated_measurements(gallery, progress)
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
        renew_outdated_measurements(gallery, progress)
        fitting.train(gallery, progress=progress)


@job(Queue.QUICK, every=timedelta(hours=6))
def retrain_on_schedule(progress: Progress) -> None:
    """A gallery whose inputs have not changed costs only a fingerprint."""
    for gallery in Gallery.objects.all():
        request_training(gallery, delay=settings.RETRAIN_DEBOUNCE_SECONDS)


@receiver(labels_changed)
def _retrain_soon(gallery_id: int, **_signal: Any) -> None:
    request_training(Gallery(pk=gallery_id), delay=settings.RETRAIN_DEBOUNCE_SECONDS)


@receiver(subjects_changed)
def _rate_now(sender: type, gallery_id: int, **_signal: Any) -> None:
    enqueue(rate_new_faces, key=_key(gallery_id), gallery_id=gallery_id)
    if sender is Gallery:
        # A labelled person's new photo is combined with their labels only by a fit.
        _retrain_soon(gallery_id)


def _delete_old_runs(gallery: Gallery) -> None:
    for run in gallery.runs.filter(is_published=False).order_by("-pk")[KEEP_RUNS:]:
        try:
            run.delete()
        except (ProtectedError, RestrictedError):
            # A search or an interview pins one of its snapshots.
            continue
