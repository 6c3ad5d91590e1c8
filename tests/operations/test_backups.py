import hashlib
import io
import sqlite3
import threading
from contextlib import closing

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from records.accounts import two_factor
from records.accounts.models import User
from records.gallery import uploads
from records.gallery.models import Gallery, Upload
from semface_core.errors import RefusedInputError
from semface_site.operations import backups, databases, stored_files

pytestmark = pytest.mark.django_db(transaction=True)


def upload(gallery, content=b"photo"):
    return uploads.start_enrolment(gallery, [ContentFile(content, "a.jpg")], role="search").uploads.get()


def files_in(backup):
    return {path.read_bytes() for path in (backup / "files").rglob("*") if path.is_file()}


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
    assert files_in(tmp_path / "backup") == {b"later"}
    with closing(sqlite3.connect(tmp_path / "backup" / backups.DATABASE)) as copy:
        [(name,)] = copy.execute("SELECT file FROM gallery_upload")
    assert (tmp_path / "backup" / "files" / name).read_bytes() == b"later"
    assert Upload.objects.count() == 2


def test_a_lost_file_is_reported_and_the_rest_restored_only_if_whole_and_into_nothing(gallery, tmp_path):
    kept, backup = upload(gallery, b"kept"), tmp_path / "backup"
    default_storage.delete(upload(gallery).file.name)
    with pytest.raises(CommandError, match="had lost 1 of its files"):
        call_command("backup", backup, stdout=io.StringIO(), stderr=io.StringIO())
    with pytest.raises(RefusedInputError, match="not empty"):
        backups.back_up(backup)
    with pytest.raises(RefusedInputError, match="already has users or galleries"):
        backups.restore(backup)

    Gallery.objects.all().delete()
    copy = backup / "files" / kept.file.name
    copy.write_bytes(b"kepT")
    with pytest.raises(RefusedInputError, match=f"damaged: files/{kept.file.name}"):
        backups.restore(backup)
    with pytest.raises(RefusedInputError, match="not a backup"):
        backups.restore(tmp_path)
    copy.write_bytes(b"kept")
    backups.restore(backup)
    assert Upload.objects.get(pk=kept.pk).file.read() == b"kept"
    assert Gallery.objects.get().created_at == gallery.created_at


def backup_with_schema(folder, change):
    """Then empties the installation."""
    backups.back_up(folder)
    database = folder / backups.DATABASE
    with databases.sqlite_file(database) as copy:
        change(copy)
    digest = hashlib.sha256(database.read_bytes()).hexdigest()
    (folder / backups.CHECKSUMS).write_text(f"{digest}  {backups.DATABASE}\n")
    User.objects.all().delete()
    return database


def test_an_earlier_versions_backup_is_migrated_as_it_is_restored(researcher, tmp_path):
    key = two_factor.begin_setup(researcher).key

    def roll_back(copy):
        call_command("migrate", "otp_totp", "0001", database=copy.alias, verbosity=0)

    database = backup_with_schema(tmp_path / "backup", roll_back)
    as_made = database.read_bytes()
    backups.restore(database.parent)
    device = two_factor.begin_setup(User.objects.get(username="researcher"))
    assert (device.key, device.throttling_failure_count) == (key, 0)
    assert database.read_bytes() == as_made


def test_a_later_versions_backup_is_refused(researcher, tmp_path):
    database = backup_with_schema(
        tmp_path / "backup", lambda copy: MigrationRecorder(copy).record_applied("gallery", "9999_later")
    )
    with pytest.raises(RefusedInputError, match="A later version"):
        backups.restore(database.parent)
    assert not User.objects.exists()
