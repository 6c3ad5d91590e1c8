import shutil
import time
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.utils import timezone

from foundation.jobs.models import Queue
from foundation.jobs.registry import Progress, job
from semface_site.operations import stored_files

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
