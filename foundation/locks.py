"""Letting an erasure run with no other transaction beside it. docs/architecture.md gives the order of locks.

SQLite has one writer at a time anyway. On PostgreSQL every transaction begins by taking a lock that all
share, and an erasure takes it for itself.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from django.db import connection, transaction

from foundation.outages import met_an_erasure

P = ParamSpec("P")
R = TypeVar("R")

KEY = int.from_bytes(b"semface")
SHARE, TAKE = f"SELECT pg_advisory_xact_lock_shared({KEY})", f"SELECT pg_advisory_xact_lock({KEY})"


@contextmanager
def alone() -> Iterator[None]:
    """Make it the outermost transaction: two that already share the lock would wait for each other."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute(TAKE)
        yield


def despite_erasures(work: Callable[P, R]) -> Callable[P, R]:
    """For work that reads at length outside a transaction, and writes only at its end.

    If an erasure takes what it was using, it runs again inside one, where no erasure can.
    """

    @wraps(work)
    def attempt(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return work(*args, **kwargs)
        except Exception as error:
            if not met_an_erasure(error):
                raise
        with transaction.atomic():
            return work(*args, **kwargs)

    return attempt


def share_in_every_transaction(connection: Any, **_signal: Any) -> None:
    if connection.vendor == "postgresql" and _share_first not in connection.execute_wrappers:
        connection.execute_wrappers.insert(0, _share_first)


def _share_first(execute: Callable[..., Any], sql: str, params: Any, many: bool, context: Any) -> Any:
    database = context["connection"]
    is_first = database.in_atomic_block and database.connection.info.transaction_status.name == "IDLE"
    if is_first and sql != TAKE:
        with database.wrap_database_errors:
            database.connection.execute(SHARE)
    return execute(sql, params, many, context)
