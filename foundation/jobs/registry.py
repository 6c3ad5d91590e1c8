"""The kinds of job. Each app's `jobs` module declares its own, or imports them from beside their work."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol

from foundation.jobs.models import Queue


class Progress(Protocol):
    """Reports how far the work is. In a job it raises if the job was cancelled or given to another worker."""

    def __call__(self, done: int, total: int, message: str = "") -> None: ...


def no_progress(done: int, total: int, message: str = "") -> None:
    pass


@dataclass(frozen=True)
class JobKind:
    name: str
    handler: Callable[..., None]
    queue: Queue
    every: timedelta | None


KINDS: dict[str, JobKind] = {}
"""By the name that a job's row stores, for the runner and the schedule. To queue a job, import its kind."""


def job(queue: Queue, *, every: timedelta | None = None) -> Callable[[Callable[..., None]], JobKind]:
    """Declare `handler(progress, **ids)` as a job, run on a schedule too if `every` is given.

    A job whose worker dies runs again from the start, so a handler must be safe to repeat.
    """

    def register(handler: Callable[..., None]) -> JobKind:
        kind = JobKind(handler.__name__, handler, queue, every)
        if KINDS.setdefault(kind.name, kind) is not kind:
            raise ValueError(f"Two jobs are called {kind.name}.")
        return kind

    return register
