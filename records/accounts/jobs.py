from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from foundation.jobs.models import Queue
from foundation.jobs.registry import Progress, job
from records.accounts.models import Submission
from records.accounts.repeats import KEEP_REPLIES


@job(Queue.QUICK, every=timedelta(hours=1))
def forget_old_submissions(progress: Progress) -> None:
    now = timezone.now()
    Submission.objects.filter(at__lt=now - timedelta(seconds=settings.SESSION_COOKIE_AGE)).delete()
    Submission.objects.filter(at__lt=now - KEEP_REPLIES).exclude(reply="").update(reply="")
