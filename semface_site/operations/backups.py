"""Making a backup: a folder with the database as one SQLite file, and the stored files in packs."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.utils import timezone

from foundation.jobs.registry import Progress, no_progress
from oversight.protection import ledger
from records.accounts import audit
from semface_core.errors import RefusedInputError, SemFaceError
from semface_site import environment
from semface_site.home import KEY_FILE
from semface_site.operations import databases, stored_files, vault
from semface_site.operations.models import Backup
from semface_site.operations.packs import Sizes, pack

DATABASE, CONTENTS = "database.sqlite3", "contents.json"
MAX_ROUNDS = 20

Packs = dict[str, Sizes]


def back_up(destination: Path, progress: Progress = no_progress, *, is_scheduled: bool = False) -> set[str]:
    """Safe while the server runs. Returns the names of any files that the storage had already lost."""
    if destination.exists() and (destination.is_file() or any(destination.iterdir())):
        raise RefusedInputError(f"{destination} is not empty. Name a new folder.")
    if destination.resolve().is_relative_to(settings.HOME):
        raise RefusedInputError("Keep the backup outside SEMFACE_HOME, whose loss it must survive.")
    backup = Backup(folder=str(destination.resolve()), made_at=timezone.now(), is_scheduled=is_scheduled)
    writer = vault.Writer(destination)
    destination.mkdir(parents=True, exist_ok=True)
    destination.chmod(0o700)
    try:
        packs = _shared_with_the_last(writer)
        lost = _copy_one_moment(writer, packs, progress)
        if not environment.text("SECRET_KEY"):
            with writer.writing(KEY_FILE) as path:
                path.write_text(settings.SECRET_KEY)
        contents = {"id": str(backup.pk), "public_key": writer.public_key, "packs": packs}
        vault.write_plainly(destination / CONTENTS, json.dumps(contents))
        progress(0, 0, "Taking checksums")
        writer.seal()
    except BaseException:
        shutil.rmtree(destination, ignore_errors=True)
        raise
    backup.save()
    audit.record(None, "backup.made", lost_files=len(lost))
    vault.write_plainly(destination / ledger.FILE, ledger.current().as_json())
    return lost


def is_in_place(backup: Backup) -> bool:
    """It may have been moved or deleted, or be on another machine, and another may have taken its folder."""
    with suppress(OSError), (Path(backup.folder) / CONTENTS).open() as contents:
        return str(backup.pk) in contents.read(100)
    return False


def update_ledgers() -> None:
    """Note every erasure so far in each backup that is still where it was made."""
    if backups := list(filter(is_in_place, Backup.objects.all())):
        text = ledger.current().as_json()
        for backup in backups:
            # It may have been made read-only. A restore says how old its ledger is.
            with suppress(OSError):
                vault.write_plainly(Path(backup.folder) / ledger.FILE, text)


def _shared_with_the_last(writer: vault.Writer) -> Packs:
    last = next(filter(is_in_place, Backup.objects.all()), None)
    if last is None:
        return {}
    folder = Path(last.folder)
    with suppress(OSError, SemFaceError):
        digests = vault.checksums_in(folder)
        if vault.digest_of(folder / CONTENTS) == digests.get(CONTENTS):
            contents = json.loads((folder / CONTENTS).read_text())
            packs = contents["packs"] if contents["public_key"] == writer.public_key else {}
            return {name: sizes for name, sizes in packs.items() if writer.share(name, folder, digests)}
    return {}


def _copy_one_moment(writer: vault.Writer, packs: Packs, progress: Progress) -> set[str]:
    """A stored file never changes, but it can be deleted before its turn comes. Then a later moment is taken,
    for which only the newer files are left to copy."""
    missed_before: set[str] = set()
    for _round in range(MAX_ROUNDS):
        with databases.frozen_view():
            named = stored_files.named_files()
            # An erased person's photo must not ride along in a pack of others.
            for outdated in [name for name, sizes in packs.items() if not named.issuperset(sizes)]:
                writer.path_of(outdated).unlink()
                del packs[outdated]
            wanted = sorted(named.difference(*packs.values()))
            packs.update(pack(writer, wanted, progress))
            missed = named.difference(*packs.values())
            # A file that is still named after it was found absent has been lost, not deleted.
            if missed <= missed_before:
                progress(0, 0, "Copying the database")
                with writer.writing(DATABASE) as path:
                    with databases.sqlite_file(path) as copy:
                        databases.copy_database(connection, copy)
                    databases.stand_alone(path)
                return missed
            missed_before = missed
    raise SemFaceError("Files were deleted faster than they could be copied. Try again when it is quieter.")
