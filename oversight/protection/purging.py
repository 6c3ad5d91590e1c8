"""What is erased without anyone asking: expired galleries, bystanders, and records no longer needed."""

import logging
from collections.abc import Iterator

from django.utils import timezone

from foundation.jobs.registry import Progress, no_progress
from foundation.locks import alone
from oversight.protection import erasure, footage, galleries, removal
from oversight.protection.models import OF_MANY, Erasure, Kind
from oversight.protection.people import PEOPLE
from records.gallery.models import Gallery
from semface_core.errors import SemFaceError

logger = logging.getLogger(__name__)


def purge(progress: Progress = no_progress) -> list[Erasure]:
    """Safe to repeat, and to resume after a crash. Returns the receipts that it made or added to."""
    waiting = Erasure.objects.filter(kind__in=OF_MANY, state__in=Erasure.WAITING)
    expired = Gallery.objects.filter(expires_on__lt=timezone.localdate())
    for gallery in Gallery.objects.exclude(pk__in=expired):
        removal.release(gallery, None, kind=Kind.GALLERY)
    receipts = [
        *_erase_no_longer_needed(),
        *(footage.erase_if_due(video) for video in footage.due().filter(case=None)),
        *(removal.carry_out(receipt, progress) for receipt in waiting),
        *(removal.erase_everyone(gallery, kind=Kind.GALLERY, progress=progress) for gallery in expired),
        *galleries.erase_expired(progress),
    ]
    return [receipt for receipt in receipts if receipt]


def _erase_no_longer_needed() -> Iterator[Erasure]:
    for receipt in Erasure.objects.filter(kind__in=PEOPLE, state=Erasure.State.RESTRICTED):
        kind = PEOPLE[receipt.kind]
        row = kind.model._base_manager.filter(pk=receipt.target_id).first()
        if row is None:
            # It went under another receipt.
            with alone():
                receipt.refresh_from_db()
                if receipt.state == Erasure.State.RESTRICTED:
                    receipt.caveat = ""
                    erasure.conclude(receipt)
        elif (reason := kind(row).reason_to_keep()) != receipt.caveat or not reason:
            try:
                if (receipt := erasure.erase(kind(row))).state != Erasure.State.RESTRICTED:
                    yield receipt
            except SemFaceError:
                logger.warning("Erasure %s has to wait for an upload", receipt.pk)
