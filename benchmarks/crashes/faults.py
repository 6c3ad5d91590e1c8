"""The ways to break an installation. None of them repairs anything but its own cause."""

import os
import random
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from django.db import connection

from benchmarks.crashes.work import request_sent
from foundation.jobs.models import Job
from tests.installation import Installation, children_of
from tests.services import Redis, free_port, wait_for

AIM_SECONDS = 5


class Saboteur:
    def __init__(self, site: Installation, redis: Redis | None, rng: random.Random) -> None:
        self.site, self.redis, self.rng, self.port = site, redis, rng, free_port()

    def start_site(self) -> str:
        return self.site.serve(self.port)

    def faults(self) -> dict[str, Callable[[str], None]]:
        """Each takes the queue that the work under way depends on."""
        common = {"web": self.kill_web, "worker": self.kill_worker, "disk": self.fill_disk}
        return common | ({"redis": self.kill_redis} if self.redis else {"everything": self.kill_everything})

    def kill_web(self, queue: str) -> None:
        [web_server] = self._children_with("gunicorn")
        # Most of the time it is idle, and a kill would prove nothing.
        request_sent.clear()
        request_sent.wait(AIM_SECONDS)
        time.sleep(self.rng.uniform(0, 0.02))
        os.killpg(web_server, signal.SIGKILL)

    def kill_worker(self, queue: str) -> None:
        workers = self._children_with(queue)
        with suppress(TimeoutError):
            wait_for(Job.objects.filter(queue=queue, state=Job.State.RUNNING).exists, AIM_SECONDS)
        for worker in workers:
            os.killpg(worker, signal.SIGKILL)

    def kill_everything(self, queue: str) -> None:
        serve = self.site.processes["serve"].pid
        for group in [serve, *children_of(serve)]:
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
        self.site.kill("serve")
        self.start_site()

    def kill_redis(self, queue: str) -> None:
        assert self.redis
        self.redis.kill()
        time.sleep(self.rng.uniform(0.5, 3))
        self.redis.start()

    def fill_disk(self, queue: str) -> None:
        assert self.site.home.is_mount(), "Only the benchmark's own disk may be filled."
        if connection.vendor == "sqlite":
            # Otherwise the log's spare room would hide a short spell of full disk from SQLite.
            connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)")
        # The disk shrinks to its contents, and the little room left cuts some write off in the middle.
        room, size = self.rng.randrange(100_000), shutil.disk_usage(self.site.home).total
        wait_for(lambda: self._resize_disk(shutil.disk_usage(self.site.home).used + room))
        time.sleep(self.rng.uniform(1, 5))
        self._resize_disk(size)

    def _resize_disk(self, size: int) -> bool:
        command = ["mount", "-o", f"remount,size={size}", str(self.site.home)]
        return subprocess.run(command, capture_output=True).returncode == 0

    def _children_with(self, word: str) -> list[int]:
        def find() -> list[int]:
            children = children_of(self.site.processes["serve"].pid)
            return [pid for pid in children if word in Path(f"/proc/{pid}/cmdline").read_text().split("\0")]

        return wait_for(find, ignoring=FileNotFoundError)
