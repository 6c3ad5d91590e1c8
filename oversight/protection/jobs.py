from collections.abc import Collection
from datetime import timedelta
from typing import Any

from django.db.models.signals import post_save
from django.dispatch import receiver

from foundation.jobs.models import Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import Progress, job
from oversight.protection.models import Erasure, Kind
from oversight.protection.traces import overwrite_erased_data
from records.gallery.models import Gallery

__all__ = ["overwrite_erased_data", "purge_expired_data"]


@job(Queue.BULK, every=timedelta(hours=1))
def purge_expired_data(progress: Progress) -> None:
    from oversight.protection.purging import purge

    purge(progress)


@receiver(post_save, sender=Gallery)
def _follow_expiry(instance: Gallery, update_fields: Collection[str] | None, **_signal: Any) -> None:
    """A corrected date puts people back in use at once."""
    waiting = Erasure.objects.filter(kind=Kind.GALLERY, target_id=instance.pk, state__in=Erasure.WAITING)
    if "expires_on" in (update_fields or ()) and waiting.exists():
        enqueue(purge_expired_data, key=purge_expired_data.name)
