from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from records.jobs import queue
from records.jobs.access import get_own_job
from records.ui.paging import back


@require_POST
def cancel(request: HttpRequest, job_id: UUID) -> HttpResponse:
    queue.cancel(get_own_job(request, job_id))
    return back(request)


@require_POST
def retry(request: HttpRequest, job_id: UUID) -> HttpResponse:
    queue.retry(get_own_job(request, job_id))
    return back(request)
