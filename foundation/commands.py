"""The base of SemFace's commands."""

import io
import signal
import sys
import time
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from foundation.jobs.queue import finishing_jobs
from semface_core.errors import SemFaceError

PROGRESS_INTERVAL_SECONDS = 2
DJANGOS_OPTIONS = ("--version", "--verbosity", "--settings", "--pythonpath", "--no-color", "--force-color")
"""They work, but would bury a command's own in its help."""


class SemFaceCommand(BaseCommand):
    """Reports a refusal without a traceback, and finishes the jobs that it queued before it exits."""

    # The checks import every view, which would double the time to start.
    requires_system_checks: list[str] = []
    suppressed_base_arguments = set(DJANGOS_OPTIONS)
    _progress_shown_at = 0.0

    def run_from_argv(self, argv: list[str]) -> None:
        # Results are files, and their encoding must not depend on the locale.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        try:
            super().run_from_argv(argv)
        except KeyboardInterrupt:
            self.note("Stopped.")
            sys.exit(128 + signal.SIGINT)

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            with finishing_jobs(self.progress):
                return super().execute(*args, **options)
        except SemFaceError as error:
            raise CommandError(str(error)) from error
        except BrokenPipeError:
            # The reader, such as `head`, has all it wants. Python would fail again flushing on exit.
            sys.stdout = None
            return None

    def note(self, message: str) -> None:
        """A message for the person, kept out of the results on standard output."""
        self.stderr.write(message, style_func=str)

    def progress(self, done: int, total: int, message: str = "") -> None:
        if time.monotonic() - self._progress_shown_at > PROGRESS_INTERVAL_SECONDS:
            self._progress_shown_at = time.monotonic()
            self.note(f"{message or 'Working'}: {done:,} of {total:,}" if total else message)
