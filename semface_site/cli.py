"""The `semface` command: Django's command line, with the database brought up to date first."""

import os
import sys

import django
from django.conf import settings
from django.core.management import call_command, execute_from_command_line
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from foundation.outages import DISK_FULL_MESSAGE, is_disk_full, is_outage
from semface_core import VERSION
from semface_site.usage import usage

LEAVE_DATABASE_ALONE = {
    "backup_key",
    "check",
    "compilemessages",
    "help",
    "makemessages",
    "makemigrations",
    "migrate",
    "pull_models",
    "restore",
    "showmigrations",
    "spectacular",
}


def main() -> None:
    try:
        _run_command()
    except Exception as error:
        if not is_outage(error) or "--traceback" in sys.argv:
            raise
        sys.exit(DISK_FULL_MESSAGE if is_disk_full(error) else f"The database or file store failed: {error}")


def _run_command() -> None:
    _keep_temporary_files_at_home()
    if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
        django.setup()
        print(usage())
        return
    if sys.argv[1:] in (["version"], ["--version"]):
        print(VERSION)
        return
    command = sys.argv[1]
    asks_for_help = command.startswith("-") or "--help" in sys.argv or "-h" in sys.argv
    if command not in LEAVE_DATABASE_ALONE and not asks_for_help:
        django.setup()
        migrate_if_behind()
    execute_from_command_line(["semface", *sys.argv[1:]])


def _keep_temporary_files_at_home() -> None:
    """They hold faces, or the whole database while it is rewritten. A job deletes those that a crash leaves.

    SQLite reads the variable once, when it is first imported, so this must come before Django's set-up.
    """
    os.environ["TMPDIR"] = str(settings.FILE_UPLOAD_TEMP_DIR)


def migrate_if_behind() -> None:
    # Two commands may start at once on a new home.
    with FileLock(settings.HOME / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            print("Preparing the database.", file=sys.stderr)
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
