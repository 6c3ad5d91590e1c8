"""Times `backup` and `restore` beside tar on the same home, and `erase` beside SQLite's VACUUM.

python -m benchmarks.keeping_speed [--size 40000] [--runs 3] [--home FOLDER]

A home that is named is kept, and used again. 400,000 subjects need 50 GB of disk.
"""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

import django

from benchmarks.support import semface, show

VACUUM = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('VACUUM')"


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds of processor time, and by the clock. Earlier writes reach the disk first."""
    os.sync()
    began, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    work()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.monotonic() - began


def run(*command: object) -> Callable[[], object]:
    return partial(subprocess.run, list(map(str, command)), check=True)


def steps(home: Path, folder: Path, gallery: str, person: str) -> Iterator[tuple[str, Callable[[], object]]]:
    (folder / "unpacked").mkdir()
    yield "`tar -c`", run("tar", "-cf", folder / "home.tar", "-C", home, ".")
    yield "`backup`", partial(semface, "backup", folder / "first")
    yield "`tar -x`", run("tar", "-xf", folder / "home.tar", "-C", folder / "unpacked")
    (folder / "home.tar").unlink()
    yield "`restore`", partial(semface, "restore", folder / "first", SEMFACE_HOME=str(folder / "restored"))
    yield "`VACUUM`", run(sys.executable, "-c", VACUUM, folder / "unpacked" / "semface.sqlite3")
    shutil.rmtree(folder / "unpacked")
    shutil.rmtree(folder / "restored")
    yield "`backup`, with no new file", partial(semface, "backup", folder / "later")
    yield "`erase`", partial(semface, "erase", gallery, person, "--yes")
    key = semface("backup_key").split()[-1]
    yield "`backup`, encrypted", partial(semface, "backup", folder / "encrypted", SEMFACE_BACKUP_KEY=key)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=40_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--home", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = options.home or Path(scratch, "home")
        os.environ |= {
            "SEMFACE_HOME": str(home),
            "SEMFACE_DATABASE_URL": "",
            "DJANGO_SETTINGS_MODULE": "semface_site.settings",
        }
        semface(*(["migrate"] if home.exists() else ["demo", "--no-serve"]))
        django.setup()
        from benchmarks.scale import growth
        from records.gallery.models import Gallery

        gallery, timings = Gallery.objects.get(), defaultdict(list)
        if gallery.subjects.count() < 0.99 * options.size:
            growth.grow(gallery, options.size)
            semface("retrain", gallery)
        people = list(
            gallery.subjects.order_by("-pk").values_list("key", flat=True)[: 97 * options.runs : 97]
        )
        django.db.connection.close()
        for person in people:
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                for name, work in steps(home, Path(folder), gallery.name, person):
                    timings[name].append(timed(work))
                    print(name, *(f"{each:.1f}" for each in timings[name][-1]), file=sys.stderr, flush=True)
    rows = [
        [
            name,
            *(f"{median(each):.1f} ({min(each):.1f} to {max(each):.1f})" for each in zip(*runs, strict=True)),
        ]
        for name, runs in timings.items()
    ]
    show(["Seconds", "Processor", "Clock"], rows)


if __name__ == "__main__":
    main()
