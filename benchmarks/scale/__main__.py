"""Times every page, API route and command as a gallery grows from 400 to 400,000 subjects.

python -m benchmarks.scale [--sizes 400 40000] [--postgresql]

The largest size needs 40 GB of disk.
"""

import argparse
import os
import sys
import tempfile
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import django

from benchmarks.scale.timing import Timing
from benchmarks.support import semface, show
from tests import services


def measure(size: int, folder: Path, server: services.PostgreSQL | None) -> dict[str, Timing]:
    from benchmarks.scale import commands, growth, routes
    from records.gallery.models import Gallery

    gallery, timings = Gallery.objects.get(), {}
    growth.grow(gallery, size)
    os.sync()
    second_database = server.new_database(f"restored_{size}") if server else ""
    for name, timing in chain(
        commands.time_retraining(gallery),
        routes.time_routes(gallery, bundle=folder / "bundle.zip"),
        commands.time_everyday_commands(gallery, folder),
        commands.time_keeping(gallery, folder, second_database),
    ):
        timings[name] = timing
        print(size, name, timing, timing.queries or "", file=sys.stderr, flush=True)
    return timings


def show_tables(results: dict[int, dict[str, Timing]]) -> None:
    largest, sizes = results[max(results)], [f"{size:,}" for size in results]
    commands, requests = [], []
    for name in sorted(largest, key=lambda name: -largest[name].warm):
        row = [timings[name] for timings in results.values()]
        if largest[name].queries is None:
            commands.append([name, *(f"{timing.warm:,.1f}" for timing in row)])
        else:
            requests.append([name, *row, ", ".join(dict.fromkeys(str(timing.queries) for timing in row))])
    show(["Command, seconds", *sizes], commands)
    show(["Request, ms", *sizes, "Queries"], requests)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[400, 40_000, 400_000])
    parser.add_argument("--postgresql", action="store_true", help="On a new local server, not on SQLite.")
    options = parser.parse_args()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        server = stack.enter_context(services.postgresql(durable=True)) if options.postgresql else None
        os.environ |= {
            "SEMFACE_HOME": str(scratch / "home"),
            "SEMFACE_DATABASE_URL": server.url() if server else "",
            "SEMFACE_REQUESTS_PER_MINUTE": "0",
            "DJANGO_SETTINGS_MODULE": "semface_site.settings",
        }
        semface("demo", "--no-serve")
        django.setup()
        django.conf.settings.ALLOWED_HOSTS.append("testserver")
        results = {}
        for size in sorted(options.sizes):
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                results[size] = measure(size, Path(folder), server)
        show_tables(results)


if __name__ == "__main__":
    main()
