"""Searching a million people beside FAISS's exact inner product: python -m benchmarks.search_speed

Times are CPU time of this process, so run it with OMP_NUM_THREADS=1. The two sides take turns.
"""

import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import faiss
import numpy as np

from benchmarks.publishing import publish
from benchmarks.witnesses import installation
from semface_core.attributes import GENERAL_KEYS, KEYS
from semface_core.figures import Table
from semface_core.search import interview, probe, simulate
from semface_core.search.probe import WIDTH, Noise
from semface_core.search.testimony import Screen, Testimony
from semface_core.types import LOOK_WIDTH, Floats, Signatures
from semface_core.words.reading import read

FACES, REFERENCES, WITNESSES, TOP = 1_000_000, 300, 12, 100
PEER, PEER_WIDTH = "FAISS `IndexFlatIP`, one vector of 768 each", 768
STATEMENT = "Curly hair, big ears, a double chin and no earrings."


def large_gallery(signatures: Signatures) -> Any:
    """Subject ids are rows, counted from 1."""
    from django.db import connection, transaction

    from records.gallery.models import Gallery, Subject
    from tests.search.support import publish as publish_snapshot

    gallery, count = Gallery.objects.create(name="large"), len(signatures)
    Subject.objects.create(pk=1, gallery=gallery, name="1", role="reference")
    varying = dict.fromkeys(("id", "key", "name"), "n") | {
        "role": f"iif(n <= {REFERENCES}, 'reference', 'search')"
    }
    columns = {
        f'"{field.column}"': varying.get(field.name, f'"{field.column}"') for field in Subject._meta.fields
    }
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(
            f"WITH RECURSIVE numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < {count}) "
            f"INSERT INTO gallery_subject ({', '.join(columns)}) "
            f"SELECT {', '.join(columns.values())} FROM numbers, gallery_subject WHERE id = 1"
        )
    publish_snapshot(gallery, np.arange(1, count + 1), signatures, REFERENCES)
    return gallery


def interviewed(
    ranker: Any, face: Floats, references: Floats, screens: int, rng: np.random.Generator
) -> Testimony:
    """A statement, nine plain answers, picks from screens of 30, and 30 chosen comparisons."""
    scale, interviewer = ranker.weigher.model, ranker.interviewer(range(1, REFERENCES + 1))
    ratings = dict(zip(KEYS, np.rint(scale.centre + scale.unit * face).clip(1, 7).tolist(), strict=True))
    plain = {key: ratings[key] for key in (*GENERAL_KEYS, "facial_hair", "forehead_hair", "spectacles")}
    witness, distance = (
        Testimony(statement=read(STATEMENT), descriptors=plain),
        ((references - face) ** 2).sum(axis=1),
    )
    for _ in range(screens):
        shown = interviewer.next_screen(witness)
        picked = sorted(shown, key=lambda pk: distance[pk - 1])[:5]
        witness = replace(witness, screens=[*witness.screens, Screen(shown, tuple(picked))])
    oracle = simulate.oracle(rng, face, references, Noise.uniform(0.5, 0.3))
    return interview.replay(interviewer, witness, dict(zip(KEYS, oracle, strict=True)), 30)


def api_search(gallery: Any) -> Callable[[Testimony], Any]:
    """Posts to the API through all of Django's middleware, on the default database."""
    from django.test import Client
    from django.urls import reverse

    from records.accounts.models import Role, User

    client, url = Client(HTTP_HOST="localhost"), reverse("api:new_search", args=[gallery.pk])
    client.force_login(User.objects.create(username="researcher", role=Role.RESEARCHER))

    def search(witness: Testimony) -> None:
        answers = [
            {"attribute": key, "reference": face, "answer": "more" if answer == probe.MORE else "less"}
            for key, face, answer in witness.comparisons
        ]
        body = witness.as_json() | {"statement": STATEMENT, "answers": answers}
        assert client.post(url, {"witnesses": [body]}, content_type="application/json").json()["candidates"]

    return search


def measure() -> None:
    from retrieval.searches.probes import of_witnesses
    from retrieval.searches.ranker import Ranker

    rng, seconds = np.random.default_rng(6), defaultdict(list)
    sd = rng.choice([0.55, 0.65, 0.85], (FACES, 1), p=[0.45, 0.45, 0.1])
    truth, signatures = simulate.gallery(rng, FACES, sd, simulate.correlation(rng), np.arange(WIDTH))
    look = rng.standard_normal((FACES, LOOK_WIDTH), np.float32) / LOOK_WIDTH**0.5
    gallery = large_gallery(replace(signatures, look=look))
    peer, vectors = faiss.IndexFlatIP(PEER_WIDTH), rng.standard_normal((FACES // 10, PEER_WIDTH), np.float32)
    peer.add(np.tile(vectors, (10, 1)))

    def timed(name: str, call: Callable[[], Any]) -> Any:
        start = time.process_time()
        result = call()
        seconds[name].append(time.process_time() - start)
        return result

    def ours(witness: Testimony, top: int | None = TOP) -> Any:
        return Ranker.current(gallery).rank(of_witnesses([witness]), top, outlook=False).subject_ids[:TOP]

    tracemalloc.start()
    first = Testimony(descriptors=dict.fromkeys(KEYS, 4), screens=[Screen(tuple(range(1, 31)), (1, 2))])
    timed("The first search of a process, which loads the snapshot", partial(ours, first))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    ranker, through_api, exact = Ranker.current(gallery), api_search(gallery), 0
    for number in range(WITNESSES):
        face = truth[REFERENCES + number]
        one, three = (interviewed(ranker, face, truth[:REFERENCES], screens, rng) for screens in (1, 3))
        timed(PEER, partial(peer.search, vectors[number : number + 1], TOP))
        found = timed("A full search: statement, plain answers, picks and 30 comparisons", partial(ours, one))
        timed("With three screens of picks", partial(ours, three))
        timed(
            "A full search through the API, with its outlook and the stored list", partial(through_api, one)
        )
        exact += (found == ours(one, None)).all()

    def row(name: str, each: list[float]) -> list[str]:
        spread = f"{1000 * np.median(each):,.0f} ({1000 * min(each):,.0f} to {1000 * max(each):,.0f})"
        return [name, spread, f"{np.median(seconds[PEER]) / np.median(each):.1f}"]

    measured = (
        f"The top {TOP} of a million simulated people, each with a signature and a look, for {WITNESSES} "
        f"simulated witnesses. {exact} of their lists were the same, in order, as when nothing is "
        f"skipped. A first search peaks at {peak / 1e6:,.0f} MB of arrays, the snapshot included."
    )
    caveat = (
        "These are CPU times on one core of an AMD EPYC, taken in turns while the machine did other work."
    )
    header = ["What", "Milliseconds, median (range)", "Times as fast as FAISS"]
    rows = [row(*each) for each in seconds.items()]
    publish(
        "search-speed",
        Table(measured, header, rows, caveat, "OMP_NUM_THREADS=1 python -m benchmarks.search_speed"),
    )


if __name__ == "__main__":
    with installation():
        measure()
