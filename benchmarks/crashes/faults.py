"""The ways to break an installation. None of them repairs anything but its own cause."""

import os
import random
import shutil
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from django.db import connection

from benchmarks.crashes.work import request_sent
from records.jobs.models import Job
from tests.installation import Installation
from tests.services import Redis, free_port, wait_for

AIM_SECONDS = 5


def children_of(pid: int) -> list[int]:
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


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
        web_server = self._child_with("gunicorn")
        # Most of the time it is idle, and a kill would prove nothing.
        request_sent.clear()
        request_sent.wait(AIM_SECONDS)
        time.sleep(self.rng.uniform(0, 0.02))
        os.killpg(web_server, signal.SIGKILL)

    def kill_worker(self, queue: str) -> None:
        worker = self._child_with(queue)
        with suppress(TimeoutError):
            wait_for(Job.objects.filter(queue=queue, state=Job.State.RUNNING).exists, AIM_SECONDS)
        if self.rng.random() < 0.5:
            os.killpg(worker, signal.SIGKILL)
        else:
            # As the kernel does when memory runs out.
            for job_process in children_of(worker):
                os.kill(job_process, signal.SIGKILL)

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
        # A little room, so that some write is cut off in the middle.
        room, filler = self.rng.randrange(100_000), self.site.home / "filler"
        with filler.open("wb") as file:
            while (size := shutil.disk_usage(self.site.home).free - room) > 0:
                with suppress(OSError):
                    os.posix_fallocate(file.fileno(), 0, size)
                    break
        time.sleep(self.rng.uniform(1, 5))
        filler.unlink()

    def _child_with(self, word: str) -> int:
        def find() -> int | None:
            children = children_of(self.site.processes["serve"].pid)
            commands = {pid: Path(f"/proc/{pid}/cmdline").read_text() for pid in children}
            words = {pid: command.replace(",", "\0").split("\0") for pid, command in commands.items()}
            return next((pid for pid in children if word in words[pid]), None)

        return wait_for(find, ignoring=FileNotFoundError)
