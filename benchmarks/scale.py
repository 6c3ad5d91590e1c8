"""Times every page, API route and command as a gallery grows from 400 to 400,000 subjects.

python -m benchmarks.scale [--sizes 400 40000] [--home FOLDER]

The largest size needs 10 GB of disk. With --home the installation is kept, and a later run starts from it.
"""

import argparse
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import django
import numpy as np

REPEATS = 3
USUAL = {"labels": 20_000, "labelled": 100, "audit events": 10_000}
MANAGE = Path(__file__).resolve().parents[1] / "manage.py"


@dataclass(frozen=True)
class Timing:
    first: float
    warm: float
    queries: int | None = None

    def __str__(self) -> str:
        first = f" ({self.first * 1000:,.0f})" if self.first > max(2 * self.warm, 0.25) else ""
        return f"{self.warm * 1000:,.0f}{first}"


def clock() -> float:
    """CPU time of this process and its finished children, which other work inflates little."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds(action: Callable[[], object]) -> float:
    started = clock()
    action()
    return clock() - started


def semface(*arguments: object) -> None:
    done = subprocess.run([sys.executable, MANAGE, *map(str, arguments)], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode()[-2000:]


def grow(size: int) -> Iterator[tuple[str, Timing]]:
    from benchmarks import large_gallery
    from records.accounts.models import AuditEvent
    from records.gallery.models import Gallery
    from records.jobs.queue import finishing_jobs

    gallery, rng = Gallery.objects.get(), np.random.default_rng(size)
    if gallery.subjects.count() >= size:
        return
    factor = 1 if size <= 400 else 10
    large_gallery.add_subjects(gallery, size - gallery.subjects.count(), rng)
    large_gallery.add_audit_events(factor * USUAL["audit events"] - AuditEvent.objects.count())
    labelled = list(
        gallery.subjects.order_by("pk").values_list("pk", flat=True)[: factor * USUAL["labelled"]]
    )
    with finishing_jobs():
        missing = factor * USUAL["labels"] - gallery.comparisons.count()
        large_gallery.add_labels(labelled, gallery, max(missing, 200), rng)
    took = seconds(partial(semface, "retrain", gallery.name, "--force"))
    yield "`retrain`", Timing(took, took)


def time_request(send: Callable[[], object]) -> Timing | None:
    """Each request is rolled back, so that all meet the same data. None if the route refuses it."""
    from django.db import connection, transaction

    times, queries = [], []

    def count(execute: Callable[..., object], *arguments: object) -> object:
        queries.append(1)
        return execute(*arguments)

    while len(times) <= REPEATS and sum(times[1:]) < 2:
        queries.clear()
        with transaction.atomic(), connection.execute_wrapper(count):
            started = clock()
            response = send()
            response.getvalue()
            times.append(clock() - started)
            transaction.set_rollback(True)
        assert response.status_code != 500, response
        if response.status_code >= 400:
            return None
    return Timing(times[0], statistics.median(times[1:]), len(queries))


def time_routes() -> Iterator[tuple[str, Timing]]:
    """As an administrator: on a research gallery first, then as casework for the routes that need a case."""
    from django.test import Client

    from records.accounts.models import User
    from records.gallery.models import Gallery
    from tests.access.world import World, routes

    owner, timed = User.objects.get(username="demo"), set()
    for purpose in (Gallery.Purpose.RESEARCH, Gallery.Purpose.CASEWORK):
        Gallery.objects.update(purpose=purpose, asks_general_descriptors=False)
        world = World(Gallery.objects.get(), owner)
        bodies = request_bodies(world)
        for route in routes():
            url = world.url(route)
            for method in route.methods if url else ():
                name = f"{method} `{route.name}`"
                body = bodies.get(route.name) if method == "POST" else None
                if name in timed or (method == "POST" and not body and name.replace("POST", "GET") in timed):
                    continue
                client = Client()
                client.force_login(owner)
                options = (
                    {"content_type": "application/json"}
                    if url.startswith("/api/") and method != "GET"
                    else {}
                )
                if timing := time_request(
                    partial(getattr(client, method.lower()), url, body or {}, **options)
                ):
                    timed.add(name)
                    yield name, timing
    Gallery.objects.update(purpose=Gallery.Purpose.RESEARCH)
    yield from time_witness(owner)
    assert "torch" not in sys.modules, "A page imported torch."


def time_witness(interviewer: object) -> Iterator[tuple[str, Timing]]:
    from records.gallery.models import Gallery
    from tests.interviews.support import respondent

    witness = respondent(Gallery.objects.get(), interviewer).describe()
    witness.answer(witness.ask(), "more")
    yield "POST `api:witness_question`", time_request(partial(witness.post, "question"))
    yield "POST `api:witness_answers`", time_request(partial(witness.answer, witness.ask(), "less"))


def request_bodies(world: object) -> dict[str, dict[str, object]]:
    answers = [
        {"attribute": key, "reference": face.pk, "answer": answer}
        for key, face, answer in ten_face_form(world.gallery)
    ]
    return {
        "api:new_search": {"witnesses": [{"answers": answers}]},
        "api:interviews": {"gallery": world.gallery.pk, "form": "ten_faces"},
        "api:duplicate": {"same_person": True},
        "api:person_look_up": {"name": "generated-000200"},
        "crowd:answers": {"pair": world.values["pair_id"], "outcome": 1},
    }


def ten_face_form(gallery: object) -> list[tuple[str, object, str]]:
    from tests.search.support import statements

    faces = {face.pk: face for face in gallery.subjects.references().order_by("pk")[:10]}
    remembered = statements(gallery, gallery.subjects.searchable().earliest("pk").name)
    return [(key, faces[pk], "more" if sign > 0 else "less") for key, pk, sign in remembered if pk in faces]


def time_commands(folder: Path) -> Iterator[tuple[str, Timing]]:
    from records.gallery.enrolment import encode_jpeg
    from records.gallery.models import Gallery
    from semface_core import synthetic

    gallery = Gallery.objects.get()
    form = ten_face_form(gallery)
    first, second = form[0][1].name, form[1][1].name
    rows = [f"w,{key},{face.name},{answer}" for key, face, answer in form]
    (folder / "answers.csv").write_text("\n".join(["witness,attribute,reference,answer", *rows]))
    names = ",".join(face.name for _key, face, _answer in form[:10])
    signs = [
        ",".join("1" if answer == "more" else "-1" for *_, answer in form[at : at + 10])
        for at in range(0, 200, 10)
    ]
    rows = [f"w,{key},{row}" for (key, *_), row in zip(form[::10], signs, strict=True)]
    (folder / "oracle.csv").write_text("\n".join([f"witness,attribute,{names}", *rows]))
    rows = [f"{folder.name}-{number},nose_width,{first},{second},{first}" for number in range(10)]
    (folder / "labels.csv").write_text("\n".join(["worker,attribute,left,right,label", *rows]))
    (folder / "newcomer.jpg").write_bytes(
        encode_jpeg(synthetic.sample_faces(1, np.random.default_rng())[0].image)
    )
    commands = {
        "`retrain`, after a few more labels": ("retrain", gallery.name),
        "`rank`, one witness": ("rank", gallery.name, folder / "answers.csv", "--top", 100),
        "`replay_interviews`, one witness": (
            *("replay_interviews", gallery.name, folder / "oracle.csv"),
            *("--questions", 20, "--top", 100),
        ),
        "`signatures`": ("signatures", gallery.name),
        "`export_labels`": ("export_labels", gallery.name),
        "`verify_audit`": ("verify_audit",),
        "`create_user`": ("create_user", folder.name, "--role", "researcher"),
        "`purge`": ("purge",),
        "`enrol`, one photo": ("enrol", gallery.name, folder / "newcomer.jpg"),
        "`import_comparisons`, ten rows": ("import_comparisons", gallery.name, folder / "labels.csv"),
        "`erase`": ("erase", gallery.name, "newcomer", "--yes"),
    }
    for name, arguments in commands.items():
        took = seconds(partial(semface, *arguments))
        yield name, Timing(took, took)


def print_table(results: dict[int, dict[str, Timing]]) -> None:
    names = {name: timing for timings in results.values() for name, timing in timings.items()}
    print("| Route or command |", " | ".join(f"{size:,}" for size in results), "| Queries |")
    print("|---|" + "--:|" * (len(results) + 1))
    for name in sorted(names, key=lambda name: (names[name].queries is None, -names[name].warm)):
        row = [timings.get(name) for timings in results.values()]
        queries = dict.fromkeys(
            str(timing.queries) for timing in row if timing and timing.queries is not None
        )
        print(f"| {name} |", " | ".join(str(timing or "") for timing in row), f"| {', '.join(queries)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[400, 40_000, 400_000])
    parser.add_argument("--home", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {
            "SEMFACE_HOME": str(options.home or Path(scratch) / "home"),
            "SEMFACE_REQUESTS_PER_MINUTE": "0",
            "DJANGO_SETTINGS_MODULE": "semface_site.settings",
        }
        semface("demo", "--no-serve")
        django.setup()
        django.conf.settings.ALLOWED_HOSTS.append("testserver")
        results = {}
        for size in sorted(options.sizes):
            results[size] = {}
            for stage in (grow(size), time_routes(), time_commands(Path(tempfile.mkdtemp(dir=scratch)))):
                for name, timing in stage:
                    results[size][name] = timing
                    print(size, name, timing, timing.queries, file=sys.stderr, flush=True)
        print_table(results)


if __name__ == "__main__":
    main()
