"""Every route, with the valid request that the tests make of it, as an administrator."""

import statistics
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from django.db import connection

from benchmarks.scale.timing import Timing, seconds
from records.accounts.models import User
from records.gallery.models import Gallery
from tests.access.calls import bundle_of, calls_on, prepared
from tests.access.world import Route, World, is_refusal

REPEATS = 3


def time_routes(gallery: Gallery, bundle: Path) -> Iterator[tuple[str, Timing]]:
    """The gallery serves as a casework one first. That case's disclosure bundle is left at `bundle`."""
    owner = User.objects.get(username="demo")
    for purpose in (Gallery.Purpose.CASEWORK, Gallery.Purpose.RESEARCH):
        gallery.purpose, gallery.asks_general_descriptors = purpose, False
        gallery.save(update_fields=["purpose", "asks_general_descriptors"])
        world = World(gallery, owner)
        for route, method in list(calls_on(world)):
            runs = [_time_once(world, route, method) for _ in range(1 + REPEATS)]
            warm = statistics.median(took for took, _queries in runs[1:])
            yield f"{method} `{route.name}`", Timing(runs[0][0], warm, runs[-1][1])
        if world.case:
            bundle.write_bytes(bundle_of(world))
    assert "torch" not in sys.modules, "A page imported torch."


def _time_once(world: World, route: Route, method: str) -> tuple[float, int]:
    queries = 0

    def count(execute: Callable[..., object], *arguments: object) -> object:
        nonlocal queries
        queries += 1
        return execute(*arguments)

    def read() -> None:
        response = send()
        response.getvalue()
        assert response.status_code < 400, f"{method} {route.name}: {response.status_code}"
        assert not is_refusal(response), f"{method} {route.name} was refused."

    with prepared(world, route, method) as send, connection.execute_wrapper(count):
        return seconds(read), queries
