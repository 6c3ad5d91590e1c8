"""The command lines of the web server and of a worker."""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from django.conf import settings

WEB_THREADS = 8


def web_server(bind: str, *, processes: int, threads: int = WEB_THREADS) -> list[str]:
    options = ["--bind", bind, "--workers", str(processes), "--threads", str(threads), "--timeout", "120"]
    quiet = ["--log-level", "warning", "--no-control-socket"]
    return [sys.executable, "-m", "gunicorn", "semface_site.wsgi", "--preload", *options, *quiet]


def worker(name: str, queues: Sequence[str]) -> list[str]:
    """One job at a time. Celery's forking pool can hang for good when an idle process of it is killed."""
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    options = [
        "--hostname",
        f"{name}@%h",
        "--queues",
        ",".join(queues),
        "--pool",
        "solo",
        "--concurrency",
        "1",
    ]
    return [sys.executable, "-m", "celery", "--quiet", "--app", "semface_site", "worker", *options, *alone]


def child_environment() -> dict[str, str]:
    environment = {**os.environ, "CELERY_SKIP_CHECKS": "1"}
    if settings.ASSETS != settings.PACKAGE:
        # A checkout need not be installed.
        folders = [str(settings.ASSETS), os.environ.get("PYTHONPATH")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
    return environment


def become(command: list[str]) -> NoReturn:
    """Replace this process, so that a service manager's signals reach the server itself."""
    sys.stdout.flush()
    os.execve(command[0], command, child_environment())
