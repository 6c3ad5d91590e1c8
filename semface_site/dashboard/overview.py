"""The figures on the dashboard."""

from datetime import UTC, timedelta
from typing import Any

from django.db.models import Count, Max, Min, Q, Sum
from django.db.models.functions import TruncHour
from django.utils import timezone
from django.utils.translation import gettext as _

from foundation.jobs.models import Job, Queue
from foundation.jobs.sweep import live_workers
from foundation.ui.charts import Series, line_chart
from labelling.crowd.models import Pace, Study, Worker
from labelling.training.models import Snapshot
from records.accounts.models import User
from records.gallery.models import Gallery

GALLERIES_SHOWN = 20
ROWS_SHOWN = 10
HOURS_SHOWN = 24
FAILURES_SHOWN_FOR = timedelta(days=14)


def galleries_of(user: User) -> list[tuple[Gallery, Snapshot | None]]:
    """The newest galleries, each with its published snapshot."""
    galleries = list(Gallery.objects.visible_to(user).order_by("-pk")[:GALLERIES_SHOWN])
    published = Snapshot.objects.filter(run__gallery__in=galleries, run__is_published=True)
    newest = Snapshot.objects.filter(pk__in=published.values("run").annotate(last=Max("pk")).values("last"))
    latest = {snapshot.run.gallery_id: snapshot for snapshot in newest.select_related("run")}
    return [(gallery, latest.get(gallery.pk)) for gallery in galleries]


def crowd_activity(user: User) -> dict[str, Any]:
    """The open studies, and the answers that all studies got in each of the last hours."""
    studies = Study.objects.filter(gallery__in=Gallery.objects.visible_to(user))
    this_hour = timezone.now().replace(minute=0, second=0, microsecond=0)
    hours = [this_hour - timedelta(hours=ago) for ago in range(HOURS_SHOWN)]
    recent = Pace.objects.filter(study__in=studies, minute__gte=hours[-1])
    answers = dict(recent.values_list(TruncHour("minute", tzinfo=UTC)).annotate(Sum("answers")))
    pace = Series(_("Answers"), range(0, -HOURS_SHOWN, -1), [answers.get(hour, 0) for hour in hours])
    answered = Sum("workers__answered", filter=Q(workers__source=Worker.Source.STUDY), default=0)
    return {
        "studies": studies.filter(state=Study.State.OPEN)
        .annotate(answered=answered)
        .order_by("-pk")[:ROWS_SHOWN],
        "pace_chart": answers
        and line_chart(
            _("Crowd answers in the last day"), [pace], x_label=_("Hours from now"), y_label=_("Answers")
        ),
    }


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
        "running": jobs.filter(running).order_by("created_at")[:ROWS_SHOWN],
        "failures": failed.order_by("-finished_at")[:ROWS_SHOWN],
    }
