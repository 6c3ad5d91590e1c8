"""One run: keep up one kind of work, break something at a random moment of it, and check everything."""

import itertools
import random
import re
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from django.db import connection
from django.db.models import Count, Sum

from benchmarks.crashes.faults import Saboteur
from benchmarks.crashes.work import Users, wait_for_jobs
from foundation.jobs.jobs import forget_old_jobs
from foundation.jobs.models import Job
from foundation.jobs.queue import enqueue
from labelling.training import snapshots
from records.gallery.models import Gallery
from semface_core.attributes import FACIAL_KEYS
from semface_site.operations import integrity, stored_files
from tests.installation import Installation
from tests.services import Redis

PRIVATE = re.compile(r"Sitter|/(witness|work|join)/[\w-]{16}")


def run_trials(site: Installation, redis: Redis | None, *, seed: int, repeats: int, only: list[str]) -> int:
    rng = random.Random(seed)
    saboteur = Saboteur(site, redis, rng)
    address = saboteur.start_site()
    users = Users(address, site.run("create_token", "admin").strip(), np.random.default_rng(seed))
    rounds, faults = _chosen(users.rounds(), only), _chosen(saboteur.faults(), only)
    seconds = {kind: _undisturbed_seconds(do_round) for kind, (do_round, _queue) in rounds.items()}
    users.acknowledged.clear()
    plan = list(itertools.product(rounds, faults)) * repeats
    rng.shuffle(plan)
    runs: Counter[str] = Counter()
    felt: Counter[str] = Counter()
    failed = 0
    for kind, fault in plan:
        do_round, queue = rounds[kind]
        before, started = _disturbances(users), time.monotonic()
        problems = _trial(
            users.gallery, do_round, partial(faults[fault], queue), rng.random() * seconds[kind]
        )
        runs[fault] += 1
        felt[fault] += (was_felt := _disturbances(users) > before)
        failed += bool(problems)
        state = " ".join(problems) or ("recovered" if was_felt else "nothing was interrupted")
        print(f"{kind:11}{fault:11}{time.monotonic() - started:4.0f} s  {state}", file=sys.stderr, flush=True)

    leaks = len(PRIVATE.findall(site.log("serve")))
    print(f"{connection.vendor}: {failed} of {len(plan)} runs failed")
    for fault, count in runs.items():
        print(f"  {fault}: {count} runs, {felt[fault]} of which made a request or a job start again")
    print(f"  acknowledged: {dict(users.acknowledged)}\n  requests sent again: {dict(users.setbacks)}")
    print(f"  orphan files: {len(stored_files.orphans())}\n  names or keys in the log: {leaks}", flush=True)
    if failed or leaks or users.setbacks["500"]:
        print(site.log("serve"), file=sys.stderr)
    return int(bool(failed or leaks))


def _chosen(everything: dict, only: list[str]) -> dict:
    return {name: value for name, value in everything.items() if name in only} or everything


def _undisturbed_seconds(do_round: Callable[[], Iterator[str]]) -> float:
    """The quickest of three rounds, since the first ones load the models."""
    times = []
    for _round in range(3):
        started = time.monotonic()
        assert not (problems := list(do_round())), problems
        times.append(time.monotonic() - started)
    return min(times)


def _disturbances(users: Users) -> int:
    claims = Job.objects.filter(attempt__gt=0).aggregate(all=Sum("attempt"), first=Count("pk"))
    handed_over = Job.objects.filter(state=Job.State.CANCELLED).count()
    return users.setbacks.total() - users.setbacks["429"] + claims["all"] - claims["first"] + handed_over


def _trial(
    gallery: Gallery, do_round: Callable[[], Iterator[str]], fault: Callable[[], None], delay: float
) -> list[str]:
    struck, over = threading.Event(), threading.Event()

    def keep_working() -> Iterator[str]:
        while not struck.is_set():
            yield from do_round()
        # The workers must still take new work.
        enqueue(forget_old_jobs)
        wait_for_jobs()

    failures = Job.objects.filter(state=Job.State.FAILED)
    failed_before = list(failures.values_list("pk", flat=True))
    with ThreadPoolExecutor() as threads:
        watching = threads.submit(_problems_of, _watch_snapshots(gallery, over))
        working = threads.submit(_problems_of, keep_working())
        try:
            time.sleep(delay)
            fault()
        finally:
            struck.set()
            problems = working.result()
            over.set()
    problems += [f"{job.kind} failed: {job.error}" for job in failures.exclude(pk__in=failed_before)]
    return [*problems, *watching.result(), *integrity.faults()]


def _problems_of(checks: Iterator[str]) -> list[str]:
    try:
        return list(checks)
    except Exception as error:
        return [repr(error)]
    finally:
        connection.close()


def _watch_snapshots(gallery: Gallery, over: threading.Event) -> Iterator[str]:
    """Load each snapshot the moment that a search would get it."""
    seen = None
    while not over.wait(0.1):
        snapshot = snapshots.published(gallery)
        if snapshot != seen:
            seen, ratings = snapshot, snapshots.load(snapshot)
            due = gallery.subjects.in_use().filter(revision__lte=snapshot.gallery_revision)
            signatures = ratings.of(list(due.values_list("pk", flat=True)))
            is_rated = np.isfinite(signatures.mean[:, : len(FACIAL_KEYS)]).all()
            if not is_rated or ratings.searchable.sum() != snapshot.searchable_count:
                yield f"Snapshot {snapshot.pk} was served half made."
