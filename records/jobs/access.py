from uuid import UUID

from django.shortcuts import get_object_or_404

from records.accounts.access import AnyRequest, staff
from records.jobs.models import Job


def get_own_job(request: AnyRequest, job_id: UUID) -> Job:
    """A job that the user may cancel or retry: their own, or any for an administrator."""
    user = staff(request)
    jobs = Job.objects.all() if user.is_administrator else Job.objects.filter(requested_by=user)
    return get_object_or_404(jobs, pk=job_id)
