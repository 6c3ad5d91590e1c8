"""An idle worker gives back the memory of its models by ending. `serve` and `worker` start a fresh one."""

import os
import resource
import signal
import time
from typing import Any

from celery.signals import task_postrun, task_prerun
from django.conf import settings

TOLERATED_GROWTH = 1.3


def _most_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


class Rest:
    def __init__(self) -> None:
        self.memory_at_start = _most_memory()
        self.idle_since: float | None = time.monotonic()
        task_prerun.connect(self._note_start, weak=False)
        task_postrun.connect(self._note_end, weak=False)

    def _note_start(self, **_signal: Any) -> None:
        self.idle_since = None

    def _note_end(self, **_signal: Any) -> None:
        self.idle_since = time.monotonic()

    def end_if_idle_and_large(self) -> bool:
        """Celery lets a job that has just begun finish first."""
        since = self.idle_since
        is_idle = since is not None and 0 < settings.WORKER_REST_SECONDS < time.monotonic() - since
        if is_idle and _most_memory() > TOLERATED_GROWTH * self.memory_at_start:
            os.kill(os.getpid(), signal.SIGTERM)
            return True
        return False
