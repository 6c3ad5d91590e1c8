"""Each Celery worker keeps sweeping in a thread."""

import itertools
import logging
import threading
import time
from typing import Any

from celery.signals import worker_ready
from django.db import connection

from foundation.jobs import sweep
from foundation.jobs.resting import Rest

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 1
SWEEPS_PER_SCHEDULE_CHECK = 15


@worker_ready.connect
def _start_sweeping(sender: Any, **_signal: Any) -> None:
    queues = sorted(queue.name for queue in sender.task_consumer.queues)
    threading.Thread(target=_sweep_forever, args=(sender.hostname, queues, Rest()), daemon=True).start()


def _sweep_forever(worker_name: str, queues: list[str], rest: Rest) -> None:
    for turn in itertools.count():
        if rest.end_if_idle_and_large():
            return
        try:
            if turn % SWEEPS_PER_SCHEDULE_CHECK == 0:
                sweep.report_alive(worker_name, queues)
                sweep.queue_scheduled_jobs()
            sweep.sweep()
        except Exception:
            logger.exception("The sweep failed and will run again")
            connection.close()
        time.sleep(SWEEP_SECONDS)
