"""A restore does not bring back anyone who was erased after the backup."""

import io
import shutil
from unittest import mock

import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command

from aggregation.models import Video
from aggregation.videos import delete_video
from foundation.files import files_under
from labelling.crowd import joining
from labelling.crowd.models import Worker
from oversight.protection import ledger, removal
from oversight.protection.erasure import erase
from oversight.protection.models import Kind
from oversight.protection.people import SubjectPerson, WitnessPerson, WorkerPerson
from records.accounts import audit
from records.gallery.models import Subject
from records.gallery.uploads import start_enrolment
from retrieval.interviews.models import Witness
from semface_site.operations.backups import back_up
from tests.casework.support import video_with_people
from tests.crowd.support import add_subjects
from tests.operations.support import on_sqlite_only

pytestmark = pytest.mark.django_db(transaction=True)


def run(*arguments):
    call_command(*arguments, stdout=(output := io.StringIO()), stderr=io.StringIO())
    return output.getvalue()


@pytest.fixture
def restore(settings, tmp_path_factory):
    def on_a_new_machine(*arguments):
        call_command("flush", interactive=False)
        settings.MEDIA_ROOT = tmp_path_factory.mktemp("files")
        return run("restore", *arguments)

    return on_a_new_machine


@pytest.fixture
def people(gallery):
    """They have no photos, so nothing is queued to train on them."""
    audit.record(None, "gallery.created", gallery)
    with mock.patch("labelling.training.jobs.enqueue"):
        yield add_subjects(gallery, 4)


def names():
    return sorted(Subject.objects.values_list("name", flat=True))


def test_a_backup_that_stays_in_place_learns_of_every_later_erasure(
    gallery, people, researcher, tmp_path, restore, run_jobs
):
    erased, withdrawn = (gallery.workers.create(source="imported", name=name) for name in ("ann", "bob"))
    witness, video = Witness.objects.create(), video_with_people(researcher)
    witness.interviews.create(gallery=gallery, attributes=[], instructions_version=1)
    back_up(tmp_path / "backup")
    erase(SubjectPerson(people[0]))
    removal.erase_subjects(gallery, [people[1].pk], kind=Kind.SYNC)
    erase(WorkerPerson(erased))
    joining.withdraw(withdrawn)
    erase(WitnessPerson(witness))
    delete_video(video)
    run_jobs()

    assert "erased again: 2" in restore(tmp_path / "backup")
    assert names() == ["s2", "s3"]
    assert [(each.name, bool(each.withdrawn_at)) for each in Worker.objects.all()] == [("bob", True)]
    assert Witness.objects.get().erased_at
    assert not Video.objects.exists()
    assert not list(files_under())
    assert run("erasures", "--apply", tmp_path / "backup") == "Nobody in the ledger was back.\n"


@on_sqlite_only
def test_a_backup_that_was_taken_away_needs_a_later_ledger(gallery, people, tmp_path, restore, run_jobs):
    away, later = tmp_path / "away", tmp_path / "later.json"
    waiting = start_enrolment(gallery, [ContentFile(b"photo", "newcomer.jpg")], role="search")
    back_up(tmp_path / "backup")
    shutil.move(tmp_path / "backup", away)
    newcomer = gallery.subjects.create(name="newcomer", role="search")
    newcomers_id = newcomer.pk
    for subject in (people[0], newcomer):
        erase(SubjectPerson(subject))
    later.write_text(run("erasures"))

    assert "If anyone was erased after that" in restore(away)
    assert len(names()) == 4
    (away / ledger.FILE).unlink()
    assert "has no ledger" in restore(away)
    assert f"{waiting.get_absolute_url()} was stopped" in restore(away, "--erasures", later)
    assert names() == ["s1", "s2", "s3"]

    gallery.subjects.create(pk=newcomers_id, name="someone else", role="search")
    run("erasures", "--apply", later)
    assert "someone else" in names()
    later.write_text(later.read_text().replace(ledger.installation_of(), "0" * 64))
    with pytest.raises(CommandError, match="another installation's"):
        restore(away, "--erasures", later)
    later.write_text("[]")
    with pytest.raises(CommandError, match="not a ledger"):
        restore(away, "--erasures", later)
    assert not names()


@on_sqlite_only
def test_a_restore_that_stops_before_the_ledger_is_applied_can_be_run_again(
    people, tmp_path, restore, run_jobs
):
    back_up(tmp_path / "backup")
    erase(SubjectPerson(people[0]))
    run_jobs()
    with mock.patch.object(ledger, "apply", side_effect=MemoryError), pytest.raises(MemoryError):
        restore(tmp_path / "backup")
    run("restore", tmp_path / "backup")
    assert names() == ["s1", "s2", "s3"]
    with pytest.raises(CommandError, match="already has users or galleries"):
        run("restore", tmp_path / "backup")
