"""Caches that hold something of a person.

Each is keyed so that it never serves an erased person. Emptying it stops a process from holding one.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")

_clearers: list[Callable[[], None]] = []


def personal_cache(maxsize: int) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """`functools.lru_cache`, emptied after every erasure."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        cached = lru_cache(maxsize)(function)
        _clearers.append(cached.cache_clear)
        return cast(Callable[P, R], cached)

    return decorate


def clear_personal_caches() -> None:
    for clear in _clearers:
        clear()
