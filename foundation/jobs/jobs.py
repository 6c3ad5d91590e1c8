from datetime import timedelta

from django.utils import timezone

from foundation.jobs.models import Job, Queue, WorkerSighting
from foundation.jobs.registry import Progress, job

KEEP_FINISHED_JOBS = timedelta(days=14)


@job(Queue.QUICK, every=timedelta(days=1))
def forget_old_jobs(progress: Progress) -> None:
    cutoff = timezone.now() - KEEP_FINISHED_JOBS
    Job.objects.filter(state=Job.State.DONE, finished_at__lt=cutoff).delete()
    WorkerSighting.objects.filter(seen_at__lt=cutoff).delete()
