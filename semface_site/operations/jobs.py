import shutil
import time
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Any

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.db import transaction
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone

from foundation.jobs.models import Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import Progress, job
from oversight.protection.models import LEDGER_ACTIONS
from records.accounts.models import AuditEvent
from semface_site.operations import stored_files
from semface_site.operations.models import Backup

KEEP_TEMPORARY_FILES = timedelta(days=1)


@job(Queue.BULK, every=stored_files.GRACE)
def clear_leftovers(progress: Progress) -> None:
    SessionStore.clear_expired()
    # People type their password into the name field by mistake.
    AccessAttempt.objects.filter(attempt_time__lt=timezone.now() - settings.AXES_COOLOFF_TIME).delete()
    for path in settings.FILE_UPLOAD_TEMP_DIR.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - path.stat().st_mtime > KEEP_TEMPORARY_FILES.total_seconds():
                _remove(path)
    stored_files.delete_own_orphans()


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink()


@job(Queue.BULK, every=timedelta(hours=1))
def back_up_on_schedule(progress: Progress) -> None:
    """It reports no progress, which would be a write in the middle of its view of one moment."""
    from semface_site.operations.schedule import back_up_if_due

    back_up_if_due()


@job(Queue.QUICK, every=timedelta(hours=1))
def note_erasures_in_backups(progress: Progress) -> None:
    from semface_site.operations.backups import update_ledgers

    update_ledgers()


@receiver(post_save, sender=AuditEvent)
def _follow_erasures(instance: AuditEvent, **_signal: Any) -> None:
    if instance.action in LEDGER_ACTIONS and Backup.objects.exists():
        transaction.on_commit(partial(enqueue, note_erasures_in_backups, key=note_erasures_in_backups.name))
