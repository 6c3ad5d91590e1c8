"""Copying a whole database, between SQLite and PostgreSQL in either direction."""

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.utils import ConnectionHandler

FILE_ALIAS = "file"
ROWS_AT_ONCE = 500


@contextmanager
def sqlite_file(path: Path) -> Iterator[BaseDatabaseWrapper]:
    # A backup is flushed once, when it is whole. Erasure relies on freed pages being zeroed.
    options = {"init_command": "PRAGMA synchronous=OFF; PRAGMA secure_delete=ON"}
    file = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}
    handler = ConnectionHandler({"default": {}, FILE_ALIAS: file})
    connections[FILE_ALIAS] = handler[FILE_ALIAS]
    try:
        yield connections[FILE_ALIAS]
    finally:
        connections[FILE_ALIAS].close()
        del connections[FILE_ALIAS]


@contextmanager
def migrated_copy(path: Path) -> Iterator[BaseDatabaseWrapper]:
    """An earlier version's SQLite file, brought up to date. The file itself stays as it is."""
    with (
        tempfile.TemporaryDirectory() as folder,
        sqlite_file(shutil.copyfile(path, Path(folder, path.name))) as copy,
    ):
        _migrate(copy)
        yield copy


@contextmanager
def frozen_view() -> Iterator[None]:
    """Every query in the block sees the database as the first one did, and no writer waits."""
    # `atomic` would take SQLite's write lock.
    begin = "BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def copy_database(source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    """Replace the target's contents, all or nothing."""
    if source.vendor == target.vendor == "sqlite":
        source.ensure_connection()
        target.ensure_connection()
        with _without_log(target.connection):
            source.connection.backup(target.connection)
        return
    _migrate(target)
    tables = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    with transaction.atomic(using=target.alias), target.cursor() as cursor:
        for statement in target.ops.sql_flush(no_style(), [model._meta.db_table for model in tables]):
            cursor.execute(statement)
        # Foreign keys are checked at the commit, so the order of the tables does not matter.
        for model in tables:
            _copy_rows(model, source, target)
            if isinstance(model._meta.pk, models.AutoField):
                _set_last_id(model, target, _last_id(model, source))
    with target.cursor() as cursor:
        if target.vendor == "postgresql":
            cursor.execute("ANALYZE")


@contextmanager
def _without_log(database: sqlite3.Connection) -> Iterator[None]:
    """In WAL mode each page would be written twice. The rollback journal of an empty database is tiny."""
    [mode] = database.execute("PRAGMA journal_mode").fetchone()
    # The mode cannot change while another connection is open.
    with suppress(sqlite3.OperationalError):
        database.execute("PRAGMA journal_mode=DELETE")
    try:
        yield
    finally:
        database.execute(f"PRAGMA journal_mode={mode}")


def stand_alone(path: Path) -> None:
    """In WAL mode, even reading the file would need to write beside it."""
    with closing(sqlite3.connect(path)) as file:
        file.execute("PRAGMA journal_mode=DELETE")


def _migrate(database: BaseDatabaseWrapper) -> None:
    call_command("migrate", database=database.alias, verbosity=0, interactive=False, skip_checks=True)


def _copy_rows(model: type[models.Model], source: BaseDatabaseWrapper, target: BaseDatabaseWrapper) -> None:
    """By SQL, because saving a model would run its signals and stamp its dates anew."""
    fields = [field for field in model._meta.local_concrete_fields if not field.generated]
    columns = ", ".join(target.ops.quote_name(str(field.column)) for field in fields)
    table = target.ops.quote_name(model._meta.db_table)
    insert = f"INSERT INTO {table} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    stored = model._base_manager.using(source.alias).order_by("pk")
    rows = stored.values_list(*(field.attname for field in fields)).iterator(ROWS_AT_ONCE)

    def prepared(row: tuple[Any, ...]) -> list[Any]:
        return [field.get_db_prep_save(value, target) for field, value in zip(fields, row, strict=True)]

    with target.cursor() as cursor:
        while batch := list(islice(rows, ROWS_AT_ONCE)):
            cursor.executemany(insert, list(map(prepared, batch)))


def _last_id(model: type[models.Model], database: BaseDatabaseWrapper) -> int:
    """The last ever given out. An erased person's id stays in the audit log, and must never be reused."""
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        else:
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", _id_column(model))
        given = cursor.fetchone()[0] or 0
    highest = model._base_manager.using(database.alias).aggregate(highest=models.Max("pk"))["highest"]
    return max(given, highest or 0)


def _set_last_id(model: type[models.Model], database: BaseDatabaseWrapper, last_id: int) -> None:
    with database.cursor() as cursor:
        if database.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [model._meta.db_table, last_id])
        else:
            cursor.execute(
                "SELECT setval(pg_get_serial_sequence(%s, %s), %s, false)", [*_id_column(model), last_id + 1]
            )


def _id_column(model: type[models.Model]) -> list[str]:
    return [model._meta.db_table, str(model._meta.pk.column)]
