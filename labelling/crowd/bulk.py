"""Rows of numbers in and out of the database, many times faster than through model instances."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, repeat
from typing import Any

import numpy as np
from django.db import connection, models

from semface_core.types import Ints

ROWS_PER_READ = 100_000
IMPORT_CACHE_KIB = 300_000


def integer_columns(rows: models.QuerySet[Any], *fields: str) -> Ints:
    """The primary key and these fields, an array each, in order of key."""
    parts, last, width = [], 0, len(fields) + 1
    with connection.cursor() as cursor:
        while True:
            page = rows.filter(pk__gt=last).order_by("pk").values_list("pk", *fields)[:ROWS_PER_READ]
            cursor.execute(*page.query.sql_with_params())
            parts.append(np.fromiter(chain.from_iterable(cursor.fetchall()), np.int64).reshape(-1, width).T)
            if parts[-1].shape[1] < ROWS_PER_READ:
                return np.concatenate(parts, axis=1)
            last = int(parts[-1][0, -1])


def insert(
    model: type[models.Model],
    columns: Mapping[str, np.ndarray],
    *,
    replacing: Sequence[str] = (),
    **shared: Any,
) -> None:
    """A row per entry of the numeric `columns`. It overwrites a row with the same values of `replacing`."""
    fields = {field.name: field for field in model._meta.fields}
    quoted = {name: connection.ops.quote_name(str(field.column)) for name, field in fields.items()}
    names = [quoted[name] for name in (*columns, *shared)]
    sql = f"INSERT INTO {model._meta.db_table} ({','.join(names)}) VALUES ({','.join(['%s'] * len(names))})"
    if replacing:
        keys = ",".join(quoted[name] for name in replacing)
        updates = ",".join(f"{name} = excluded.{name}" for name in names)
        sql += f" ON CONFLICT ({keys}) DO UPDATE SET {updates}"
    constants = [repeat(fields[name].get_db_prep_save(value, connection)) for name, value in shared.items()]
    with connection.cursor() as cursor:
        cursor.executemany(
            sql, list(zip(*(column.tolist() for column in columns.values()), *constants, strict=False))
        )


@contextmanager
def large_cache() -> Iterator[None]:
    """With its usual 2 MB, SQLite writes each index page out again and again during a long transaction."""
    if connection.vendor != "sqlite":
        yield
        return
    with connection.cursor() as cursor:
        usual = cursor.execute("PRAGMA cache_size").fetchone()[0]
        cursor.execute(f"PRAGMA cache_size = -{IMPORT_CACHE_KIB}")
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA cache_size = {usual}")
