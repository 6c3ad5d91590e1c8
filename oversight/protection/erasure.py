"""The first step of an erasure: deleting the rows in one transaction. `traces` is the second."""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from foundation.caches import clear_personal_caches
from oversight.protection.models import Erasure
from oversight.protection.people import Person
from oversight.protection.traces import request_overwriting
from records.accounts import audit
from records.accounts.models import User
from semface_core.errors import SemFaceError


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
    transaction.on_commit(clear_personal_caches)
    request_overwriting()
    details = {"id": receipt.target_id, "counts": receipt.counts}
    audit.record(by, f"{receipt.kind}.erased", receipt, **details)
