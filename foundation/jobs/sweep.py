"""What every worker does each second, so that no job depends on a message arriving."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from foundation.jobs.models import Job, WorkerSighting
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import KINDS
from foundation.jobs.runner import requeue_lost_jobs
from foundation.jobs.waking import wake_due_jobs

WORKER_SILENCE = timedelta(seconds=45)


def sweep() -> None:
    requeue_lost_jobs()
    wake_due_jobs()


def queue_scheduled_jobs() -> None:
    now = timezone.now()
    for kind in KINDS.values():
        if kind.every and not Job.objects.filter(kind=kind.name, created_at__gt=now - kind.every).exists():
            enqueue(kind, key=kind.name)


def report_alive(name: str, queues: list[str]) -> None:
    WorkerSighting.objects.update_or_create(name=name, defaults={"queues": queues, "seen_at": timezone.now()})


def live_workers() -> QuerySet[WorkerSighting]:
    return WorkerSighting.objects.filter(seen_at__gt=timezone.now() - WORKER_SILENCE).order_by("name")
