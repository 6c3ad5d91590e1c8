"""A deleted row stays readable in the database's files until its page and the log are written over."""

import time
from collections.abc import Collection
from typing import Any

from django.db import OperationalError, connection
from django.utils.translation import gettext as _

PATIENCE_SECONDS = 5
LOCK_NOT_AVAILABLE = "55P03"


class DatabaseBusyError(Exception):
    """An older transaction can still see the deleted rows."""


def size(tables: Collection[str]) -> int:
    """How many bytes `overwrite` would copy, while writers wait."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            query = "SELECT sum(pg_total_relation_size(quote_ident(name))) FROM unnest(%s::text[]) AS name"
            return int(_one(cursor, query, [list(tables)]) or 0)
        pages = _one(cursor, "PRAGMA page_count") - _one(cursor, "PRAGMA freelist_count")
        return pages * _one(cursor, "PRAGMA page_size")


def overwrite(tables: Collection[str]) -> str:
    """Returns what had to be left, if anything."""
    if connection.in_atomic_block:
        raise DatabaseBusyError
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            return f"{_rewrite_postgresql(cursor, tables)} {_drop_postgresql_log(cursor)}".strip()
        _rewrite_sqlite(cursor)
        return ""


def _rewrite_sqlite(cursor: Any) -> None:
    # secure_delete zeroes a deleted cell, but not the copies that splitting a page once left behind.
    cursor.execute("VACUUM")
    usual = _one(cursor, "PRAGMA busy_timeout")
    # Writers queue behind a checkpoint that waits for a reader, so it must not wait long.
    cursor.execute(f"PRAGMA busy_timeout={1000 * PATIENCE_SECONDS}")
    try:
        if _one(cursor, "PRAGMA wal_checkpoint(TRUNCATE)"):
            raise DatabaseBusyError
    finally:
        cursor.execute(f"PRAGMA busy_timeout={usual}")


def _rewrite_postgresql(cursor: Any, tables: Collection[str]) -> str:
    _outwait_transactions(cursor)
    cursor.execute(f"SET lock_timeout = '{PATIENCE_SECONDS}s'")
    try:
        for table in tables:
            cursor.execute(f"VACUUM (FULL, ANALYZE) {connection.ops.quote_name(table)}")
        # The planner's statistics quote sample values, names among them.
        cursor.execute("VACUUM FULL pg_statistic")
    except OperationalError as error:
        if getattr(error.__cause__, "sqlstate", "") == LOCK_NOT_AVAILABLE:
            raise DatabaseBusyError from error
        raise
    finally:
        cursor.execute("RESET lock_timeout")
    # VACUUM passes over what its role does not own, with only a warning.
    if _one(
        cursor, "SELECT pg_has_role(datdba, 'USAGE') FROM pg_database WHERE datname = current_database()"
    ):
        return ""
    return _("SemFace's role does not own the database, so PostgreSQL's statistics may keep traces.")


def _outwait_transactions(cursor: Any) -> None:
    """VACUUM copies any deleted row that an open transaction might still see."""
    older = """
        SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND backend_type = 'client backend' AND xact_start < %s
    """
    now, deadline = _one(cursor, "SELECT now()"), time.monotonic() + PATIENCE_SECONDS
    while _one(cursor, older, [now]):
        if time.monotonic() > deadline:
            raise DatabaseBusyError
        time.sleep(0.1)


def _drop_postgresql_log(cursor: Any) -> str:
    allowed = """
        SELECT pg_has_role('pg_checkpoint', 'USAGE') AND has_function_privilege('pg_switch_wal()', 'EXECUTE')
        AND current_setting('wal_recycle') = 'off'
    """
    if not _one(cursor, allowed):
        return _(
            "PostgreSQL's write-ahead log keeps traces until the server reuses it. To have it cleared, set "
            "wal_recycle = off and let SemFace's role run CHECKPOINT and pg_switch_wal()."
        )
    cursor.execute("SELECT pg_switch_wal()")
    cursor.execute("CHECKPOINT")
    return ""


def _one(cursor: Any, query: str, params: list[Any] | None = None) -> Any:
    cursor.execute(query, params)
    return cursor.fetchone()[0]
