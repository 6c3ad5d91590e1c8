"""Whether each part of the installation works."""

import logging
import shutil
from collections.abc import Callable

from django.conf import settings

from foundation.files import files_under
from foundation.jobs.models import Queue
from foundation.jobs.sweep import live_workers
from records.accounts.models import User
from semface_site.celery import app
from semface_site.operations.stored_files import CLAIMS

logger = logging.getLogger(__name__)

LOW_DISK_BYTES = 500_000_000


def free_disk_bytes() -> int:
    return shutil.disk_usage(settings.HOME).free


def _database() -> bool:
    User.objects.exists()
    return True


def _storage() -> bool:
    # Asking for one file would not do: a bucket that does not exist answers as a missing file does.
    list(files_under(CLAIMS))
    return True


def _broker() -> bool:
    with app.connection_for_write() as broker:
        broker.ensure_connection(max_retries=0)
    return True


def _workers() -> bool:
    return {queue for worker in live_workers() for queue in worker.queues} >= set(Queue.values)


PARTS: dict[str, Callable[[], bool]] = {
    "database": _database,
    "storage": _storage,
    "broker": _broker,
    "workers": _workers,
    "disk": lambda: free_disk_bytes() > LOW_DISK_BYTES,
}


def is_healthy(part: str) -> bool:
    try:
        return PARTS[part]()
    except Exception as error:
        logger.warning("The health check of the %s failed: %s", part, type(error).__name__)
        return False
