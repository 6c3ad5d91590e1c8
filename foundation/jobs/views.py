from uuid import UUID

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_POST

from foundation.jobs import queue
from foundation.jobs.models import Job
from foundation.ui.paging import back


def _get_own_job(request: HttpRequest, job_id: UUID) -> Job:
    """A job that the user may cancel or retry: their own, or any for an administrator."""
    user = request.user
    if not user.is_authenticated:
        raise PermissionDenied
    jobs = Job.objects.all() if user.is_administrator else Job.objects.filter(requested_by=user)
    return get_object_or_404(jobs, pk=job_id)


@require_POST
def cancel(request: HttpRequest, job_id: UUID) -> HttpResponse:
    queue.cancel(_get_own_job(request, job_id))
    return back(request)


@require_POST
def retry(request: HttpRequest, job_id: UUID) -> HttpResponse:
    queue.retry(_get_own_job(request, job_id))
    return back(request)
