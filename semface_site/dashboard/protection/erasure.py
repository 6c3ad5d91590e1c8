"""Erasure in two steps: delete the rows in one transaction, then remove what is left of them on disk."""

from datetime import timedelta

from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from records.accounts import audit
from records.accounts.models import User
from records.jobs.queue import enqueue
from records.jobs.registry import KINDS
from semface_core.errors import SemFaceError
from semface_site.dashboard.protection import caches, overwriting
from semface_site.dashboard.protection.models import Erasure
from semface_site.dashboard.protection.people import Person

REWRITE_AT_ONCE_BYTES = 1_000_000_000
QUIET_HOURS = range(2, 5)
LONGEST_WAIT = timedelta(days=2)
"""Writers wait while the database is rewritten, so a large one is left for the night, but not for ever."""


@transaction.atomic
def erase(person: Person, *, by: User | None = None) -> Erasure:
    """Erase the person, or restrict their record if it has to be kept for now."""
    # A hold placed while this runs waits for it, and one placed before is seen.
    list(person.cases().select_for_update(no_key=True))
    person.lock()
    if not person.own_row.exists():
        raise SemFaceError(_("This record has already been erased."))
    receipt, is_new = Erasure.objects.get_or_create(
        kind=person.kind,
        target_id=person.row.pk,
        state=Erasure.State.RESTRICTED,
        defaults={"requested_by": by},
    )
    receipt.caveat = person.reason_to_keep()
    if not receipt.caveat:
        person.delete(receipt)
        conclude(receipt, by=by)
    elif is_new:
        person.restrict()
        receipt.save()
        audit.record(by, f"{person.kind}.restricted", person.row, receipt=receipt.pk)
    return receipt


def conclude(receipt: Erasure, *, by: User | None = None) -> None:
    """Call it last in the transaction that deletes the last rows."""
    receipt.state, receipt.erased_at = Erasure.State.ERASED, timezone.now()
    receipt.save()
    transaction.on_commit(caches.clear)
    enqueue(KINDS["overwrite_erased_data"], key="overwrite_erased_data")
    details = {"id": receipt.target_id, "counts": receipt.counts}
    audit.record(by, f"{receipt.kind}.erased", receipt, **details)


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
