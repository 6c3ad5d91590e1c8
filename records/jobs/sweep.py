"""What every worker does each second, so that no job depends on a message arriving."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from records.jobs.models import Job, WorkerSighting
from records.jobs.queue import enqueue, wake
from records.jobs.registry import KINDS
from records.jobs.runner import requeue_lost_jobs

WORKER_SILENCE = timedelta(seconds=45)


def sweep() -> None:
    requeue_lost_jobs()
    wake_due_jobs()


def wake_due_jobs() -> None:
    now = timezone.now()
    message_lost = Q(woken_at=None) | Q(woken_at__lt=now - timedelta(seconds=settings.JOB_LEASE_SECONDS))
    due = Job.objects.filter(message_lost, state=Job.State.QUEUED, run_after__lte=now)
    for waiting in due.order_by("run_after")[:100]:
        if due.filter(pk=waiting.pk).update(woken_at=now) and not wake(waiting):
            # The broker is down. Try again at the next sweep, not a whole lease later.
            Job.objects.filter(pk=waiting.pk).update(woken_at=None)
            return


def queue_scheduled_jobs() -> None:
    now = timezone.now()
    for kind in KINDS.values():
        if kind.every and not Job.objects.filter(kind=kind.name, created_at__gt=now - kind.every).exists():
            enqueue(kind, key=kind.name)


def report_alive(name: str, queues: list[str]) -> None:
    WorkerSighting.objects.update_or_create(name=name, defaults={"queues": queues, "seen_at": timezone.now()})


def live_workers() -> QuerySet[WorkerSighting]:
    return WorkerSighting.objects.filter(seen_at__gt=timezone.now() - WORKER_SILENCE).order_by("name")
