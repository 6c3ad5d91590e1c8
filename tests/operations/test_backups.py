import io
import sqlite3
import threading
from contextlib import closing

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection

from records.gallery import uploads
from records.gallery.models import Gallery, Upload
from semface_core.errors import RefusedInputError
from semface_site.operations import backups

pytestmark = pytest.mark.django_db(transaction=True)


def upload(gallery, content=b"photo"):
    return uploads.start_enrolment(gallery, [ContentFile(content, "a.jpg")], role="search").uploads.get()


def files_in(backup):
    return {path.read_bytes() for path in (backup / "files").rglob("*") if path.is_file()}


def test_a_backup_is_one_moment_even_if_files_come_and_go_meanwhile(gallery, tmp_path):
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
