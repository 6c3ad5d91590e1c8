import io
import json
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from foundation.jobs import queue
from foundation.jobs.models import Job
from foundation.jobs.sweep import report_alive
from labelling.training import snapshots
from oversight.protection.export import export_response
from oversight.protection.people import SubjectPerson
from records.accounts.users import create_user
from records.gallery import enrolment, galleries, sharing, strangers, uploads
from records.gallery.models import Gallery, Photo, Subject
from records.gallery.sources import Entry
from semface_core.attributes import COLUMN
from semface_core.errors import RefusedInputError
from tests import needs

pytestmark = pytest.mark.usefixtures("db", "model_runs")


def photos_by_key():
    return {subject.key: subject.photos.count() for subject in Subject.objects.filter(role="search")}


def upload(gallery, *paths, **options):
    files = [SimpleUploadedFile(path.name, path.read_bytes()) for path in paths]
    return uploads.start_enrolment(gallery, files, role="search", **options)


@pytest.fixture(autouse=True)
def _without_synthetic_references(monkeypatch):
    monkeypatch.setattr("records.gallery.references.lacks_references", lambda gallery: False)


def test_a_folder_for_a_year_holds_back_the_second_person_until_someone_decides(
    capsys, model_runs, client_of, researcher
):
    for _twice in range(2):
        with pytest.raises(CommandError, match="1 of the files"):
            call_command("enrol", "new", needs.data("field/folders_by_year"))
    assert "Held back 2024/person_1.jpg: It seems to show someone other" in capsys.readouterr().err
    assert (photos_by_key(), len(model_runs)) == ({"2024": 1, "2025": 1}, 3)
    gallery, client = Gallery.objects.get(), client_of(researcher)
    (held,) = client.get(reverse("api:held_photos", args=[gallery.pk])).json()["results"]
    url = reverse("api:subject_split", args=[gallery.pk, held["kept_for"]])
    assert client.post(url, {"photos": [held["id"]], "key": "B"}, "application/json").status_code == 201
    assert photos_by_key() == {"2024": 1, "2025": 1, "B": 1}
    assert not strangers.held_photos(gallery).exists()


def test_two_files_with_one_stem_are_two_people():
    call_command("enrol", "new", needs.data("field/same_stem"))
    assert photos_by_key() == {"IMG_0001.jpg": 1, "IMG_0001.webp": 1}


def test_a_zips_only_folder_is_a_person_if_its_photos_show_one(gallery, run_jobs):
    names = ("one_folder_first", "one_folder_second", "mac_photos")
    upload(gallery, *(needs.data(f"field/zips/{name}.zip") for name in names))
    run_jobs()
    assert photos_by_key() == {"first": 2, "second": 2, "Zoë Müller": 1, "José Núñez": 1}


def test_ordinary_photos_of_one_person_all_join_their_record(gallery, run_jobs):
    upload(gallery, *sorted(needs.data("field/one_person").iterdir()), subject="ann")
    run_jobs()
    assert photos_by_key() == {"ann": 6}


def test_a_colour_profile_moves_no_rating_and_black_and_white_widens_those_of_colour(gallery, run_jobs):
    names = ("plain", "wide_gamut", "black_and_white")
    upload(gallery, *(needs.data(f"field/one_person/{name}.jpg") for name in names))
    run_jobs()
    rated = snapshots.load(snapshots.published(gallery)).of(
        [gallery.subjects.get(key=key).pk for key in names]
    )
    colours = [COLUMN[key] for key in ("skin_tone", "hair_colour", "eyebrow_colour")]
    assert rated.mean[1, colours] == pytest.approx(rated.mean[0, colours], abs=0.2)
    assert (rated.sd[2, colours] > rated.sd[0, colours]).all()


def test_a_row_whose_photo_shows_someone_else_changes_no_field_and_is_not_exported(custody, export, officer):
    (export / "m.csv").write_text("ID,Name,Height,Photo\n0041/26,Someone Else,150,photos/2.jpg\n")
    for options in ({}, {"sync": True, "yes": True}):
        with pytest.raises(CommandError, match="1 of the files"):
            call_command("enrol", "custody", export / "m.csv", **options)
        subject = custody.subjects.get(key="0041/26")
        assert (subject.name, subject.fields["height"], subject.photos.count()) == ("PERSON, A", 180, 1)
    exported = zipfile.ZipFile(io.BytesIO(export_response(SubjectPerson(subject), by=officer).getvalue()))
    records = json.loads(exported.read("data.json"))["records"]
    assert (len(records["photos"]), "1981-04-03" in str(records)) == (1, True)


def test_a_cancelled_upload_lists_what_it_left(gallery, export, run_jobs, monkeypatch):
    batch = upload(gallery, *sorted((export / "photos").iterdir()))
    assert list(batch.reports.values_list("outcome", flat=True)) == ["waiting"] * 3
    monkeypatch.setattr("foundation.jobs.runner.PROGRESS_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(enrolment, "encode_jpeg", lambda image: queue.cancel(batch.job) or b"portrait")
    run_jobs()
    assert Job.objects.get(pk=batch.job_id).state == "cancelled"
    lines = list(batch.reports.values_list("name", "outcome"))
    assert lines == [("0.jpg", "enrolled"), ("1.jpg", "waiting"), ("2.jpg", "waiting")]


def test_ctrl_c_lists_what_was_left_and_prints_no_traceback(export, capsys, monkeypatch):
    from records.gallery.management.commands.enrol import Command

    def interrupt(command, done, total, message=""):
        if done:
            raise KeyboardInterrupt

    monkeypatch.setattr(Command, "progress", interrupt)
    monkeypatch.setattr("django.core.management.base.connections.close_all", lambda: None)
    with pytest.raises(SystemExit, match="130"):
        Command().run_from_argv(["semface", "enrol", "new", str(export / "photos")])
    assert "Not reached 1.jpg\nNot reached 2.jpg\nEnrolled: 1," in capsys.readouterr().err


def test_a_batch_does_not_bring_back_someone_erased_while_it_runs(custody):
    def erased_meanwhile():
        custody.subjects.filter(key="0041/26").delete()
        return io.BytesIO(needs.data("field/one_person/wide_gamut.jpg").read_bytes())

    (result,) = enrolment.enrol(custody, [Entry("0041.jpg", "0041/26", "search", erased_meanwhile)])
    assert (result.outcome, result.entry.subject) == ("refused", "")
    assert not custody.subjects.filter(key="0041/26").exists()


def test_workers_share_an_upload_and_its_own_job_picks_up_what_one_dropped(
    gallery, export, run_jobs, monkeypatch, model_runs
):
    monkeypatch.setattr(sharing, "FILES_PER_WORKER", 1)
    monkeypatch.setattr(sharing, "SHARE", 1)
    for name in ("first", "second"):
        report_alive(name, ["bulk"])
    batch, take_shares = upload(gallery, *sorted((export / "photos").iterdir())), sharing.take_shares

    def after_the_helpers(*arguments):
        """One helper took the first share and died. Another does the rest."""
        monkeypatch.setattr(sharing, "take_shares", take_shares)
        gallery.enrolments.update(shares_taken=1)
        run_jobs()
        assert photos_by_key() == {"1": 1, "2": 1}
        take_shares(*arguments)

    monkeypatch.setattr(sharing, "take_shares", after_the_helpers)
    run_jobs()
    assert list(batch.reports.values_list("outcome", flat=True)) == ["enrolled"] * 3
    assert (Photo.objects.count(), len(model_runs)) == (3, 3)


def test_names_that_differ_only_in_case_or_unicode_form_are_one_gallery_or_user():
    gallery = galleries.find_or_create_gallery("Zoe\u0308", purpose="research")
    assert galleries.find_or_create_gallery("ZOË", purpose="research") == gallery
    with pytest.raises(RefusedInputError, match="already a gallery"):
        galleries.create_gallery(name="zoë")
    create_user(username="Zoë", role="researcher")
    with pytest.raises(RefusedInputError, match="already"):
        create_user(username="zoe\u0308", role="researcher")


def test_a_command_that_loses_the_race_to_create_a_gallery_uses_the_winners(gallery, monkeypatch):
    real, answers = galleries.gallery_called, [None, None]
    monkeypatch.setattr(galleries, "gallery_called", lambda name: answers.pop() if answers else real(name))
    assert galleries.find_or_create_gallery(gallery.name, purpose="research") == gallery
