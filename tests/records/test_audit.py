from contextlib import contextmanager

import pytest
from django.core.management import CommandError, call_command
from django.db import IntegrityError, connection, transaction

from foundation.append_only import guarded_writes
from records.accounts import audit
from records.accounts.models import AuditEvent


@pytest.fixture
def events(investigator):
    return [
        audit.record(investigator, "search.viewed", investigator, share=number / 3) for number in range(4)
    ]


@contextmanager
def as_database_owner():
    with connection.cursor() as cursor:
        for name, table, _operation in guarded_writes():
            if table == AuditEvent._meta.db_table:
                cursor.execute(
                    f"DROP TRIGGER {name}" + (f" ON {table}" if connection.vendor == "postgresql" else "")
                )
    yield AuditEvent.objects


def test_an_untouched_log_verifies(events, capsys):
    call_command("verify_audit")
    assert f"4 events, ending in {events[-1].digest}" in capsys.readouterr().out


@pytest.mark.parametrize("write", [lambda rows: rows.update(actor="other"), lambda rows: rows.delete()])
def test_the_database_refuses_to_change_an_event(events, write):
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        write(AuditEvent.objects.all())


@pytest.mark.parametrize(
    ("tamper", "finding"),
    [
        (lambda rows: rows.filter(pk=2).update(actor="other"), "2 has been changed"),
        (lambda rows: rows.filter(pk=2).delete(), "2 is missing"),
        (lambda rows: rows.filter(pk=4).delete(), "after 3 are missing"),
    ],
)
def test_tampering_behind_the_triggers_is_found(events, tamper, finding):
    with as_database_owner() as rows:
        tamper(rows)
    with pytest.raises(CommandError, match=finding):
        call_command("verify_audit")
