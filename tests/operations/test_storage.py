import errno
import io
import os
import time
from datetime import timedelta
from pathlib import Path
from queue import Empty

import pytest
from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from kombu import Connection

from foundation.files import files_under
from foundation.jobs import runner
from foundation.jobs.models import Job, Queue
from foundation.jobs.queue import enqueue, finishing_jobs
from foundation.jobs.registry import KINDS, JobKind, no_progress
from labelling.training.models import Snapshot
from records.gallery.models import Embedding, Photo
from semface_core.errors import SemFaceError
from semface_site.broker import Transport
from semface_site.operations import stored_files
from semface_site.operations.jobs import clear_leftovers

DISK_FULL = OSError(errno.ENOSPC, "No space left on device")


def orphan(name, days_old):
    default_storage.save(name, ContentFile(b"face"))
    os.utime(default_storage.path(name), (time.time() - days_old * 86400,) * 2)
    return name


def check(*options):
    out = io.StringIO()
    try:
        call_command("check_integrity", *options, stdout=out, stderr=io.StringIO())
    except CommandError as error:
        return f"{out.getvalue()}{error}"
    return out.getvalue()


def test_a_write_that_fails_leaves_no_file():
    class Failing(File):
        def chunks(self):
            yield b"half"
            raise DISK_FULL

    with pytest.raises(OSError, match="No space"):
        default_storage.save("originals/aa/half", Failing(io.BytesIO()))
    assert not list(files_under())


def test_the_integrity_check_names_each_kind_of_damage(rated_gallery):
    assert check() == "No faults found.\n"
    lost, changed, unembedded = Photo.objects.all()[:3]
    snapshot = Snapshot.objects.last()
    default_storage.delete(lost.portrait.name)
    Path(changed.original.path).write_bytes(b"another")
    Path(snapshot.file.path).write_bytes(Path(snapshot.file.path).read_bytes()[:-10])
    Embedding.objects.filter(photo=unembedded).delete()
    with connection.cursor() as cursor:
        table = " ON accounts_auditevent" if connection.vendor == "postgresql" else ""
        cursor.execute(f"DROP TRIGGER accounts_auditevent_no_update{table}")
        cursor.execute("UPDATE accounts_auditevent SET actor = 'x' WHERE sequence = 1")
    report = check()
    for fault in (
        f"{lost.portrait.name} is missing",
        f"photo {changed.pk} has changed",
        f"{snapshot.file.name} cannot be read",
        f"{unembedded.pk} has no identity vector",
        "Nothing stops UPDATE",
        "Audit event 1 has been changed",
        "6 faults found",
    ):
        assert fault in report


def test_orphans_are_listed_and_only_old_ones_deleted(db):
    old, young = orphan("originals/aa/old", 1), orphan("originals/aa/young", 0)
    assert old in check()
    report = check("--delete-orphans")
    assert "deleted: 1." in report
    assert list(files_under()) == [young]


def test_the_schedule_deletes_only_orphans_that_are_surely_its_own(rated_gallery):
    MigrationRecorder(connection).migration_qs.update(applied=timezone.now() - timedelta(days=10))
    named = stored_files.named_files()
    for name in named:
        os.utime(default_storage.path(name), (time.time() - 86400,) * 2)
    own, inherited = orphan("originals/aa/own", 1), orphan("originals/aa/inherited", 20)
    foreign_claim = orphan("claims/another-database", 1)
    clear_leftovers.handler(no_progress)
    assert stored_files.orphans() == {own, inherited, foreign_claim}
    default_storage.delete(foreign_claim)
    clear_leftovers.handler(no_progress)
    assert stored_files.orphans() == {inherited}
    assert named <= set(files_under())


@pytest.fixture
def job_on_a_full_disk(monkeypatch):
    def write(progress):
        raise DISK_FULL

    monkeypatch.setitem(KINDS, "write", JobKind("write", write, Queue.QUICK, None))
    return KINDS["write"]


def test_a_job_waits_out_a_full_disk_however_long(db, job_on_a_full_disk):
    waiting = enqueue(job_on_a_full_disk)
    for _attempt in range(runner.MAX_ATTEMPTS + 1):
        Job.objects.update(run_after=timezone.now())
        assert runner.run(waiting.pk)
    assert Job.objects.get().state == Job.State.QUEUED


def test_a_command_reports_a_full_disk_instead_of_waiting(transactional_db, job_on_a_full_disk):
    with pytest.raises(SemFaceError, match="disk is full"), finishing_jobs():
        enqueue(job_on_a_full_disk)


def test_a_half_written_message_is_skipped(tmp_path):
    folders = {"data_folder_in": str(tmp_path), "data_folder_out": str(tmp_path)}
    (tmp_path / f"0_{tmp_path.name}.quick.msg").write_text('{"body": "ey')
    with Connection(transport=Transport, transport_options=folders) as broker:
        queue = broker.SimpleQueue("quick")
        queue.put("whole")
        with pytest.raises(Empty):
            queue.get_nowait()
        assert queue.get_nowait().payload == "whole"
