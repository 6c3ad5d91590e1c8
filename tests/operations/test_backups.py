import hashlib
import io
import sqlite3
import threading
from contextlib import closing
from datetime import timedelta
from unittest import mock

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from foundation.jobs.registry import no_progress
from records.accounts import two_factor
from records.accounts.models import User
from records.gallery import uploads
from records.gallery.models import Gallery, Upload
from semface_core.errors import RefusedInputError, SemFaceError
from semface_site.operations import backups, databases, packs, stored_files, vault
from semface_site.operations.jobs import back_up_on_schedule
from semface_site.operations.models import Backup
from semface_site.operations.restoring import restore
from tests.operations.support import files_in, on_sqlite_only

pytestmark = pytest.mark.django_db(transaction=True)


def upload(gallery, content=b"photo"):
    return uploads.start_enrolment(gallery, [ContentFile(content, "a.jpg")], role="search").uploads.get()


def packs_of(backup):
    return {path.stat().st_ino for path in backup.glob("files-*")}


def test_a_backup_is_one_moment_even_if_files_come_and_go_meanwhile(gallery, tmp_path, monkeypatch):
    monkeypatch.setattr(stored_files, "FILES_PER_STEP", 1)
    upload(gallery, b"first"), upload(gallery, b"second")

    def replace_uploads():
        Upload.objects.all().delete()
        upload(gallery, b"later")
        connection.close()

    def write_too_late():
        upload(gallery, b"too late")
        connection.close()

    def meanwhile(done, total, message=""):
        if change := {(1, "Copying files"): replace_uploads, (0, "Copying the database"): write_too_late}.get(
            (done, message)
        ):
            thread = threading.Thread(target=change)
            thread.start()
            thread.join()

    assert not backups.back_up(tmp_path / "backup", meanwhile)
    with closing(sqlite3.connect(tmp_path / "backup" / backups.DATABASE)) as copy:
        [(name,)] = copy.execute("SELECT file FROM gallery_upload")
    assert files_in(tmp_path / "backup") == {name: b"later"}
    assert Upload.objects.count() == 2


def test_a_lost_file_is_reported_and_the_rest_restored_only_if_whole_and_into_nothing(gallery, tmp_path):
    kept, backup = upload(gallery, b"kept"), tmp_path / "backup"
    default_storage.delete(upload(gallery).file.name)
    with pytest.raises(CommandError, match="had lost 1 of its files"):
        call_command("backup", backup, stdout=io.StringIO(), stderr=io.StringIO())
    with pytest.raises(RefusedInputError, match="not empty"):
        backups.back_up(backup)
    with pytest.raises(RefusedInputError, match="already has users or galleries"):
        restore(backup)

    Gallery.objects.all().delete()
    [copy] = backup.glob("*.pack")
    copy.write_bytes(copy.read_bytes().replace(b"kept", b"kepT"))
    with pytest.raises(RefusedInputError, match=f"damaged: {copy.name}"):
        restore(backup)
    with pytest.raises(RefusedInputError, match="not a backup"):
        restore(tmp_path)
    copy.write_bytes(copy.read_bytes().replace(b"kepT", b"kept"))
    restore(backup)
    assert Upload.objects.get(pk=kept.pk).file.read() == b"kept"
    assert Gallery.objects.get().created_at == gallery.created_at


@on_sqlite_only
def test_a_later_backup_copies_only_what_is_new_and_keeps_nothing_deleted(gallery, tmp_path, monkeypatch):
    monkeypatch.setattr(packs, "PACK_FILES", 2)
    uploaded = [upload(gallery, f"photo {number}".encode()) for number in range(6)]
    first, second, third = (tmp_path / name for name in ("first", "second", "third"))
    backups.back_up(first)
    uploaded[0].delete()
    upload(gallery, b"new")
    backups.back_up(second)
    assert (len(packs_of(first) & packs_of(second)), len(packs_of(second))) == (2, 3)
    assert files_in(second) == {each.file.name: each.file.read() for each in Upload.objects.all()}
    assert {path.stat().st_mode & 0o77 for path in (second, *second.iterdir())} == {0}

    next(second.glob("*.pack")).write_bytes(b"rotten")
    backups.back_up(third)
    assert len(packs_of(second) & packs_of(third)) == 2
    assert len(files_in(third)) == 6


@on_sqlite_only
def test_with_a_key_nothing_is_readable_and_only_its_secret_half_restores(gallery, tmp_path, settings):
    def new_keys():
        call_command("backup_key", stdout=(output := io.StringIO()), stderr=io.StringIO())
        return output.getvalue().split()[-2:]

    faces = [b"a face", b"another", b"a video".ljust(packs.LARGE_BYTES + 1)]
    for face in faces:
        upload(gallery, face)
    backups.back_up(tmp_path / "plain")
    settings.BACKUP_KEY = "my password"
    with pytest.raises(RefusedInputError, match="not an age key"):
        backups.back_up(tmp_path / "first")
    settings.BACKUP_KEY, secret = public, _ = new_keys()
    for name in ("first", "second"):
        backups.back_up(tmp_path / name)
    assert packs_of(tmp_path / "first") == packs_of(tmp_path / "second") != packs_of(tmp_path / "plain")
    stored = b"".join(path.read_bytes() for path in (tmp_path / "second").iterdir())
    assert not [each for each in (b"a face", b"research", settings.SECRET_KEY.encode()) if each in stored]

    Gallery.objects.all().delete()
    for settings.BACKUP_KEY, cause in (
        ("", "is encrypted"),
        (public, "is encrypted"),
        (new_keys()[1], "not this"),
    ):
        with pytest.raises(RefusedInputError, match=cause):
            restore(tmp_path / "second")
    settings.BACKUP_KEY = secret
    restore(tmp_path / "second")
    assert [each.file.read() for each in Upload.objects.order_by("pk")] == faces


@on_sqlite_only
def test_the_schedule_backs_up_once_a_day_and_deletes_only_its_own_oldest(tmp_path, settings):
    settings.BACKUP_FOLDER, settings.BACKUPS_KEPT = str(tmp_path / "unmounted"), 2
    with pytest.raises(SemFaceError, match="is not a folder"):
        back_up_on_schedule.handler(no_progress)
    settings.BACKUP_FOLDER, start = str(tmp_path), timezone.now()
    backups.back_up(tmp_path / "by hand")
    (tmp_path / "semface-2020-01-01-000000").mkdir()
    for days in (0, 0.5, 1, 2):
        with mock.patch("django.utils.timezone.now", return_value=start + timedelta(days)):
            back_up_on_schedule.handler(no_progress)
    newest = [f"semface-{start + timedelta(days):%Y-%m-%d-%H%M%S}" for days in (1, 2)]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["by hand", *newest]
    assert Backup.objects.count() == 3


def backup_with_schema(folder, change):
    """Then empties the installation."""
    backups.back_up(folder)
    database = folder / backups.DATABASE
    with databases.sqlite_file(database) as copy:
        change(copy)
    digest = hashlib.sha256(database.read_bytes()).hexdigest()
    (folder / vault.CHECKSUMS).write_text(f"{digest}  {backups.DATABASE}\n")
    User.objects.all().delete()
    return database


def test_an_earlier_versions_backup_is_migrated_as_it_is_restored(researcher, tmp_path):
    key = two_factor.begin_setup(researcher).key

    def roll_back(copy):
        call_command("migrate", "otp_totp", "0001", database=copy.alias, verbosity=0)

    database = backup_with_schema(tmp_path / "backup", roll_back)
    as_made = database.read_bytes()
    restore(database.parent)
    device = two_factor.begin_setup(User.objects.get(username="researcher"))
    assert (device.key, device.throttling_failure_count) == (key, 0)
    assert database.read_bytes() == as_made


def test_a_later_versions_backup_is_refused(researcher, tmp_path):
    database = backup_with_schema(
        tmp_path / "backup", lambda copy: MigrationRecorder(copy).record_applied("gallery", "9999_later")
    )
    with pytest.raises(RefusedInputError, match="A later version"):
        restore(database.parent)
    assert not User.objects.exists()
