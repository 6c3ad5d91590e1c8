"""Claiming a job, keeping its lease, and recording how it ended."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import DatabaseError, IntegrityError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from foundation.jobs.models import Job
from foundation.jobs.registry import KINDS, Progress, no_progress
from foundation.outages import DISK_FULL_MESSAGE, is_disk_full, is_outage, met_an_erasure
from semface_core.errors import SemFaceError

logger = logging.getLogger(__name__)

MAX_ATTEMPTS = 8
PROGRESS_INTERVAL_SECONDS = 0.5


class JobStoppedError(BaseException):
    """Cancelled, or given to another worker. Not an Exception, so no handler swallows it by accident."""


class TryAgainError(Exception):
    """The data changed under the job, which starts over."""


def run(job_id: UUID | str, listener: Progress = no_progress) -> bool:
    """Run the job if it can be claimed, and say whether it was. A message delivered twice finds it taken."""
    claimed = _claim(job_id)
    if claimed is not None:
        logger.info("Job %s (%s) began attempt %d", claimed.pk, claimed.kind, claimed.attempt)
        _run_claimed(claimed, listener)
    return claimed is not None


def _run_claimed(claimed: Job, listener: Progress) -> None:
    mine = Job.objects.filter(pk=claimed.pk, state=Job.State.RUNNING, attempt=claimed.attempt)
    try:
        with _renewing_lease(mine):
            KINDS[claimed.kind].handler(_reporter(mine, listener), **claimed.params)
    except JobStoppedError:
        _end(mine, Job.State.CANCELLED)
    except KeyboardInterrupt:
        _try_again(claimed, "It was interrupted.")
        raise
    except TryAgainError as error:
        _try_again(claimed, str(error))
    except Exception as error:
        if isinstance(error, SemFaceError) and not is_disk_full(error):
            _end(mine, Job.State.FAILED, error=str(error))
            return
        logger.exception("Job %s (%s) failed", claimed.pk, claimed.kind)
        cause = f"{type(error).__name__}: {error}"
        delay = settings.JOB_LEASE_SECONDS * min(claimed.attempt, MAX_ATTEMPTS)
        if is_disk_full(error):
            _try_again(claimed, DISK_FULL_MESSAGE, delay=delay, may_give_up=False)
        elif is_outage(error):
            _try_again(claimed, cause, delay=delay)
        elif met_an_erasure(error):
            _try_again(claimed, cause)
        else:
            _end(mine, Job.State.FAILED, error=cause)
    else:
        _end(mine, Job.State.DONE, done=F("total"), error="")


def requeue_lost_jobs() -> None:
    for lost in Job.objects.filter(state=Job.State.RUNNING, lease_until__lt=timezone.now()):
        _try_again(lost, "Its worker stopped.")


def _claim(job_id: UUID | str) -> Job | None:
    due = Job.objects.filter(pk=job_id, state=Job.State.QUEUED, run_after__lte=timezone.now())
    try:
        with transaction.atomic():
            if due.update(state=Job.State.RUNNING, attempt=F("attempt") + 1, lease_until=_lease_end()):
                return Job.objects.get(pk=job_id)
    except IntegrityError:
        # A job with the same key is running. The sweep wakes this one again.
        due.update(woken_at=None)
    return None


def _try_again(stopped: Job, cause: str, delay: float = 0, may_give_up: bool = True) -> None:
    same_attempt = Job.objects.filter(pk=stopped.pk, state=Job.State.RUNNING, attempt=stopped.attempt)
    if stopped.cancel_requested:
        _end(same_attempt, Job.State.CANCELLED)
    elif may_give_up and stopped.attempt >= MAX_ATTEMPTS:
        _end(same_attempt, Job.State.FAILED, error=f"{cause} It was tried {stopped.attempt} times.")
    else:
        run_after = timezone.now() + timedelta(seconds=delay)
        with transaction.atomic():
            # A twin queued meanwhile takes over, and is due no later than this one would be.
            twin = Job.objects.filter(kind=stopped.kind, key=stopped.key, state=Job.State.QUEUED).exclude(
                key=""
            )
            if twin.update(run_after=run_after, woken_at=None):
                _end(same_attempt, Job.State.CANCELLED, error=cause)
            else:
                same_attempt.update(state=Job.State.QUEUED, run_after=run_after, woken_at=None, error=cause)


def _end(jobs: QuerySet[Job], state: Job.State, **values: Any) -> None:
    jobs.update(state=state, finished_at=timezone.now(), **values)


def _lease_end() -> datetime:
    return timezone.now() + timedelta(seconds=settings.JOB_LEASE_SECONDS)


def _reporter(mine: QuerySet[Job], listener: Progress) -> Progress:
    reported_at, reported_message = 0.0, ""

    def report(done: int, total: int, message: str = "") -> None:
        nonlocal reported_at, reported_message
        listener(done, total, message)
        if message != reported_message or time.monotonic() - reported_at >= PROGRESS_INTERVAL_SECONDS:
            reported_at, reported_message = time.monotonic(), message
            if not mine.filter(cancel_requested=False).update(done=done, total=total, message=message[:200]):
                raise JobStoppedError

    return report


@contextmanager
def _renewing_lease(mine: QuerySet[Job]) -> Iterator[None]:
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(settings.JOB_LEASE_SECONDS / 3):
            with suppress(DatabaseError):
                mine.update(lease_until=_lease_end())
            connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
