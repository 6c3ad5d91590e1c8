import io
import json
import uuid
import weakref
from contextlib import closing
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db import connection, connections
from django.urls import reverse
from django.utils import timezone
from PIL import Image

from foundation.jobs.models import Job
from labelling.crowd.models import Worker
from labelling.training import snapshots
from oversight.protection import caches, erasure, overwriting, subjects, traces
from oversight.protection.models import Erasure
from oversight.protection.people import SubjectPerson
from oversight.protection.purging import purge
from records.accounts import audit
from records.accounts.models import AuditEvent
from records.cases import cases
from records.gallery import merging, vectors
from records.gallery.enrolment import encode_jpeg
from records.gallery.models import DuplicateFlag, FileReport, Subject, Upload
from records.gallery.uploads import start_enrolment
from retrieval.interviews.ranking import rank
from retrieval.searches import ranker
from semface_core import arrays
from semface_core.errors import SemFaceError
from tests import support
from tests.casework.support import authorised_case, files_in, rate_truly, review_twice, zipped
from tests.interviews.support import sealed_interview
from tests.protection.support import found_in, traces_of


def run_erase(*arguments):
    output = io.StringIO()
    call_command("erase", *arguments, stdout=output, stderr=io.StringIO())
    return output.getvalue()


def compare(gallery, *pairs):
    worker = Worker.objects.create(gallery=gallery, source="imported")
    for names in pairs:
        left, right = (gallery.subjects.get(name=name) for name in names)
        gallery.comparisons.create(worker=worker, attribute=0, left=left, right=right, outcome=1)


def url_of(route, subject):
    return reverse(route, args=["subject", subject.pk])


@pytest.fixture
def own_storage(settings, tmp_path):
    """Other tests leave the same synthetic photos in the shared one."""
    settings.MEDIA_ROOT = tmp_path


@pytest.mark.django_db(transaction=True)
def test_no_byte_of_an_erased_subject_is_left_on_disk(own_storage, tmp_path, settings, researcher):
    gallery = support.rated_gallery("rated")
    name = f"Jane {uuid.uuid4().hex}"
    gallery.subjects.filter(name="person-03").update(key=name, name=name)
    compare(gallery, (name, "ref-00"), ("ref-01", name), ("ref-00", "ref-01"))
    call_command("retrain", "rated", stderr=io.StringIO())
    rate_truly(gallery)
    search = rank([sealed_interview(gallery, researcher, questions=16)], by=researcher)
    subject, neighbour = gallery.subjects.get(name=name), gallery.subjects.get(name="person-04")
    traces, others = traces_of(subject), traces_of(neighbour)
    fitted = snapshots.published(gallery).run

    def on_disk(wanted):
        in_database = (
            found_in(settings.HOME, wanted, "test.sqlite3*") if connection.vendor == "sqlite" else set()
        )
        return found_in(tmp_path, wanted) | in_database

    before = on_disk(traces)
    assert before >= (
        {"original", "portrait", "signature"} if connection.vendor != "sqlite" else traces.keys()
    )

    receipt = json.loads(run_erase("rated", name, "--yes"))
    assert on_disk(traces) == set()
    assert on_disk(others) == before
    assert receipt["state"] == "complete"
    assert receipt["counts"].items() >= {"photos": 1, "comparisons": 2, "places in rankings": 1}.items()
    assert (gallery.comparisons.count(), search.candidates.count()) == (1, 7)
    fitted.refresh_from_db()
    assert fitted.is_retired
    assert not snapshots.published(gallery).run.is_retired, "the command retrains before it exits"
    audit.verify()


def test_the_preview_is_what_erasure_then_removes(
    rated_gallery, officer, client_of, django_capture_on_commit_callbacks
):
    client, subject = client_of(officer), rated_gallery.subjects.get(name="person-03")
    compare(rated_gallery, ("person-03", "ref-00"))
    assert (
        url_of("protection:person", subject)
        in client.post(reverse("protection:home"), {"name": "SON-03"}).text
    )
    [found] = client.post(reverse("api:person_look_up"), {"name": "person-03"}).json()
    assert found == {"kind": "subject", "id": subject.pk, "name": "person-03", "place": "rated"}
    assert json.loads(AuditEvent.objects.last().details) == {"found": [f"subject:{subject.pk}"]}
    assert AuditEvent.objects.filter(action="people.searched", actor="officer").count() == 2
    preview = client.get(url_of("api:person_holdings", subject)).json()["erasure_removes"]
    assert "Identity vectors" in client.get(url_of("protection:person", subject)).text
    cached = [
        weakref.ref(vectors.identity_vectors(rated_gallery)),
        weakref.ref(ranker.Ranker.current(rated_gallery).index),
    ]

    with django_capture_on_commit_callbacks(execute=True):
        page = client.post(url_of("protection:erase", subject), follow=True)
    assert "person-03" not in page.text
    assert client.get(reverse("api:receipts")).json()["results"][0]["counts"] == preview
    assert [held() for held in cached] == [None, None]
    assert client.post(url_of("api:person_erasure", subject)).status_code == 404
    assert not AuditEvent.objects.filter(details__contains="person-03")


def test_an_export_holds_their_photos_and_records_and_nobody_elses(rated_gallery, officer, client_of):
    subject = rated_gallery.subjects.get(name="person-03")
    compare(rated_gallery, ("person-03", "ref-00"), ("ref-00", "ref-01"))
    files = files_in(client_of(officer).post(url_of("protection:export", subject)))
    data = json.loads(files["data.json"])
    [photo] = data["records"]["photos"]
    assert photo["original"].endswith(".jpeg")
    assert files[photo["original"]] == support.photo(support.REFERENCES + 3)
    [compared] = data["records"]["comparisons"]
    assert (compared["left_id"], compared["right_id"], compared["worker_id"]) == (subject.pk, None, None)
    rating = snapshots.load(snapshots.published(rated_gallery)).of([subject.pk]).mean[0, 0]
    assert data["signatures"][0]["chin_height"]["rating"] == rating
    assert any(data["signatures"][0]["look"])
    assert b"ref-00" not in files["data.json"]
    assert AuditEvent.objects.last().action == "subject.exported"


def test_an_export_leaves_out_notes_and_an_original_with_a_face_in_its_background(
    casework_gallery, investigator, colleague, officer, client_of
):
    case = authorised_case(casework_gallery, investigator, colleague)
    interview = sealed_interview(casework_gallery, investigator, questions=16, case=case)
    candidate = rank([interview], by=investigator).candidates.first()
    review_twice(candidate, investigator, colleague)
    pair = Image.new("RGB", (900, 600), "grey")
    pair.paste(Image.open(io.BytesIO(support.photo(0))).resize((400, 500)))
    pair.paste(Image.open(io.BytesIO(support.photo(1))).resize((120, 150)), (650, 60))
    candidate.subject.photos.get().original.save("original", ContentFile(encode_jpeg(np.asarray(pair))))

    files = files_in(client_of(officer).post(url_of("protection:export", candidate.subject)))
    records = json.loads(files["data.json"])["records"]
    assert [(each["verdict"], each["reasons"]) for each in records["reviews"]] == [("follow_up", None)] * 2
    assert records["photos"][0]["original"] is None
    assert [name for name in files if name.endswith(".jpeg")] == [records["photos"][0]["portrait"]]


def test_a_snapshot_that_failed_work_left_goes_with_anyone_in_it(transactional_db, rated_gallery):
    part = snapshots.read_arrays(snapshots.published(rated_gallery).file.name)
    strays = [
        default_storage.save("snapshots/00/stray", ContentFile(arrays.dump(each)))
        for each in (part, {key: column[:1] for key, column in part.items()})
    ]
    erasure.erase(SubjectPerson(rated_gallery.subjects.get(name="person-03")))
    traces.overwrite_traces()
    assert list(map(default_storage.exists, strays)) == [False, True]


def test_the_command_only_previews_without_yes_and_never_guesses_a_name(rated_gallery):
    with pytest.raises(CommandError, match="Nothing was erased"):
        run_erase("rated", "person-03")
    with pytest.raises(CommandError, match="Similar names: person-03"):
        run_erase("rated", "PERSON-03", "--yes")
    assert rated_gallery.subjects.filter(name="person-03").exists()


def test_erasing_either_name_of_a_merged_person_erases_both(rated_gallery):
    kept, alias, unsure = rated_gallery.subjects.filter(role="search").order_by("pk")[:3]
    merging.resolve(DuplicateFlag.objects.create(subject=alias, other=kept), same_person=True)
    DuplicateFlag.objects.create(subject=unsure, other=kept)
    alias.refresh_from_db()
    person = SubjectPerson(alias)
    assert person.warnings()[0].startswith(f"{unsure} may be the same person")
    assert erasure.erase(person).counts.items() >= {"subjects": 2, "photos": 2}.items()
    assert not Subject.objects.filter(pk__in=[kept.pk, alias.pk])


def test_erasure_reaches_waiting_uploads_and_reports_of_refused_files(gallery):
    subject = gallery.subjects.create(name="Jane Doe", role="search")
    uploads = {
        "Jane Doe.jpg": b"her",
        "John Roe.jpg": b"him",
        "hers.zip": zipped({"Jane Doe/1.jpg": b"her", "Ann.jpg": b""}),
        "others.zip": zipped({"Ann.jpg": b""}),
    }
    batch = start_enrolment(gallery, [SimpleUploadedFile(*each) for each in uploads.items()], role="search")
    start_enrolment(gallery, [SimpleUploadedFile("1.jpg", b"her")], role="search", subject="Jane  Doe")
    batch.reports.exclude(name="Jane Doe.jpg").delete()
    for position, name in enumerate(["Jane Doe/2.jpg", "Jane Doe.png", "Jane Doering.png"], start=1):
        batch.reports.create(position=position, name=name, outcome="refused")

    Job.objects.filter(pk=batch.job_id).update(state="running")
    with pytest.raises(SemFaceError, match="being enrolled"):
        erasure.erase(SubjectPerson(subject))
    Job.objects.filter(pk=batch.job_id).update(state="failed")
    erasure.erase(SubjectPerson(subject))
    assert sorted(Upload.objects.values_list("name", flat=True)) == ["John Roe.jpg", "others.zip"]
    assert FileReport.objects.get().name == "Jane Doering.png"
    assert gallery.enrolments.get() == batch


def test_files_go_even_if_the_process_dies_as_the_erasure_commits(rated_gallery, run_jobs):
    subject = rated_gallery.subjects.get(name="person-03")
    photo, snapshot = subject.photos.get(), snapshots.published(rated_gallery)
    names = [photo.original.name, photo.portrait.name, snapshot.file.name, snapshot.run.models_file.name]
    # In a test's transaction nothing runs on commit, just as after a crash.
    erasure.erase(SubjectPerson(subject))
    assert all(map(default_storage.exists, names))
    run_jobs()
    assert not any(map(default_storage.exists, names))


@pytest.mark.django_db(transaction=True)
def test_a_large_database_is_rewritten_at_night(gallery, monkeypatch):
    receipt = erasure.erase(SubjectPerson(gallery.subjects.create(name="Jane", role="search")))
    monkeypatch.setattr(traces, "REWRITE_AT_ONCE_BYTES", 0)
    for hour, state in ((14, "erased"), (3, "complete")):
        with mock.patch("django.utils.timezone.localtime", return_value=receipt.erased_at.replace(hour=hour)):
            traces.overwrite_traces()
        assert Erasure.objects.get().state == state


@pytest.mark.django_db(transaction=True)
def test_a_receipt_is_not_complete_while_a_reader_can_still_see_the_rows(gallery, monkeypatch, run_jobs):
    person = SubjectPerson(gallery.subjects.create(name="Jane", role="search"))
    monkeypatch.setattr(overwriting, "PATIENCE_SECONDS", 0)
    with closing(connections.create_connection("default")) as reader, reader.cursor() as cursor:
        cursor.execute("BEGIN" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        cursor.execute("SELECT count(*) FROM gallery_subject")
        erasure.erase(person)
        run_jobs()
        assert Erasure.objects.get().state == "erased"
        assert "still open" in Erasure.objects.get().caveat
    monkeypatch.undo()
    run_jobs(delayed=True)
    assert Erasure.objects.get().state == "complete"


@pytest.mark.django_db(transaction=True)
def test_a_watching_process_empties_its_caches_after_an_erasure_elsewhere(gallery):
    def watch_once():
        before = vectors.identity_vectors(gallery)
        with mock.patch("time.sleep", side_effect=[None, SystemExit]), pytest.raises(SystemExit):
            caches._watch_forever()
        return vectors.identity_vectors(gallery) is before

    assert watch_once()
    Erasure.objects.create(kind="subject", target_id=1, state="erased", erased_at=timezone.now())
    assert not watch_once()


def test_a_hold_and_an_open_case_restrict_until_they_end(
    casework_gallery, investigator, colleague, officer, administrator, client_of, run_jobs
):
    case = authorised_case(casework_gallery, investigator, colleague)
    interview = sealed_interview(casework_gallery, investigator, questions=16, case=case)
    candidate = rank([interview], by=investigator).candidates.first()
    review_twice(candidate, investigator, colleague)
    subject = candidate.subject
    assert "An open case relies" in client_of(officer).get(url_of("protection:person", subject)).text
    cases.set_legal_hold(case, True, by=investigator)

    for user, status in ((administrator, 404), (investigator, 403), (officer, 200)):
        assert client_of(user).get(url_of("protection:person", subject)).status_code == status
    assert not client_of(administrator).post(reverse("api:person_look_up"), {"name": subject.name}).json()

    receipt = client_of(officer).post(url_of("api:person_erasure", subject)).json()
    assert (receipt["state"], receipt["counts"]) == ("restricted", {subjects.MODELS: 1})
    with pytest.raises(CommandError, match="restricted, not erased"):
        run_erase("custody", subject.name, "--yes")
    assert not purge()
    assert candidate.reviews.count() == 2
    assert Path(subject.photos.get().original.path).exists()
    again = rank([interview], by=investigator, reason="Checking.")
    assert not again.candidates.filter(subject=subject)

    cases.set_legal_hold(case, False, by=investigator)
    assert not purge()
    assert Erasure.objects.get().caveat.startswith("An open case")
    cases.set_open(case, False, by=investigator)
    [erased] = purge()
    assert (erased.pk, erased.counts["reviews"], erased.caveat) == (receipt["id"], 2, "")
    assert not Subject.objects.filter(pk=subject.pk)
