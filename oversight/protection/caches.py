"""Emptying a process's caches after an erasure in another process."""

import logging
import os
import threading
import time

from django.db import DatabaseError, connection
from django.db.models import Max

from foundation.caches import clear_personal_caches
from oversight.protection.models import Erasure

logger = logging.getLogger(__name__)

WATCH_SECONDS = 15


def watch() -> None:
    """For a server or worker: clear this process's caches, and its forks', after an erasure in another."""

    def start() -> None:
        threading.Thread(target=_watch_forever, daemon=True).start()

    start()
    os.register_at_fork(after_in_child=start)


def _watch_forever() -> None:
    seen = None
    while True:
        time.sleep(WATCH_SECONDS)
        try:
            latest = Erasure.objects.aggregate(latest=Max("erased_at"))["latest"]
            if latest != seen:
                seen = latest
                clear_personal_caches()
        except DatabaseError as error:
            logger.warning("Could not look for erasures: %s", type(error).__name__)
        finally:
            connection.close()
