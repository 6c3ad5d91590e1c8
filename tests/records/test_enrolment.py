import hashlib
import io
import zipfile

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse
from PIL import Image

from foundation.files import read_stored
from labelling.training import snapshots
from records.accounts.models import AuditEvent
from records.gallery import duplicates, merging, references, remeasuring
from records.gallery.galleries import next_revision
from records.gallery.models import Embedding, Gallery, Photo, Subject, Upload
from tests import support


@pytest.fixture
def folder(tmp_path):
    def fill(**files):
        for name, data in files.items():
            (tmp_path / f"{name}.jpg").write_bytes(data)
        return tmp_path

    return fill


def with_metadata(data):
    exif = Image.Exif()
    exif[0x010E] = "Secret Name"
    Image.open(io.BytesIO(data)).save(buffer := io.BytesIO(), "JPEG", exif=exif, quality=95)
    return buffer.getvalue()


def test_the_command_names_refused_files_and_leaves_the_rest_searchable(transactional_db, folder, capsys):
    with pytest.raises(CommandError, match="1 of the files"):
        call_command("enrol", "new", folder(ann=support.photo(0), blank=b""))
    assert "Refused blank.jpg: The file is empty" in capsys.readouterr().err
    ratings = snapshots.load(snapshots.published(Gallery.objects.get(name="new")))
    assert ratings.searchable_ids.tolist() == [Subject.objects.get(name="ann").pk]


def test_enrolling_twice_adds_nothing_and_a_role_never_changes(db, folder, capsys):
    path = folder(ann=support.photo(0))
    call_command("enrol", "new", path)
    call_command("enrol", "new", path)
    assert Photo.objects.count() == 1
    with pytest.raises(CommandError):
        call_command("enrol", "new", path, role="reference")
    assert "cannot change" in capsys.readouterr().err


def test_the_original_is_kept_but_what_is_shown_carries_no_metadata(db, folder, client_of, researcher):
    original = with_metadata(support.photo(0))
    call_command("enrol", "new", folder(ann=original))
    photo = Photo.objects.get()
    assert (read_stored(photo.original), photo.sha256) == (original, hashlib.sha256(original).hexdigest())
    response = client_of(researcher).get(reverse("gallery:photo", args=[photo.pk]))
    assert b"Secret" not in response.getvalue()
    assert "ann" not in str(response.headers) + photo.original.name + photo.portrait.name


def test_an_api_upload_reports_each_file(rated_gallery, client_of, researcher, run_jobs):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("bob/1.jpg", support.photo(1))
        archive.writestr("bob/2.jpg", with_metadata(support.photo(1)))
        archive.writestr("notes.txt", "hello")
    files = {"ann.jpg": support.photo(0), "more.zip": buffer.getvalue(), "torn.zip": b"PK"}
    client = client_of(researcher)
    uploads = [SimpleUploadedFile(name, data) for name, data in files.items()]
    started = client.post(reverse("api:enrolments", args=[rated_gallery.pk]), {"files": uploads}).json()
    run_jobs()
    assert client.get(reverse("api:job", args=[started["job"]["id"]])).json()["state"] == "done"
    report = client.get(reverse("api:enrolment_files", args=[rated_gallery.pk, started["id"]])).json()[
        "results"
    ]
    assert [(row["name"], row["outcome"]) for row in report] == [
        ("ann.jpg", "enrolled"),
        ("bob/1.jpg", "enrolled"),
        ("bob/2.jpg", "enrolled"),
        ("notes.txt", "refused"),
        ("torn.zip", "refused"),
    ]
    assert rated_gallery.subjects.get(name="bob").photos.count() == 2
    assert not Upload.objects.exists()


@pytest.fixture
def twice(db, tmp_path):
    """One face as a reference and, under another name, as a searchable subject."""
    for name, role, data in (
        ("ref", "reference", support.photo(0)),
        ("ann", "search", with_metadata(support.photo(0))),
    ):
        (tmp_path / f"{name}.jpg").write_bytes(data)
        call_command("enrol", "new", tmp_path / f"{name}.jpg", role=role)
    return Gallery.objects.get(name="new")


def test_a_reference_that_may_be_a_searchable_person_is_kept_from_witnesses_until_cleared(twice, run_jobs):
    assert not references.reference_faces(twice).exists()
    merging.resolve(duplicates.open_flags(twice).get(), same_person=False)
    run_jobs()
    assert references.reference_faces(twice).get().name == "ref"


def test_a_new_searchable_person_keeps_every_reference_like_them_from_witnesses(db, folder):
    photo = support.photo(0)
    call_command("enrol", "new", folder(one=photo, two=photo, unlike=support.photo(5)), role="reference")
    call_command("enrol", "new", folder(ann=with_metadata(photo)) / "ann.jpg")
    assert [face.name for face in references.reference_faces(Gallery.objects.get())] == ["unlike"]


@pytest.mark.parametrize("enrolled_last", ["ref-00", "person-00"])
def test_a_likeness_too_weak_for_a_flag_still_keeps_a_reference_from_witnesses(rated_gallery, enrolled_last):
    rated_gallery.subjects.update(is_synthetic=False)
    for position, embedding in enumerate(Embedding.objects.order_by("-photo__subject__name")):
        vector = np.eye(128, dtype=np.float32)[position]
        name = embedding.photo.subject.name
        if name in ("ref-00", "person-00"):
            vector[position], vector[-1] = 0.07**0.5, 0.93**0.5
        Embedding.objects.filter(pk=embedding.pk).update(vector=vector.tobytes())
    next_revision(rated_gallery.pk)
    duplicates.flag_duplicates(rated_gallery, [rated_gallery.subjects.get(name=enrolled_last).pk])
    shown = set(rated_gallery.subjects.references().values_list("name", flat=True))
    assert shown == {f"ref-{number:02}" for number in range(1, support.REFERENCES)}
    assert not duplicates.open_flags(rated_gallery).exists()


def test_a_merge_brings_up_a_third_name_that_the_two_had_hidden(db, folder, run_jobs):
    call_command("enrol", "new", folder(a=support.photo(0), b=support.photo(0), c=support.photo(0)))
    gallery = Gallery.objects.get()
    merged, *others = duplicates.open_flags(gallery)
    duplicates.open_flags(gallery).filter(pk__in=[flag.pk for flag in others]).delete()
    merging.resolve(merged, same_person=True)
    run_jobs()
    flag = duplicates.open_flags(gallery).get()
    assert {flag.subject, flag.other} == set(gallery.subjects.in_use())


def test_merging_keeps_the_searchable_subject_with_all_photos(twice, client_of, investigator, run_jobs):
    url = reverse("api:duplicate", args=[twice.pk, duplicates.open_flags(twice).get().pk])
    assert client_of(investigator).post(url, {"same_person": True}, "application/json").status_code == 204
    run_jobs()
    kept = twice.subjects.in_use().get()
    assert (kept.name, kept.photos.count()) == ("ann", 2)
    assert snapshots.load(snapshots.published(twice)).subject_ids.tolist() == [kept.pk]


def test_a_gallery_with_its_own_references_gets_none(rated_gallery):
    references.add_synthetic_references(rated_gallery)
    assert rated_gallery.subjects.references().count() == support.REFERENCES


def test_the_crowd_never_sees_a_casework_gallerys_searchable_faces(rated_gallery, casework_gallery):
    assert {subject.role for subject in casework_gallery.subjects.for_crowd()} == {"reference"}
    assert {subject.role for subject in rated_gallery.subjects.for_crowd()} == {"reference", "search"}


def test_a_researcher_sees_nothing_of_a_casework_gallery(casework_gallery, client_of, researcher):
    client, photo = client_of(researcher), Photo.objects.first()
    for url in (
        casework_gallery.get_absolute_url(),
        photo.subject.get_absolute_url(),
        reverse("gallery:photo", args=[photo.pk]),
        reverse("api:subjects", args=[casework_gallery.pk]),
    ):
        assert client.get(url).status_code == 404


def test_a_pack_that_is_not_there_leaves_the_gallery_as_it_was(
    rated_gallery, run_jobs, monkeypatch, tmp_path
):
    monkeypatch.setenv("SEMFACE_MODELS", str(tmp_path))
    job = remeasuring.start_pack_switch(rated_gallery, "sface")
    run_jobs(allow_failure=True)
    job.refresh_from_db()
    rated_gallery.refresh_from_db()
    assert "pull_models" in job.error
    assert rated_gallery.pack == "base"
    assert Embedding.objects.count() == Photo.objects.count()


def test_browsing_a_casework_gallery_is_audited(casework_gallery, client_of, investigator):
    casework_gallery.custodians.create(user=investigator)
    client = client_of(investigator)
    client.get(casework_gallery.get_absolute_url())
    client.get(casework_gallery.subjects.first().get_absolute_url())
    actions = AuditEvent.objects.filter(actor="investigator").values_list("action", flat=True)
    assert list(actions)[-2:] == ["gallery.browsed", "subject.viewed"]
