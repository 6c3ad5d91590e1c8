import time
from datetime import timedelta
from typing import Any

import numpy as np
from django.db.models import Max
from django.dispatch import receiver
from django.utils import timezone

from foundation.jobs.models import Job, Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import Progress, job
from labelling.crowd.models import Assignment, GoldPair, RatingUpdate
from labelling.training.jobs import retrain_soon
from records.gallery.models import Gallery
from records.gallery.signals import subjects_changed

GOLD_PER_ATTRIBUTE = 4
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
    dealt_through = Assignment.objects.aggregate(last=Max("pk", default=0))["last"]
    scales.update(gallery, progress)
    fingerprint = labels.labels_fingerprint(gallery)
    if last is None or fingerprint != last.fingerprint:
        retrain_soon(gallery_id)
    RatingUpdate(
        gallery=gallery,
        finished_at=timezone.now(),
        seconds=time.monotonic() - started,
        fingerprint=fingerprint,
        dealt_through=dealt_through,
    ).save()


@receiver(subjects_changed)
def _follow_subjects(gallery_id: int, **_signal: Any) -> None:
    """Merging or restricting a subject changes which labels count."""
    if RatingUpdate.objects.filter(gallery=gallery_id).exists():
        request_ratings(gallery_id, live=True)


@job(Queue.BULK)
def draw_gold_pairs(progress: Progress, attributes: list[str]) -> None:
    from records.gallery.enrolment import encode_jpeg
    from semface_core.synthetic import gold_pair

    drawn = set(GoldPair.objects.values_list("attribute", "number"))
    wanted = [(key, number) for number in range(GOLD_PER_ATTRIBUTE) for key in attributes]
    for done, (key, number) in enumerate(wanted):
        progress(done, len(wanted), "Drawing gold pairs")
        if (key, number) not in drawn:
            # Unseeded: a worker who reads the source code must not be able to draw the answers.
            less, more = (encode_jpeg(face.image) for face in gold_pair(key, np.random.default_rng()))
            GoldPair.objects.get_or_create(
                attribute=key, number=number, defaults={"less": less, "more": more}
            )
