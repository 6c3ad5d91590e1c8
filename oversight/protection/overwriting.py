"""A deleted row stays readable in the database's files until its page and the log are written over."""

import subprocess
import sys
import time
from collections.abc import Collection
from typing import Any

from django.db import OperationalError, connection
from django.utils.translation import gettext as _

from oversight.protection import scrubbing
from semface_core.errors import SemFaceError

PATIENCE_SECONDS = 5
LOCK_NOT_AVAILABLE = "55P03"
SMALL_TABLE = "django_content_type"
NEW_TRANSACTION = "SELECT pg_current_xact_id()::xid::text"


class DatabaseBusyError(Exception):
    def __init__(self) -> None:
        super().__init__(
            _(
                "The traces cannot be overwritten while the database server holds on to the old rows: for a "
                "transaction that is still open or, on PostgreSQL, for a replica. SemFace keeps trying."
            )
        )


def size(tables: Collection[str]) -> int:
    """How many bytes `overwrite` would go through, while writers wait."""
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
        _scrub_sqlite(cursor)
        return ""


def _scrub_sqlite(cursor: Any) -> None:
    # Once most of the file is free, as after a large gallery's expiry, shrinking it costs little.
    if 2 * _one(cursor, "PRAGMA freelist_count") > _one(cursor, "PRAGMA page_count"):
        cursor.execute("VACUUM")
    script = [
        sys.executable,
        "-I",
        scrubbing.__file__,
        connection.settings_dict["NAME"],
        str(PATIENCE_SECONDS),
    ]
    ended = subprocess.run(script, capture_output=True, text=True)
    if ended.returncode == scrubbing.BUSY:
        raise DatabaseBusyError
    if ended.returncode:
        cause = ended.stderr.strip().rpartition("\n")[2]
        raise SemFaceError(_("The traces could not be overwritten: %s") % cause)


def _rewrite_postgresql(cursor: Any, tables: Collection[str]) -> str:
    cursor.execute(f"SET lock_timeout = '{PATIENCE_SECONDS}s'")
    try:
        # A small table shows whether rewriting the large ones would be in vain.
        erased_before = _one(cursor, NEW_TRANSACTION)
        for table in (SMALL_TABLE, *tables):
            _rewrite_table(cursor, table, erased_before)
        owns = "SELECT pg_has_role(datdba, 'USAGE') FROM pg_database WHERE datname = current_database()"
        if not _one(cursor, owns):
            return _("SemFace's role does not own the database, so PostgreSQL's statistics may keep traces.")
        # The planner's statistics quote sample values, names among them.
        for table in tables:
            _renew_statistics(cursor, table)
        _rewrite_table(cursor, "pg_statistic", _one(cursor, NEW_TRANSACTION))
    except OperationalError as error:
        if getattr(error.__cause__, "sqlstate", "") == LOCK_NOT_AVAILABLE:
            raise DatabaseBusyError from error
        raise
    finally:
        cursor.execute("RESET lock_timeout")
    return ""


def _rewrite_table(cursor: Any, table: str, erased_before: str) -> None:
    """VACUUM silently copies a deleted row that any transaction or replica, of any role, might still see.

    It records the oldest such transaction as the table's `relfrozenxid`, which tells whether it did.
    """
    is_clean = "SELECT age(relfrozenxid) <= age(%s::xid) FROM pg_class WHERE oid = quote_ident(%s)::regclass"
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        cursor.execute(f"VACUUM FULL {connection.ops.quote_name(table)}")
        if _one(cursor, is_clean, [erased_before, table]):
            return
        if time.monotonic() > deadline:
            raise DatabaseBusyError
        time.sleep(0.25)


def _renew_statistics(cursor: Any, table: str) -> None:
    name = connection.ops.quote_name(table)
    if _one(cursor, f"SELECT EXISTS (SELECT FROM {name})"):
        cursor.execute(f"ANALYZE {name}")
        return
    # ANALYZE leaves an empty table's old statistics. Setting a column's type, even to the same, drops them.
    sampled = """
        SELECT format('ALTER %%I TYPE %%s', attname, format_type(atttypid, atttypmod))
        FROM pg_attribute JOIN pg_stats USING (attname)
        WHERE attrelid = quote_ident(%s)::regclass AND tablename = %s AND attlen < 0
    """
    cursor.execute(sampled, [table, table])
    if changes := [change for (change,) in cursor.fetchall()]:
        cursor.execute(f"ALTER TABLE {name} {', '.join(changes)}")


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
