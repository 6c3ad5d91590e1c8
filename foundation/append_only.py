"""Database triggers that stop evidence from being changed, whichever code asks.

A model opts in with `forbidden_writes = ("UPDATE",)` or `("UPDATE", "DELETE")`.
"""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.db import connections

POSTGRESQL_FUNCTION = """
CREATE OR REPLACE FUNCTION refuse_write() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' is append-only'; END $$
"""


def guarded_writes() -> Iterator[tuple[str, str, str]]:
    """Trigger name, table and operation."""
    for model in apps.get_models():
        for operation in getattr(model, "forbidden_writes", ()):
            table = model._meta.db_table
            yield f"{table}_no_{operation.lower()}", table, operation


def install_triggers(using: str, **_signal: Any) -> None:
    """Runs after every migration, because SQLite drops a table's triggers when Django rebuilds it."""
    connection = connections[using]
    tables = connection.introspection.table_names()
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(POSTGRESQL_FUNCTION)
        for name, table, operation in guarded_writes():
            if table not in tables:
                continue
            when = f"{name} BEFORE {operation} ON {table} FOR EACH ROW"
            if connection.vendor == "postgresql":
                cursor.execute(f"CREATE OR REPLACE TRIGGER {when} EXECUTE FUNCTION refuse_write()")
            else:
                refusal = f"SELECT RAISE(ABORT, '{table} is append-only')"
                cursor.execute(f"CREATE TRIGGER IF NOT EXISTS {when} BEGIN {refusal}; END")
