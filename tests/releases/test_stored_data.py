"""What a release stored opens, whole, with today's code. The release's own code makes it."""

import csv
import hashlib
import json
import shutil
import sqlite3
import subprocess
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest

from tests import keeping, needs, services
from tests.installation import Installation
from tests.operations.support import files_in

pytestmark = pytest.mark.services

HERE = Path(__file__).parent
RELEASE, FILL = "f82670a", HERE / "fill_format_1.py"
NOT_THE_USERS = {"auth_permission", "django_content_type", "django_migrations", "sqlite_sequence"}
REWRITTEN = {"accounts_audithead.sequence", "accounts_audithead.digest"}
"""Each `table.column` that changes on purpose. If a migration changes it, its own test says how."""


def released(folder, kept, **settings):
    code = kept / "code"
    return Installation(folder, code / "manage.py", PYTHONPATH=str(code), **settings)


@pytest.fixture(scope="module")
def kept():
    """The release's code, home, backup and bundles. They are slow to make, so they outlast the run."""
    name = f"{RELEASE}-{hashlib.sha256(FILL.read_bytes()).hexdigest()[:8]}"
    folder = keeping.FOLDER / name
    if (folder / "backup" / "SHA256SUMS").exists():
        return folder
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "code").mkdir(parents=True)
    archive = subprocess.run(
        [needs.program("git"), "archive", RELEASE], cwd=HERE.parents[1], capture_output=True
    )
    if archive.returncode:
        needs.lacking(f"this clone lacks the released commit {RELEASE}")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder / "code", check=True)
    release = released(folder, folder)
    release.run("pull_models")
    release.script(FILL)
    release.run("backup", folder / "backup")
    return folder


def values_in(backup):
    """Each table's rows, with JSON parsed, since PostgreSQL keeps no order of keys."""

    def parsed(value):
        with suppress(ValueError, TypeError):
            return json.loads(value)
        return value

    with closing(sqlite3.connect(backup / "database.sqlite3")) as database:
        database.row_factory = sqlite3.Row
        tables = {
            row["name"] for row in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
        }
        return {
            table: [
                {
                    column: parsed(value)
                    for column, value in dict(row).items()
                    if f"{table}.{column}" not in REWRITTEN
                }
                for row in database.execute(f"SELECT * FROM {table}")
            ]
            for table in tables - NOT_THE_USERS
        }


def assert_holds_everything(upgraded, kept):
    upgraded.run("backup", upgraded.folder / "again")
    now = values_in(upgraded.folder / "again")
    for table, rows in values_in(kept / "backup").items():
        for row in rows:
            assert any(row.items() <= later.items() for later in now[table]), (table, row)
    files = [line for line in (kept / "backup" / "SHA256SUMS").read_text().splitlines() if " files/" in line]
    again = files_in(upgraded.folder / "again")
    packed = {f"{hashlib.sha256(data).hexdigest()}  files/{name}" for name, data in again.items()}
    assert set(files) <= packed


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
@pytest.mark.parametrize("source", ["home", "backup"])
def test_what_the_release_stored_opens_whole(kept, tmp_path, source, database):
    with ExitStack() as servers:
        settings = {}
        if database == "postgresql":
            settings["SEMFACE_DATABASE_URL"] = servers.enter_context(services.postgresql()).url()
        upgraded = Installation(tmp_path, **settings)
        if source == "backup":
            assert "has no ledger of erasures" in upgraded.run("restore", kept / "backup")
        elif database == "sqlite":
            shutil.copytree(kept / "home", upgraded.home)
        else:
            released(tmp_path, kept, **settings).run("restore", kept / "backup")

        assert_holds_everything(upgraded, kept)
        upgraded.script(HERE / "use_upgraded.py")
        for bundle in ("whole.zip", "redacted.zip"):
            findings = list(csv.DictReader(upgraded.run("replay_bundle", kept / bundle).splitlines()))
            assert [finding["result"] for finding in findings] == ["same"] * 5
        assert "No faults found" in upgraded.run("check_integrity")
