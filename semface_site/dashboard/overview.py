"""The figures on the dashboard."""

from datetime import timedelta
from typing import Any

from django.db.models import Count, Min, Q
from django.utils import timezone

from labelling.training.models import Snapshot
from records.accounts.models import User
from records.gallery.models import Gallery
from records.jobs.models import Job, Queue
from records.jobs.sweep import live_workers

GALLERIES_SHOWN = 20
JOBS_SHOWN = 10
FAILURES_SHOWN_FOR = timedelta(days=14)


def galleries_of(user: User) -> list[tuple[Gallery, Snapshot | None]]:
    """The newest galleries, each with its published snapshot."""
    galleries = list(Gallery.objects.visible_to(user).order_by("-pk")[:GALLERIES_SHOWN])
    published = Snapshot.objects.filter(run__gallery__in=galleries, run__is_published=True).select_related(
        "run"
    )
    latest = {snapshot.run.gallery_id: snapshot for snapshot in published.order_by("pk")}
    return [(gallery, latest.get(gallery.pk)) for gallery in galleries]


def background_work(user: User) -> dict[str, Any]:
    now = timezone.now()
    workers = list(live_workers())
    waiting = Q(state=Job.State.QUEUED, run_after__lte=now)
    running = Q(state=Job.State.RUNNING)
    loads = (
        Job.objects.filter(waiting | running)
        .values("queue")
        .annotate(
            waiting=Count("pk", waiting), running=Count("pk", running), since=Min("run_after", filter=waiting)
        )
    )
    load_of = {load["queue"]: load for load in loads}
    jobs = Job.objects.all() if user.is_administrator else Job.objects.filter(requested_by=user)
    failed = jobs.filter(state=Job.State.FAILED, finished_at__gt=now - FAILURES_SHOWN_FOR)
    return {
        "workers": workers,
        "queues": [
            {
                "name": queue.label,
                "workers": sum(queue in worker.queues for worker in workers),
                **load_of.get(queue, {}),
            }
            for queue in Queue
        ],
        "running": jobs.filter(running).order_by("created_at")[:JOBS_SHOWN],
        "failures": failed.order_by("-finished_at")[:JOBS_SHOWN],
    }
