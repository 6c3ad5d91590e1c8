"""Emptying what processes keep in memory.

The caches are keyed so that they never serve an erased person. This stops them from holding one.
"""

import logging
import os
import sys
import threading
import time

from django.db import DatabaseError, connection
from django.db.models import Max

from semface_site.dashboard.protection.models import Erasure

logger = logging.getLogger(__name__)

WATCH_SECONDS = 15
PACKAGES = ("aggregation.", "retrieval.", "labelling.", "records.")


def clear() -> None:
    """Every `functools` cache of the apps, so that a new one needs no registering."""
    for name, module in list(sys.modules.items()):
        if name.startswith(PACKAGES):
            for value in list(vars(module).values()):
                if hasattr(type(value), "cache_clear") and value.__module__ == name:
                    value.cache_clear()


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
                clear()
        except DatabaseError as error:
            logger.warning("Could not look for erasures: %s", type(error).__name__)
        finally:
            connection.close()
