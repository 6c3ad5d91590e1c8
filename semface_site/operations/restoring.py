"""Filling a new installation from a backup, and erasing again whoever was erased after it."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from foundation.files import files_under
from foundation.jobs.models import Job
from foundation.jobs.registry import Progress, no_progress
from foundation.jobs.runner import requeue_lost_jobs
from oversight.protection import ledger
from records.accounts import audit
from records.accounts.models import User
from records.gallery.models import Gallery
from semface_core.errors import RefusedInputError
from semface_site.home import KEY_FILE, store_secret_key
from semface_site.operations import databases, stored_files, vault
from semface_site.operations.backups import CONTENTS, DATABASE
from semface_site.operations.models import Backup
from semface_site.operations.packs import COPYING, unpack
from semface_site.storage import bulk_storing

LOOSE = "files/"
"""The folder in which format 1 kept each stored file."""
UNFINISHED = "restore.unfinished"
"""In the home, from just before the database is filled until the ledger has been applied."""


def restore(source: Path, progress: Progress = no_progress, ledgers: Sequence[Path] = ()) -> list[str]:
    """Into an installation that holds nothing yet. If it is interrupted, it can be run again.

    Returns what the administrator should be told about erasures.
    """
    reader, marker = vault.Reader(source), settings.HOME / UNFINISHED
    found = [source] if (source / ledger.FILE).exists() else []
    erasures = sorted(map(ledger.read, [*found, *ledgers]), key=lambda each: each.made_at)
    identity = vault.digest_of(source / vault.CHECKSUMS)
    is_resumed = marker.exists() and marker.read_text() == identity and _is_in_use()
    reader.verify(progress)
    with ExitStack() as stack:
        path = stack.enter_context(reader.reading(DATABASE))
        opened = databases.migrated_copy if _is_behind(path) else databases.sqlite_file
        backup = stack.enter_context(opened(path))
        for each in erasures:
            ledger.require_own(each, backup.alias)
        if not is_resumed:
            _copy_files(reader, progress)
            vault.write_plainly(marker, identity)
            progress(0, 0, "Copying the database")
            databases.copy_database(backup, connection)
    # They belong to the installation that made them, which may still be running.
    Backup.objects.all().delete()
    Job.objects.filter(state=Job.State.RUNNING).update(lease_until=timezone.now())
    requeue_lost_jobs()
    notes = dict.fromkeys(note for each in erasures for note in ledger.apply(each, progress))
    audit.record(None, "backup.restored", has_ledger=bool(erasures))
    marker.unlink()
    return [*notes, _how_current(erasures)]


def _how_current(ledgers: Sequence[ledger.Ledger]) -> str:
    if not ledgers:
        return (
            "This backup has no ledger of erasures, so anyone erased since it was made is back. Apply a "
            "later backup's with `semface erasures --apply FOLDER`, or repeat each erasure from its receipt."
        )
    return (
        f"The ledger of erasures runs to {timezone.localtime(ledgers[-1].made_at):%Y-%m-%d %H:%M %Z}. If "
        "anyone was erased after that, apply a later one with `semface erasures --apply LEDGER`."
    )


def _is_behind(database: Path) -> bool:
    with databases.sqlite_file(database) as backup:
        schema = MigrationLoader(backup)
    if schema.applied_migrations.keys() - schema.disk_migrations.keys() - _replaced(schema):
        raise RefusedInputError("A later version of SemFace made this backup. Upgrade, then restore it.")
    return bool(schema.graph.nodes.keys() - schema.applied_migrations.keys())


def _replaced(schema: MigrationLoader) -> set[tuple[str, str]]:
    return {old for squashed in schema.replacements.values() for old in squashed.replaces}


def _copy_files(reader: vault.Reader, progress: Progress) -> None:
    packs = json.loads((reader.folder / CONTENTS).read_text())["packs"] if CONTENTS in reader.names else {}
    loose = [name.removeprefix(LOOSE) for name in reader.names if name.startswith(LOOSE)]
    everything = set(loose).union(*packs.values())
    if any(".." in name or name.startswith("/") for name in everything):
        raise RefusedInputError("The backup is damaged: it names a file outside the storage.")
    _require_empty_installation(everything)

    def copy_loose(name: str) -> None:
        with (reader.folder / LOOSE / name).open("rb") as file:
            store(name, file)

    with bulk_storing() as store:
        list(stored_files.on_each(copy_loose, loose, progress, COPYING))
        done = 0
        for pack, sizes in packs.items():
            progress(done, len(everything), COPYING)
            unpack(reader, pack, sizes, store)
            done += len(sizes)
    if KEY_FILE in reader.names:
        with reader.reading(KEY_FILE) as path:
            store_secret_key(settings.HOME, path.read_text())


def _is_in_use() -> bool:
    tables = connection.introspection.table_names()
    return any(model._meta.db_table in tables and model.objects.exists() for model in (User, Gallery))


def _require_empty_installation(backed_up: set[str]) -> None:
    if _is_in_use():
        raise RefusedInputError(
            "This installation already has users or galleries. Restore into a new SEMFACE_HOME or database."
        )
    others = set(files_under()) - backed_up
    if any(not name.startswith(stored_files.CLAIMS) for name in others):
        raise RefusedInputError("The file storage holds other files. Use a new SEMFACE_HOME or bucket.")
    for claim in others:
        default_storage.delete(claim)
