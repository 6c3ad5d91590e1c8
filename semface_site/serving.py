"""The embedded default: a web server and its workers as child processes that stop together."""

import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from billiard.util import set_pdeathsig
from django.db import connection

from foundation.jobs.models import Queue
from semface_core.errors import SemFaceError
from semface_site import processes

logger = logging.getLogger(__name__)

HOST = "127.0.0.1"
DEFAULT_PORT = 8000
STOP_SECONDS = 3
WATCH_SECONDS = 1
STEADY_SECONDS = 10
LONGEST_WAIT = 60

# Each does one job at a time. With two for bulk work, a long evaluation does not hold up an enrolment.
WORKERS = {**{queue: queue for queue in Queue.values}, "bulk2": Queue.BULK.value}


class Child:
    """A process and all that it forks."""

    def __init__(self, name: str, command: list[str], pass_fds: tuple[int, ...] = ()) -> None:
        self.name = name
        self._start = partial(
            subprocess.Popen,
            command,
            pass_fds=pass_fds,
            stdout=subprocess.DEVNULL,
            env=processes.child_environment(),
            start_new_session=True,
            # If `serve` itself is killed, no server is left behind holding the port.
            preexec_fn=partial(set_pdeathsig, signal.SIGTERM) if sys.platform == "linux" else None,
        )
        self._wait = 0.0
        self._restart_at: float | None = None
        self.process, self._started_at = self._start(), time.monotonic()

    def restart_if_stopped(self) -> None:
        """One that keeps failing as it starts waits twice as long each time."""
        now, status = time.monotonic(), self.process.poll()
        if status is None:
            return
        if self._restart_at is None:
            self.kill()
            failed_soon = now - self._started_at < STEADY_SECONDS
            self._wait = min(max(2 * self._wait, WATCH_SECONDS), LONGEST_WAIT) if failed_soon else 0
            self._restart_at = now + self._wait
            if status or failed_soon:
                logger.warning("The %s stopped, and is being started again in %d s", self.name, self._wait)
        if now >= self._restart_at:
            self.process, self._started_at, self._restart_at = self._start(), now, None

    def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


def serve(port: int, announce: Callable[[str], None]) -> None:
    """Run until interrupted. `announce` is given the address once it takes connections."""
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise SemFaceError(f"Cannot listen on port {port}: {error}. Choose another with --port.") from error
    web = processes.web_server(f"fd://{listener.fileno()}", processes=2)
    commands = {f"{name} worker": (processes.worker(name, [queue]), ()) for name, queue in WORKERS.items()}
    address = f"http://{HOST}:{listener.getsockname()[1]}/"
    keep_running({"web server": (web, (listener.fileno(),)), **commands}, partial(announce, address))


def keep_running(
    commands: Mapping[str, tuple[list[str], tuple[int, ...]]], on_start: Callable[[], None] = lambda: None
) -> None:
    """Run the named commands, each with the descriptors that it inherits, and restart any that stops."""
    connection.close()
    # Treat a polite kill like Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    children: list[Child] = []
    try:
        children.extend(Child(name, *command) for name, command in commands.items())
        on_start()
        while True:
            time.sleep(WATCH_SECONDS)
            for child in children:
                child.restart_if_stopped()
    except KeyboardInterrupt:
        pass
    finally:
        _stop(children)


def _stop(children: list[Child]) -> None:
    """Work that does not end in time is cut off, and resumes at the next start."""
    for child in children:
        child.process.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
            child.process.wait(max(deadline - time.monotonic(), 0))
        child.kill()
