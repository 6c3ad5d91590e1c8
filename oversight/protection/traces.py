"""The second step of an erasure: removing what is left of the deleted rows on disk."""

from datetime import timedelta

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from foundation.jobs.models import Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import Progress, job
from labelling.training.erasure import delete_stray_files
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


def overwrite_traces(*, now: bool = False) -> None:
    """Complete the receipts whose rows are gone. Raises DatabaseBusyError if it has to be tried again."""
    unfinished = Erasure.objects.filter(erased_at__isnull=False, completed_at=None)
    receipts = list(unfinished.exclude(state=Erasure.State.DELETING))
    if not receipts:
        return
    # A receipt under which more is erased meanwhile has another time, and waits for the next pass.
    as_read = [unfinished.filter(pk=receipt.pk, erased_at=receipt.erased_at) for receipt in receipts]
    for receipt, row in zip(receipts, as_read, strict=True):
        # Most went when their transaction committed. This makes sure, in case the process died just then.
        for name in receipt.files:
            default_storage.delete(name)
        row.exclude(state=Erasure.State.DELETING).update(files=[])
    delete_stray_files()
    tables = {table for receipt in receipts for table in receipt.tables}
    oldest = min(receipt.erased_at for receipt in receipts if receipt.erased_at)
    can_wait = timezone.localtime().hour not in QUIET_HOURS and timezone.now() < oldest + LONGEST_WAIT
    if not now and can_wait and overwriting.size(tables) > REWRITE_AT_ONCE_BYTES:
        return
    try:
        caveat = overwriting.overwrite(tables)
    except overwriting.DatabaseBusyError as error:
        unfinished.filter(state=Erasure.State.ERASED).update(caveat=str(error))
        raise
    with transaction.atomic():
        for row in as_read:
            row.filter(state=Erasure.State.ERASED).update(state=Erasure.State.COMPLETE, caveat=caveat)
            row.exclude(state=Erasure.State.DELETING).update(completed_at=timezone.now())
