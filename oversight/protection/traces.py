"""The second step of an erasure: removing what is left of the deleted rows on disk."""

from datetime import timedelta

from django.core.files.storage import default_storage
from django.utils import timezone

from foundation.jobs.models import Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import Progress, job
from oversight.protection import overwriting
from oversight.protection.models import Erasure

RETRY_SECONDS = 30
REWRITE_AT_ONCE_BYTES = 1_000_000_000
QUIET_HOURS = range(2, 5)
LONGEST_WAIT = timedelta(days=2)
"""Writers wait while the database is rewritten, so a large one is left for the night, but not for ever."""


def request_overwriting(delay: float = 0) -> None:
    enqueue(overwrite_erased_data, key=overwrite_erased_data.name, delay=delay)


@job(Queue.BULK, every=timedelta(hours=1))
def overwrite_erased_data(progress: Progress) -> None:
    try:
        overwrite_traces()
    except overwriting.DatabaseBusyError:
        request_overwriting(RETRY_SECONDS)


def delete_files(receipt: Erasure) -> None:
    """Most went when their transaction committed. This makes sure, in case the process died just then."""
    for name in receipt.files:
        default_storage.delete(name)
    receipt.files = []
    receipt.save(update_fields=["files"])


def overwrite_traces(*, now: bool = False) -> None:
    """Complete the receipts whose rows are gone. Raises DatabaseBusyError if it has to be tried again."""
    receipts = list(Erasure.objects.filter(state=Erasure.State.ERASED))
    if not receipts:
        return
    for receipt in receipts:
        delete_files(receipt)
    tables = {table for receipt in receipts for table in receipt.tables}
    oldest = min(receipt.erased_at for receipt in receipts if receipt.erased_at)
    can_wait = timezone.localtime().hour not in QUIET_HOURS and timezone.now() < oldest + LONGEST_WAIT
    if not now and can_wait and overwriting.size(tables) > REWRITE_AT_ONCE_BYTES:
        return
    caveat = overwriting.overwrite(tables)
    Erasure.objects.filter(pk__in=[receipt.pk for receipt in receipts]).update(
        state=Erasure.State.COMPLETE, completed_at=timezone.now(), caveat=caveat
    )
