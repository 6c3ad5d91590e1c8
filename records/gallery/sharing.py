"""One large upload, shared by every worker. Its own job stays answerable for the whole of it."""

import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from foundation.jobs.models import Job, Queue, WorkerSighting
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import JobKind, Progress
from records.gallery import reports
from records.gallery.enrolment import enrol
from records.gallery.models import Enrolment
from records.gallery.roll import Outcome, Result
from records.gallery.sources import Entry

SHARE = 4
"""People. All of a person's photos go to one worker, in their order."""
FILES_PER_WORKER = 40
"""Fewer are not worth another worker's loading the models."""
SEEN_WITHIN = timedelta(minutes=1)


def enrol_with_helpers(
    enrolment: Enrolment, entries: Sequence[Entry], helper: JobKind, progress: Progress
) -> list[Result]:
    """`helper` is the job that calls `take_shares`. The results leave out files that were already refused."""
    seen = WorkerSighting.objects.filter(seen_at__gt=timezone.now() - SEEN_WITHIN)
    workers = sum(Queue.BULK in queues for queues in seen.values_list("queues", flat=True))
    if (count := min(workers, len(entries) // FILES_PER_WORKER) - 1) < 1:
        return _enrol(enrolment, entries, None, progress)
    with transaction.atomic():
        Enrolment.objects.filter(pk=enrolment.pk).update(shares_taken=0)
        helpers = [enqueue(helper, enrolment_id=enrolment.pk).pk for _each in range(count)]
    overall = _progress_of_all(enrolment, progress)
    take_shares(enrolment, entries, overall)
    running = Job.objects.filter(pk__in=helpers, state=Job.State.RUNNING)
    while running.exists() and enrolment.reports.filter(outcome=Outcome.WAITING).exists():
        overall(0, len(entries))
        time.sleep(0.2)
    # What the helpers stored costs only a checksum here, and whatever one of them dropped is picked up.
    refused = set(enrolment.reports.filter(outcome=Outcome.REFUSED).values_list("position", flat=True))
    return _enrol(enrolment, entries, (at for at in range(len(entries)) if at not in refused), overall)


def take_shares(enrolment: Enrolment, entries: Sequence[Entry], progress: Progress) -> None:
    by_person: dict[str, list[int]] = {}
    for position, entry in enumerate(entries):
        by_person.setdefault(entry.subject, []).append(position)
    people = list(by_person.values())
    wanted = Enrolment.objects.filter(
        pk=enrolment.pk, job__state=Job.State.RUNNING, job__cancel_requested=False
    )

    def positions() -> Iterator[int]:
        while True:
            with transaction.atomic():
                if not wanted.update(shares_taken=F("shares_taken") + 1):
                    return
                end = SHARE * Enrolment.objects.values_list("shares_taken", flat=True).get(pk=enrolment.pk)
            if not (share := people[end - SHARE : end]):
                return
            yield from (position for person in share for position in person)

    _enrol(enrolment, entries, positions(), progress)


def _enrol(
    enrolment: Enrolment, entries: Sequence[Entry], positions: Iterator[int] | None, progress: Progress
) -> list[Result]:
    return enrol(
        enrolment.gallery,
        entries,
        by=enrolment.created_by,
        report=partial(reports.record, enrolment),
        progress=progress,
        positions=positions,
        syncs=enrolment.syncs,
    )


def _progress_of_all(enrolment: Enrolment, progress: Progress) -> Progress:
    counted_at = 0.0

    def report(done: int, total: int, message: str = "") -> None:
        nonlocal counted_at
        if time.monotonic() - counted_at > 1:
            counted_at = time.monotonic()
            progress(total - enrolment.reports.filter(outcome=Outcome.WAITING).count(), total, "Enrolling")

    return report
