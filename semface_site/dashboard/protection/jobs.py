from datetime import timedelta

from records.jobs.models import Queue
from records.jobs.queue import enqueue
from records.jobs.registry import Progress, job
from semface_site.dashboard.protection.overwriting import DatabaseBusyError

RETRY_SECONDS = 30


@job(Queue.BULK, every=timedelta(hours=1))
def purge_expired_data(progress: Progress) -> None:
    from semface_site.dashboard.protection.purging import purge

    purge(progress)


@job(Queue.BULK, every=timedelta(hours=1))
def overwrite_erased_data(progress: Progress) -> None:
    from semface_site.dashboard.protection.erasure import overwrite_traces

    try:
        overwrite_traces()
    except DatabaseBusyError:
        enqueue(overwrite_erased_data, key=overwrite_erased_data.name, delay=RETRY_SECONDS)
