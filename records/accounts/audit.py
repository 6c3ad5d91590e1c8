"""The append-only, hash-chained audit log."""

import hashlib
import json
from datetime import UTC
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection, models, transaction
from django.utils import timezone

from records.accounts.models import AuditEvent, AuditHead, User
from semface_core.errors import SemFaceError


class BrokenChainError(SemFaceError):
    pass


def reference_to(target: models.Model) -> str:
    return f"{target._meta.label_lower}:{target.pk}"


@transaction.atomic
def record(
    actor: User | None,
    action: str,
    target: models.Model | None = None,
    *,
    case_id: int | None = None,
    **details: Any,
) -> AuditEvent:
    """Append an event, named like `search.viewed`. Details hold ids and counts, never names or free text.

    The lock on the chain lasts until the caller's transaction ends, so record last.
    """
    if connection.vendor == "postgresql":
        # Checking a foreign key locks the row that it names. Left to the commit, that would follow this lock.
        connection.check_constraints()
    head, _created = AuditHead.objects.select_for_update().get_or_create(pk=1)
    event = AuditEvent(
        sequence=head.sequence + 1,
        at=timezone.now(),
        actor=actor.username if actor else "",
        action=action,
        target=reference_to(target) if target else "",
        case_id=case_id,
        details=json.dumps(details, sort_keys=True, cls=DjangoJSONEncoder),
    )
    event.digest = digest_of(event, previous=head.digest)
    event.save(force_insert=True)
    head.sequence, head.digest = event.sequence, event.digest
    head.save()
    return event


def digest_of(event: AuditEvent, *, previous: str) -> str:
    at = event.at.astimezone(UTC).isoformat()
    content = [
        previous,
        event.sequence,
        at,
        event.actor,
        event.action,
        event.target,
        event.case_id,
        event.details,
    ]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def verify() -> AuditHead:
    """Recompute the chain and return its end, or raise at the first event that does not fit."""
    head = AuditHead.objects.first() or AuditHead()
    sequence, digest = 0, ""
    # Events may be appended while this reads, so the chain may run past the head but must contain it.
    for event in AuditEvent.objects.iterator(chunk_size=5000):
        sequence += 1
        if event.sequence != sequence:
            raise BrokenChainError(f"Audit event {sequence} is missing.")
        digest = digest_of(event, previous=digest)
        if digest != event.digest or (sequence == head.sequence and digest != head.digest):
            raise BrokenChainError(f"Audit event {sequence} has been changed.")
    if sequence < head.sequence:
        raise BrokenChainError(f"The audit events after {sequence} are missing.")
    return AuditHead(sequence=sequence, digest=digest)
