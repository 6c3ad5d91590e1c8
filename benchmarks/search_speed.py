"""Ranking a million signatures beside SciPy's Pearson cdist and a sort: python -m benchmarks.search_speed

Times are CPU time of this process, so run it with OMP_NUM_THREADS=1. The two sides take turns.
"""

import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.support import show
from benchmarks.witnesses import installation
from semface_core.attributes import KEYS
from semface_core.search import bayes, evidence, interview, paper, simulate
from semface_core.search.index import SearchIndex
from semface_core.search.probe import WIDTH, Noise, Probe
from semface_core.types import Floats, Signatures

FACES, WITNESSES, TOP = 1_000_000, 40, 100
NOISE = Noise.uniform(0.7, 0.55)
PEER = "SciPy's `cdist` and `argsort`"


def witness(number: int, face: Floats, references: Floats, rng: np.random.Generator) -> Probe:
    """In turn: sound, two attributes mirrored, two swapped, and only one answer in six given."""
    wrong, face = rng.choice(20, 2, replace=False), face.copy()
    face[wrong] *= -1 if number % 4 == 1 else 1
    oracle = simulate.oracle(rng, face, references, NOISE)
    oracle[wrong] *= -1 if number % 4 == 2 else 1
    oracle[rng.random(oracle.shape) < (5 / 6 if number % 4 == 3 else 0)] = 0
    return simulate.form(oracle, np.arange(10))


def api_search(signatures: Signatures) -> Callable[[Probe], Any]:
    """Posts to the API through all of Django's middleware, on the default database."""
    from django.db import connection, transaction
    from django.test import Client
    from django.urls import reverse

    from records.accounts.models import Role, User
    from records.gallery.models import Gallery
    from tests.search.support import REFERENCES, publish

    gallery = Gallery.objects.create(name="large")
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(
            "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < %s) "
            "INSERT INTO gallery_subject "
            "(id, gallery_id, name, role, is_synthetic, is_restricted, revision, created_at) "
            "SELECT id, %s, id, iif(id <= %s, 'reference', 'search'), 0, 0, 0, datetime() FROM n",
            [len(signatures), gallery.pk, REFERENCES],
        )
    publish(gallery, np.arange(1, len(signatures) + 1), signatures)
    client, url = Client(HTTP_HOST="localhost"), reverse("api:new_search", args=[gallery.pk])
    client.force_login(User.objects.create(username="researcher", role=Role.RESEARCHER))

    def search(probe: Probe) -> Any:
        answers = [
            {"attribute": KEYS[column], "reference": int(row) + 1, "answer": "more" if answer > 0 else "less"}
            for column, row, answer in zip(probe.attribute, probe.reference, probe.answer, strict=True)
        ]
        result = client.post(
            url, {"witnesses": [{"answers": answers}]}, content_type="application/json"
        ).json()
        assert len(result["candidates"]) == TOP
        return result

    return search


def main() -> None:
    rng, seconds = np.random.default_rng(6), defaultdict(list)
    correlation = simulate.correlation(rng)
    sd = rng.choice([0.35, 0.6, 0.7, 0.85], (FACES, 1), p=[0.05, 0.45, 0.35, 0.15]) * rng.uniform(
        0.85, 1.1, WIDTH
    )
    sd[:12] = 0.3
    truth, signatures = simulate.gallery(rng, FACES, sd, correlation)
    references, table = signatures.select(np.arange(12)), signatures.mean[:, :20].astype(float, order="C")
    probes = [witness(number, truth[12 + number], truth[:12], rng) for number in range(WITNESSES)]

    def timed(name: str, call: Callable[[], Any]) -> Any:
        start = time.process_time()
        result = call()
        seconds[name].append(time.process_time() - start)
        return result

    def ours(probe: Probe, index: SearchIndex, top: int | None = TOP) -> Any:
        likelihood = bayes.likelihood_of(evidence.from_answers(probe, references, NOISE), index)
        return bayes.rank(likelihood, index, top).rows[:TOP]

    def peer(ratings: Floats) -> Any:
        return np.argsort(cdist(ratings[None], table, "correlation")[0])

    tracemalloc.start()
    ours(probes[0], SearchIndex(signatures, np.arange(12, FACES)))
    peak = tracemalloc.get_traced_memory()[1] + signatures.mean.nbytes + signatures.sd.nbytes
    tracemalloc.stop()

    index, same = SearchIndex(signatures, np.arange(12, FACES)), 0
    timed("`bayes`, first search of a snapshot", partial(ours, probes[0], index))
    with installation():
        through_api = api_search(signatures)
        timed("`bayes` through the API, first search of a process", partial(through_api, probes[0]))
        for number, probe in enumerate(probes):
            # Twice, because SciPy's first call pays for fresh memory.
            peer(ratings := truth[12 + number, :20].astype(float))
            timed(PEER, partial(peer, ratings))
            found = timed("`bayes`, from answers to the top 100", partial(ours, probe, index))
            timed("`bayes` through the API, result stored", partial(through_api, probe))
            same += (
                found == timed("The full likelihood of every face", partial(ours, probe, index, None))
            ).all()
            if number < 5:
                timed("`paper`", partial(paper.rank, paper.elo_probe(probe, references), index, TOP))
                short = interview.ShortInterview(references, index.population, NOISE, range(20))
                timed("Choosing an interview's next question", short.next_question)

    rows = [
        [
            name,
            f"{1000 * np.median(each):,.1f} ({1000 * min(each):,.1f} to {1000 * max(each):,.1f})",
            f"{min(seconds[PEER]) / np.median(each):,.1f}",
        ]
        for name, each in seconds.items()
    ]
    show(["What", "Milliseconds, median (range)", "SciPy's fastest run over this median"], rows)
    print(f"The same top {TOP}, in the same order, as the full likelihood: {same} of {WITNESSES} witnesses.")
    print(f"Peak memory of a first search, with the signatures themselves: {peak / 1e6:.0f} MB.")


if __name__ == "__main__":
    main()
