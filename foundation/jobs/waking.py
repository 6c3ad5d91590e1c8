"""The Celery message that sends a worker to a job, and the one task that receives it."""

import logging
from contextvars import ContextVar
from datetime import timedelta
from uuid import UUID

from celery import shared_task
from django.conf import settings
from django.db.models import Q
from django.utils import timezone

from foundation.jobs import runner
from foundation.jobs.models import Job

logger = logging.getLogger(__name__)

jobs_of_this_command: ContextVar[list[UUID] | None] = ContextVar("jobs_of_this_command", default=None)
"""A command runs these itself, so no message is sent for them."""


def wake(queued: Job) -> bool:
    """Whether a message went out."""
    if (own_jobs := jobs_of_this_command.get()) is not None:
        own_jobs.append(queued.pk)
        return True
    try:
        run_job.apply_async([str(queued.pk)], queue=queued.queue)
    except Exception as error:
        # The work is safely stored, so the user's request must not fail; the sweep will send it.
        logger.warning("The broker did not take job %s: %s", queued.pk, type(error).__name__)
        return False
    return True


def wake_due_jobs() -> None:
    now = timezone.now()
    message_lost = Q(woken_at=None) | Q(woken_at__lt=now - timedelta(seconds=settings.JOB_LEASE_SECONDS))
    due = Job.objects.filter(message_lost, state=Job.State.QUEUED, run_after__lte=now)
    for waiting in due.order_by("run_after")[:100]:
        if due.filter(pk=waiting.pk).update(woken_at=now) and not wake(waiting):
            # The broker is down. Try again at the next sweep, not a whole lease later.
            Job.objects.filter(pk=waiting.pk).update(woken_at=None)
            return


@shared_task(name="run_job")
def run_job(job_id: str) -> None:
    try:
        if runner.run(job_id):
            # A job with the same key may have been waiting for this one.
            wake_due_jobs()
    except Exception:
        # Celery would log the error's text, which can quote data.
        logger.exception("The state of job %s could not be stored; the sweep will see to it", job_id)
