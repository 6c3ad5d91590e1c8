import time
from datetime import timedelta

from django.utils import timezone
from records.gallery.models import Gallery
from records.jobs.models import Job, Queue
from records.jobs.queue import enqueue
from records.jobs.registry import Progress, job

from labelling.crowd.models import RatingUpdate
from labelling.crowd.signals import labels_changed

LIVE_DELAY_SECONDS = 2
REST_PER_SECOND_WORKED = 5
"""While answers stream in, updates take at most a sixth of one core, however many labels there are."""


def rating_key(gallery_id: int) -> str:
    return f"ratings:{gallery_id}"


def request_ratings(gallery_id: int, *, live: bool = False) -> Job:
    """Call this in any transaction that adds or deletes labels, or changes who counts."""
    delay = LIVE_DELAY_SECONDS if live else 0
    return enqueue(update_ratings, key=rating_key(gallery_id), delay=delay, gallery_id=gallery_id, live=live)


@job(Queue.QUICK)
def update_ratings(progress: Progress, gallery_id: int, live: bool = False) -> None:
    from labelling.crowd import labels, scales

    gallery = Gallery.objects.filter(pk=gallery_id).first()
    if gallery is None:
        return
    last = RatingUpdate.objects.filter(gallery=gallery).first()
    if (
        live
        and last
        and timezone.now() < last.finished_at + timedelta(seconds=last.seconds * REST_PER_SECOND_WORKED)
    ):
        request_ratings(gallery_id, live=True)
        return
    started = time.monotonic()
    scales.update(gallery, progress)
    fingerprint = labels.labels_fingerprint(gallery)
    if last is None or fingerprint != last.fingerprint:
        labels_changed.send(Gallery, gallery_id=gallery_id)
    values = {
        "finished_at": timezone.now(),
        "seconds": time.monotonic() - started,
        "fingerprint": fingerprint,
    }
    RatingUpdate.objects.update_or_create(gallery=gallery, defaults=values)
