from datetime import timedelta

from foundation.jobs.models import Queue
from foundation.jobs.registry import Progress, job
from oversight.protection.traces import overwrite_erased_data

__all__ = ["overwrite_erased_data", "purge_expired_data"]


@job(Queue.BULK, every=timedelta(hours=1))
def purge_expired_data(progress: Progress) -> None:
    from oversight.protection.purging import purge

    purge(progress)
