"""The first step of an erasure: deleting the rows in one transaction. `traces` is the second."""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from foundation.caches import clear_personal_caches
from foundation.locks import alone
from oversight.protection.models import Erasure
from oversight.protection.people import Person
from oversight.protection.traces import request_overwriting
from records.accounts import audit
from records.accounts.models import User
from records.accounts.repeats import forget_replies
from semface_core.errors import SemFaceError


@alone()
def erase(person: Person, *, by: User | None = None) -> Erasure:
    """Erase the person, or restrict their record if it has to be kept for now."""
    # The caller's copy may be older than a merge, or than another erasure.
    current = person.own_row.first()
    if current is None:
        raise SemFaceError(_("This record has already been erased."))
    person = type(person)(current)
    receipt, is_new = Erasure.objects.get_or_create(
        kind=person.kind,
        target_id=person.row.pk,
        state=Erasure.State.RESTRICTED,
        defaults={"requested_by": by},
    )
    if is_new:
        person.enter(receipt)
    receipt.caveat = person.reason_to_keep()
    if not receipt.caveat:
        person.delete(receipt)
        conclude(receipt, by=by)
        return receipt
    if is_new:
        person.restrict(receipt)
        request_overwriting()
        audit.record(by, f"{person.kind}.restricted", person.row, receipt=receipt.pk)
    receipt.save()
    return receipt


def conclude(receipt: Erasure, *, by: User | None = None, state: str = Erasure.State.ERASED) -> None:
    """Call it last in the transaction that deletes the last rows that can go for now."""
    receipt.state, receipt.erased_at, receipt.completed_at = state, timezone.now(), None
    receipt.save()
    forget_replies()
    transaction.on_commit(clear_personal_caches)
    request_overwriting()
    details = {"id": receipt.target_id, "counts": receipt.counts}
    audit.record(by, f"{receipt.kind}.erased", receipt, **details)
