"""A search of 400,000 with and without filters: OMP_NUM_THREADS=1 python -m benchmarks.filter_speed"""

import json
import time
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.publishing import publish
from benchmarks.search_speed import REFERENCES, interviewed, large_gallery
from benchmarks.witnesses import installation
from semface_core.figures import Table
from semface_core.search import simulate
from semface_core.search.probe import WIDTH
from semface_core.types import LOOK_WIDTH

FACES, WITNESSES = 400_000, 20
FILTERS = {
    "None": {},
    "Sex": {"sex": "male"},
    "Sex, age, height, district and marks": {
        "sex": "male",
        "age": "25-45",
        "height": "165-190",
        "district": "District 3",
        "marks": "scar",
    },
}


def add_records(gallery: Any, rng: np.random.Generator) -> None:
    from django.db import connection, transaction

    days = np.datetime64("2025-01-01") - rng.integers([6000, 0], [25000, 3000], (FACES, 2))
    columns = {
        "date_of_birth": days[:, 0].astype(str),
        "photo_date": days[:, 1].astype(str),
        "sex": rng.choice(["male", "female"], FACES, p=[0.8, 0.2]),
        "height": rng.integers(150, 200, FACES),
        "district": np.char.add("District ", rng.integers(12, size=FACES).astype(str)),
        "marks": np.char.add(
            rng.choice(["scar, cheek ", "tattoo, arm "], FACES), np.arange(FACES).astype(str)
        ),
    }
    records = zip(*(column.tolist() for column in columns.values()), strict=True)
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.executemany(
            'INSERT INTO gallery_fieldsversion (gallery_id, subject_id, "values", created_at) '
            "VALUES (%s, %s, %s, '2025-01-01')",
            (
                (gallery.pk, pk, json.dumps(dict(zip(columns, each, strict=True))))
                for pk, each in enumerate(records, 1)
            ),
        )


def measure() -> list[list[str]]:
    from records.gallery.filters import read_where
    from retrieval.searches.ranker import Ranker
    from retrieval.searches.searches import Origin, search_by_testimony

    rng, seconds = np.random.default_rng(6), defaultdict(list)
    truth, signatures = simulate.gallery(rng, FACES, 0.6, simulate.correlation(rng), np.arange(WIDTH))
    look = rng.standard_normal((FACES, LOOK_WIDTH), np.float32) / LOOK_WIDTH**0.5
    gallery = large_gallery(replace(signatures, look=look))
    ranker, more = Ranker.current(gallery), {"height": [170, 180], "marks": "scar on the cheek"}
    witnesses = [interviewed(ranker, face, truth[:REFERENCES], 1, rng) for face in truth[-WITNESSES:]]
    witnesses = [replace(each, descriptors={**each.descriptors, **more}) for each in witnesses]

    def timed(name: str, witness: Any, where: dict[str, str]) -> None:
        start = time.process_time()
        origin = Origin(gallery, None, "benchmark", "Benchmark", where=read_where(where.items()))
        assert search_by_testimony(origin, [witness]).candidate_count
        seconds[name].append(time.process_time() - start)

    for witness in witnesses:
        timed("None, before the gallery had fields", witness, {})
    add_records(gallery, rng)
    timed(
        "All five, in a process's first search, which reads the fields", witnesses[0], [*FILTERS.values()][-1]
    )
    for witness in witnesses:
        for name, where in FILTERS.items():
            timed(name, witness, where)
    quartiles = {name: 1000 * np.percentile(each, [50, 25, 75]) for name, each in seconds.items()}
    return [
        [name, "{:,.0f} ({:,.0f} to {:,.0f})".format(*each) if len(seconds[name]) > 1 else f"{each[0]:,.0f}"]
        for name, each in quartiles.items()
    ]


if __name__ == "__main__":
    with installation():
        rows = measure()
    measured = (
        f"A stored search of {FACES:,} simulated people with full records, for {WITNESSES} simulated "
        "witnesses who give a whole interview, with a height and a mark."
    )
    caveat = "These are CPU times on one core of an AMD EPYC with SQLite, while the machine did other work."
    header = ["Filters", "Milliseconds, median (quartiles)"]
    command = "OMP_NUM_THREADS=1 python -m benchmarks.filter_speed"
    publish("filter-speed", Table(measured, header, rows, caveat, command))
