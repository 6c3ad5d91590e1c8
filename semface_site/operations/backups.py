"""A backup is a folder: the database as one SQLite file, the stored files, and their checksums."""

import hashlib
import shutil
from itertools import compress
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from foundation.files import files_under
from foundation.jobs.registry import Progress, no_progress
from records.accounts import audit
from records.accounts.models import User
from records.gallery.models import Gallery
from semface_core.errors import RefusedInputError, SemFaceError
from semface_site import environment
from semface_site.home import KEY_FILE, flush_folder, flush_to_disk, store_secret_key
from semface_site.operations import databases, stored_files
from semface_site.operations.stored_files import on_each
from semface_site.storage import bulk_storage

DATABASE, FILES, CHECKSUMS = "database.sqlite3", "files/", "SHA256SUMS"
MAX_ROUNDS = 20
COPYING = "Copying files"


def back_up(destination: Path, progress: Progress = no_progress) -> set[str]:
    """Safe while the server runs. Returns the names of any files that the storage had already lost."""
    if destination.exists() and (destination.is_file() or any(destination.iterdir())):
        raise RefusedInputError(f"{destination} is not empty. Name a new folder.")
    if destination.resolve().is_relative_to(settings.HOME):
        raise RefusedInputError("Keep the backup outside SEMFACE_HOME, whose loss it must survive.")
    destination.mkdir(parents=True, exist_ok=True)
    destination.chmod(0o700)
    try:
        lost = _copy_one_moment(destination, progress)
        if not environment.text("SECRET_KEY"):
            store_secret_key(destination, settings.SECRET_KEY)
        _write_checksums(destination, progress)
    except BaseException:
        shutil.rmtree(destination, ignore_errors=True)
        raise
    audit.record(None, "backup.made", lost_files=len(lost))
    return lost


def restore(source: Path, progress: Progress = no_progress) -> None:
    """Into an installation that holds nothing yet. If it is interrupted, it can be run again."""
    digests = _verified_checksums(source, progress)
    files = {name.removeprefix(FILES): digest for name, digest in digests.items() if name.startswith(FILES)}
    is_behind = _is_behind(source / DATABASE)
    _require_empty_installation(set(files))
    _copy_in(source / FILES, files, progress)
    if KEY_FILE in digests:
        store_secret_key(settings.HOME, (source / KEY_FILE).read_text())
    progress(0, 0, "Copying the database")
    with (databases.migrated_copy if is_behind else databases.sqlite_file)(source / DATABASE) as backup:
        databases.copy_database(backup, connection)
    audit.record(None, "backup.restored", files=len(files))


def _is_behind(database: Path) -> bool:
    with databases.sqlite_file(database) as backup:
        schema = MigrationLoader(backup)
    if schema.applied_migrations.keys() - schema.disk_migrations.keys() - _replaced(schema):
        raise RefusedInputError("A later version of SemFace made this backup. Upgrade, then restore it.")
    return bool(schema.graph.nodes.keys() - schema.applied_migrations.keys())


def _replaced(schema: MigrationLoader) -> set[tuple[str, str]]:
    return {old for squashed in schema.replacements.values() for old in squashed.replaces}


def _copy_one_moment(destination: Path, progress: Progress) -> set[str]:
    """A stored file never changes, but it can be deleted before its turn comes. Then a later moment is taken,
    for which only the newer files are left to copy."""
    copied: set[str] = set()
    missed_before: set[str] = set()
    for _round in range(MAX_ROUNDS):
        with databases.frozen_view():
            named = stored_files.named_files()
            wanted = sorted(named - copied)
            found = on_each(
                lambda name: _copy_out(name, destination / FILES / name), wanted, progress, COPYING
            )
            copied.update(compress(wanted, list(found)))
            missed = named - copied
            # A file that is still named after it was found absent has been lost, not deleted.
            if missed <= missed_before:
                for name in copied - named:
                    (destination / FILES / name).unlink()
                progress(0, 0, "Copying the database")
                with databases.sqlite_file(destination / DATABASE) as backup:
                    databases.copy_database(connection, backup)
                databases.stand_alone(destination / DATABASE)
                return missed
            missed_before = missed
    raise SemFaceError("Files were deleted faster than they could be copied. Try again when it is quieter.")


def _copy_out(name: str, path: Path) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with default_storage.open(name) as stored, path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
    except FileNotFoundError:
        return False
    return True


def _copy_in(folder: Path, digests: dict[str, str], progress: Progress) -> None:
    def copy(name: str) -> None:
        if storage.exists(name):
            if stored_files.digest_of(name) == digests[name]:
                return
            storage.delete(name)
        with (folder / name).open("rb") as file:
            storage.save(name, File(file))

    with bulk_storage() as storage:
        list(on_each(copy, list(digests), progress, COPYING))


def _write_checksums(folder: Path, progress: Progress) -> None:
    """Written once all else is on the disk, so a backup that has them is whole."""
    paths = sorted(filter(Path.is_file, folder.rglob("*")), key=str)

    def line_for(path: Path) -> str:
        return f"{_digest(path)}  {path.relative_to(folder).as_posix()}\n"

    draft = folder / f"{CHECKSUMS}.new"
    draft.write_text("".join(on_each(line_for, paths, progress, "Taking checksums")))
    flush_folder(folder)
    draft.replace(folder / CHECKSUMS)
    flush_to_disk(folder)


def _verified_checksums(folder: Path, progress: Progress) -> dict[str, str]:
    if not (folder / CHECKSUMS).is_file():
        raise RefusedInputError(f"{folder} is not a backup, or it was never finished: it has no {CHECKSUMS}.")
    lines = (folder / CHECKSUMS).read_text().splitlines()
    digests = {name: digest for digest, _gap, name in (line.partition("  ") for line in lines if line)}

    def verify(name: str) -> None:
        if not (folder / name).is_file() or _digest(folder / name) != digests.get(name):
            raise RefusedInputError(f"The backup is damaged: {name} is missing or has changed.")

    list(on_each(verify, sorted({DATABASE, *digests}), progress, "Checking the backup"))
    return digests


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _require_empty_installation(backed_up: set[str]) -> None:
    tables = connection.introspection.table_names()
    if any(model._meta.db_table in tables and model.objects.exists() for model in (User, Gallery)):
        raise RefusedInputError(
            "This installation already has users or galleries. Restore into a new SEMFACE_HOME or database."
        )
    others = set(files_under()) - backed_up
    if any(not name.startswith(stored_files.CLAIMS) for name in others):
        raise RefusedInputError("The file storage holds other files. Use a new SEMFACE_HOME or bucket.")
    for claim in others:
        default_storage.delete(claim)
