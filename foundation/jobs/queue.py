"""Putting work on the queue, and cancelling or retrying it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.contrib.auth.base_user import AbstractBaseUser
from django.db import IntegrityError, transaction
from django.utils import timezone

from foundation.jobs.models import Job
from foundation.jobs.registry import JobKind, Progress, no_progress
from foundation.jobs.runner import requeue_lost_jobs, run
from foundation.jobs.waking import jobs_of_this_command, wake
from semface_core.errors import SemFaceError


@transaction.atomic
def enqueue(
    kind: JobKind, *, key: str = "", delay: float = 0, by: AbstractBaseUser | None = None, **params: Any
) -> Job:
    """Queue a job with the caller's transaction. Params are ids and plain values, never names or faces.

    If a job of this kind and key already waits, that one is returned, brought forward if need be. So a
    stream of calls with a delay runs the job once per delay.
    """
    run_after = timezone.now() + timedelta(seconds=delay)
    values = {"queue": kind.queue, "params": params, "run_after": run_after, "requested_by": by}
    if not key:
        queued = Job.objects.create(kind=kind.name, **values)
    else:
        queued = _join_or_create(kind, key, values)
        if run_after < queued.run_after:
            Job.objects.filter(pk=queued.pk).update(**values)
    if not delay:
        transaction.on_commit(partial(wake, queued))
    return queued


def _join_or_create(kind: JobKind, key: str, values: dict[str, Any]) -> Job:
    # The lock keeps a worker from starting the job before the caller's changes are visible to it.
    waiting = Job.objects.select_for_update().filter(kind=kind.name, key=key, state=Job.State.QUEUED)
    while True:
        if queued := waiting.first():
            return queued
        try:
            with transaction.atomic():
                return Job.objects.create(kind=kind.name, key=key, **values)
        except IntegrityError:
            # Another process made it first, and a worker may already have taken that one.
            continue


@contextmanager
def finishing_jobs(progress: Progress = no_progress) -> Iterator[None]:
    """Do the jobs queued in this block, and those they queue, in this process when the block ends."""
    own_jobs: list[UUID] = []
    token = jobs_of_this_command.set(own_jobs)
    try:
        yield
        while own_jobs:
            _finish(own_jobs.pop(0), progress)
    finally:
        jobs_of_this_command.reset(token)


def _finish(job_id: UUID, progress: Progress) -> None:
    run(job_id, progress)
    while not (current := Job.objects.get(pk=job_id)).is_finished:
        if current.error and current.run_after > timezone.now():
            raise SemFaceError(f"{current.error} The work stays queued, and a running server will finish it.")
        progress(current.done, current.total, current.message or "Waiting for other work on the same data")
        time.sleep(0.2)
        requeue_lost_jobs()
        run(job_id, progress)
    if current.state == Job.State.FAILED:
        raise SemFaceError(current.error)
    if (
        current.key
        and current.state == Job.State.CANCELLED
        and current.error
        and not current.cancel_requested
    ):
        # It had to start over, and left that to the twin that was waiting.
        twins = Job.objects.filter(kind=current.kind, key=current.key, state__in=Job.UNFINISHED)
        if twin := twins.first():
            _finish(twin.pk, progress)


def cancel(unwanted: Job) -> None:
    """A waiting job ends at once, a running one when it next reports progress."""
    jobs = Job.objects.filter(pk=unwanted.pk)
    jobs.filter(state=Job.State.QUEUED).update(state=Job.State.CANCELLED, finished_at=timezone.now())
    jobs.filter(state=Job.State.RUNNING).update(cancel_requested=True)


def retry(ended: Job) -> None:
    """Queue a failed or cancelled job again under the same id, so that whatever points at it follows."""
    jobs = Job.objects.filter(pk=ended.pk, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    try:
        with transaction.atomic():
            jobs.update(
                state=Job.State.QUEUED,
                run_after=timezone.now(),
                finished_at=None,
                cancel_requested=False,
                error="",
            )
            transaction.on_commit(partial(wake, ended))
    except IntegrityError:
        # The same work is already waiting.
        jobs.update(state=Job.State.CANCELLED)
