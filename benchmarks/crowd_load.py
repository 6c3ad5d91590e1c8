"""Fifty workers at once on `semface serve`, with few labels stored and with a million, beside Label Studio.

python -m benchmarks.crowd_load [PATH OF label-studio, installed in an environment of its own]
"""

import io
import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

import django
import numpy as np

from benchmarks import label_studio
from benchmarks.label_studio import Browser, RequestFailedError

WORKERS, FACES, STORED = 50, 100, 1_000_000
ROUNDS, SECONDS = 3, 6
SHORTEST_STEP = 0.25
"""SemFace takes at most four answers a second from one worker."""


class Worker:
    def __init__(self, port: int, link: str) -> None:
        self.browser, self.acknowledged, self.loads_faces = Browser(port), 0, False
        self.browser.send(link)
        self.browser.send(link, form={"consent": "on"})
        self.page = self.browser.location
        self.browser.send(self.page, form={})
        self.pairs = json.loads(self.browser.send(f"{self.page}answers/", form={}))["pairs"]

    def step(self) -> None:
        answer = {"pair": self.pairs[0]["id"], "outcome": random.choice((-1, 1))}
        self.pairs = json.loads(self.browser.send(f"{self.page}answers/", form=answer))["pairs"]
        self.acknowledged += 1
        for face in self.pairs[-1]["faces"] if self.loads_faces else ():
            self.browser.send(face)


def measure(name: str, people: Sequence[Any], shortest_step: float = SHORTEST_STEP) -> None:
    def work(person: Any, until: float) -> list[float]:
        waits = []
        while (began := time.perf_counter()) < until:
            waits.append(np.nan)
            with suppress(RequestFailedError):
                person.step()
                waits[-1] = time.perf_counter() - began
            time.sleep(max(0, began + shortest_step - time.perf_counter()))
        return waits

    rates, waits = [], np.zeros(0)
    for _ in range(ROUNDS):
        start = time.perf_counter()
        with ThreadPoolExecutor(len(people)) as pool:
            these = np.concatenate(list(pool.map(partial(work, until=start + SECONDS), people)))
        rates.append(np.isfinite(these).sum() / (time.perf_counter() - start))
        waits = np.r_[waits, these]
    print(
        f"| {name} | {np.median(rates):.1f} ({min(rates):.1f} to {max(rates):.1f}) "
        f"| {np.nanpercentile(waits, 95) * 1000:,.0f} | {np.isnan(waits).sum():,} of {len(waits):,} |",
        flush=True,
    )


def enrolled_gallery() -> tuple[Any, np.ndarray]:
    from foundation.jobs.queue import finishing_jobs
    from records.gallery.enrolment import encode_jpeg, enrol
    from records.gallery.models import Gallery
    from records.gallery.sources import Entry
    from semface_core import synthetic

    faces = synthetic.sample_faces(FACES, np.random.default_rng(0))
    photos = {f"{n:03}": partial(io.BytesIO, encode_jpeg(face.image)) for n, face in enumerate(faces)}
    gallery = Gallery.objects.create(name="load")
    with finishing_jobs():
        enrol(gallery, [Entry(name, name, "reference", photo, True) for name, photo in photos.items()])
    return gallery, np.array([faces[int(each.name)].attributes for each in gallery.subjects.order_by("pk")])


def fill(gallery: Any, truth: np.ndarray, labels: int) -> None:
    from labelling.crowd.importing import store_simulated
    from semface_core.attributes import FACIAL_KEYS
    from semface_core.ratings import simulate

    rng, count = np.random.default_rng(labels), labels // len(FACIAL_KEYS)
    given = {key: simulate.comparisons(truth[:, n], count, rng) for n, key in enumerate(FACIAL_KEYS)}
    store_simulated(gallery, list(gallery.subjects.order_by("pk").values_list("pk", flat=True)), given)


def while_retraining(gallery: Any, action: Callable[[], None]) -> None:
    """A retrain is kept waiting, so the next begins as soon as one ends."""
    from labelling.training.jobs import request_training

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(action)
        while not running.done():
            request_training(gallery)
            time.sleep(0.5)
        running.result()


def semface() -> None:
    from django.core.management import call_command

    django.setup()
    call_command("migrate", verbosity=0)
    from foundation.jobs.models import Job
    from foundation.jobs.queue import finishing_jobs
    from labelling.crowd import studies
    from labelling.crowd.models import Assignment

    gallery, truth = enrolled_gallery()
    design = {"batch_size": 2000, "answers_wanted": 10**6, "workers_per_address": WORKERS}
    with finishing_jobs():
        fill(gallery, truth, 10_000)
        study = studies.move_study(studies.create_study(gallery, title="Load", **design), "open")
    link = f"/crowd/join/{study.key}/"
    with label_studio.server([sys.executable, "-m", "semface_site", "serve"], link, {}) as port:
        workers = [Worker(port, link) for _ in range(WORKERS)]
        while_retraining(gallery, partial(measure, "SemFace, 10,000 labels stored", workers))
        fill(gallery, truth, STORED)
        while_retraining(gallery, partial(measure, "SemFace, a million labels stored", workers))
        for worker in workers:
            worker.loads_faces = True
        while_retraining(gallery, partial(measure, "The same, loading both faces of each pair too", workers))
    answered = Assignment.objects.exclude(outcome=None)
    print(
        f"\nAcknowledged {sum(worker.acknowledged for worker in workers):,} answers",
        f"and stored {answered.count():,}.",
        f"Of these {answered.filter(kind='pair').count():,} were plain pairs, which gave",
        f"{gallery.comparisons.filter(worker__study=study).count():,} labels.",
        f"Training runs: {gallery.runs.count()}. Failed jobs: {Job.objects.filter(state='failed').count()}.",
    )


def main() -> None:
    print("| Server | Answers a second, median (range) | 95th percentile, ms | Failed |\n|---|---|---|---|")
    if len(sys.argv) > 1:
        with label_studio.annotators(sys.argv[1], WORKERS) as people:
            for count in (1, 4, WORKERS):
                measure(f"Label Studio, {count} at once", people[:count], shortest_step=0)
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(SEMFACE_HOME=home, DJANGO_SETTINGS_MODULE="semface_site.settings")
        semface()


if __name__ == "__main__":
    main()
