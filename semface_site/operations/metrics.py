"""Figures for Prometheus. They come from the database, so every web process gives the same."""

from collections.abc import Iterator

from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily

from foundation.jobs.models import Job, Queue
from foundation.jobs.sweep import live_workers
from semface_site.operations.health import free_disk_bytes
from semface_site.operations.models import Backup


class Collector:
    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = timezone.now()
        counted = Job.objects.values_list("queue", "state").annotate(Count("pk"))
        counts = {(queue, state): count for queue, state, count in counted}
        due = Job.objects.filter(state=Job.State.QUEUED, run_after__lte=now)
        due_since = dict(due.values_list("queue").annotate(Min("run_after")))
        served = [queue for worker in live_workers() for queue in worker.queues]

        jobs = GaugeMetricFamily("semface_jobs", "Jobs on record.", labels=["queue", "state"])
        waits = GaugeMetricFamily(
            "semface_queue_wait_seconds", "Age of the oldest due job.", labels=["queue"]
        )
        workers = GaugeMetricFamily("semface_workers", "Workers seen lately.", labels=["queue"])
        for queue in Queue.values:
            for state in Job.State.values:
                jobs.add_metric([queue, state], counts.get((queue, state), 0))
            waits.add_metric([queue], (now - due_since.get(queue, now)).total_seconds())
            workers.add_metric([queue], served.count(queue))
        yield from (jobs, waits, workers)
        yield GaugeMetricFamily("semface_disk_free_bytes", "Room in this machine's home.", free_disk_bytes())
        if last := Backup.objects.first():
            age = (now - last.made_at).total_seconds()
            yield GaugeMetricFamily("semface_backup_age_seconds", "Since the last backup began.", age)
