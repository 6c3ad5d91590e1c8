"""The embedded default: a web server and its workers as child processes that stop together."""

import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable

from records.jobs.models import Queue
from semface_core.errors import SemFaceError

HOST = "127.0.0.1"
DEFAULT_PORT = 8000
STOP_SECONDS = 5

# Two workers, so that a long video or enrolment never delays a retrain or an Elo update.
WORKERS = {"prompt": (Queue.QUICK, Queue.TRAINING), "patient": (Queue.BULK, Queue.VIDEO)}


def serve(port: int, announce: Callable[[str], None]) -> None:
    """Run until interrupted. `announce` is given the address once it takes connections."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise SemFaceError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from error
    # Treat a polite kill like Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    children = []
    try:
        children.append(_start(_web_server(listener), pass_fds=(listener.fileno(),)))
        children.extend(_start(_worker(name, queues)) for name, queues in WORKERS.items())
        announce(f"http://{HOST}:{listener.getsockname()[1]}/")
        while all(child.poll() is None for child in children):
            time.sleep(0.5)
        raise SemFaceError("The web server or a worker stopped. Unfinished work resumes at the next start.")
    except KeyboardInterrupt:
        pass
    finally:
        _stop(children)


def _web_server(listener: socket.socket) -> list[str]:
    options = ["--bind", f"fd://{listener.fileno()}", "--threads", "8", "--log-level", "warning"]
    return ["gunicorn", "semface_site.wsgi", "--graceful-timeout", "3", *options]


def _worker(name: str, queues: tuple[Queue, ...]) -> list[str]:
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    options = ["--hostname", f"{name}@%h", "--queues", ",".join(queues), "--concurrency", "2", *alone]
    return ["celery", "--quiet", "--app", "semface_site", "worker", *options]


def _start(module_and_arguments: list[str], pass_fds: tuple[int, ...] = ()) -> subprocess.Popen[bytes]:
    return subprocess.Popen([sys.executable, "-m", *module_and_arguments], pass_fds=pass_fds)


def _stop(children: list[subprocess.Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        try:
            child.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            child.kill()
