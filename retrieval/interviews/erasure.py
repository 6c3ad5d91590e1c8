"""Erasing a witness."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from retrieval.interviews.models import (
    Answer,
    Confidence,
    Description,
    Interview,
    LikenessScreen,
    Reply,
    Showing,
    Witness,
)

RECORDS: dict[str, Any] = {
    "descriptions": Description,
    "plain_answers_and_picks": Reply,
    "answers": Answer,
    "faces_shown": Showing,
    "screens_shown": LikenessScreen,
    "confidence_statements": Confidence,
}
"""All that an interview holds of its witness."""


@transaction.atomic
def erase_witness(witness: Witness) -> dict[str, int]:
    """Delete their words and answers, and count them. The caller checks legal holds and audits."""
    now = timezone.now()
    interviews = Interview.objects.filter(witness=witness)
    # Updating first takes the lock that an answer on its way in would wait for.
    interviews.update(repeat_reason="", abandon_reason="", link_digest=None, link_expires_at=None)
    interviews.unfinished().update(state=Interview.State.ABANDONED, ended_at=now)
    counts = {
        name: model.objects.filter(interview__witness=witness).delete()[0] for name, model in RECORDS.items()
    }
    witness.erased_at = witness.erased_at or now
    witness.save(update_fields=["erased_at"])
    return counts
