import os
from argparse import ArgumentParser
from typing import Any

from foundation.commands import SemFaceCommand
from foundation.jobs.models import Queue
from semface_site import processes
from semface_site.serving import keep_running


class Command(SemFaceCommand):
    help = "Runs a Celery worker, which does one job at a time. Any number may share the queues."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--queues", nargs="+", choices=Queue.values, default=Queue.values, help="Default: all of them."
        )
        parser.add_argument("--name", help="As the dashboard shows it. Default: its queues and process id.")

    def handle(self, *args: Any, **options: Any) -> None:
        name = options["name"] or "-".join([*options["queues"], str(os.getpid())])
        keep_running({"worker": (processes.worker(name, options["queues"]), ())})
