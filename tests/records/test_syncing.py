import io
import zipfile
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse
from django.utils import timezone

from oversight.protection import erasure, purging
from oversight.protection.models import Erasure
from oversight.protection.people import SubjectPerson
from records.gallery import galleries, particulars, uploads
from records.gallery.models import FieldsVersion, FileReport, Gallery, Subject, Upload
from retrieval.searches.models import Search
from semface_core.errors import RefusedInputError
from tests import needs
from tests.casework.support import authorised_case

WEEK_1 = ["0041/26", "0042/26", "0043/26"]


def keys(gallery):
    return sorted(gallery.subjects.filter(role="search").values_list("key", flat=True))


def sync(path, *options):
    call_command("enrol", "custody", path, "--sync", *options, stdout=(out := io.StringIO()))
    return out.getvalue().splitlines()


def edited(path, old, new):
    path.write_text(path.read_text().replace(old, new))
    return path


def zip_of(export, manifest):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for file in (export / manifest, *(export / "photos").iterdir()):
            archive.write(file, file.relative_to(export.parent))
    return SimpleUploadedFile("export.zip", buffer.getvalue())


def test_a_sync_previews_then_changes_and_erases_with_one_receipt_and_no_model_time(
    custody, export, model_runs
):
    manifest = edited(export / "week_2.csv", "1,75 m;tattoo, neck", "176;")
    assert sync(manifest) == [
        "change,subject,name,file,details",
        'change,0043/26,"PERSON, B",photos\\2.jpg,'
        '"Height: from 175 cm to 176 cm. Marks: from tattoo, neck to empty."',
        'erase,0041/26,"PERSON, A",,',
    ]
    assert keys(custody) == WEEK_1
    sync(manifest, "--yes")
    assert (keys(custody), len(model_runs)) == (WEEK_1[1:], 3)
    assert custody.subjects.get(key="0043/26").fields == {
        "date_of_birth": "1972-01-30",
        "sex": "male",
        "height": 176,
    }
    assert Erasure.objects.get().kind == "sync"
    assert "1981" not in str(list(FieldsVersion.objects.values()))
    assert len(sync(manifest)) == 1


def test_a_sync_leaves_other_roles_and_people_whose_row_is_refused(custody, export):
    custody.subjects.filter(key="0041/26").update(role="reference")
    with pytest.raises(CommandError, match="1 of the files"):
        sync(edited(export / "week_2.csv", "1,75 m", "tall"), "--yes")
    assert custody.subjects.count() == 3


def test_a_manifest_with_nobody_in_it_erases_nobody(custody, export):
    (export / "none.csv").write_text("ID,Photo\n")
    for path in ("none.csv", "photos"):
        with pytest.raises(CommandError, match=r"no photos|needs a manifest"):
            sync(export / path, "--yes")
    assert keys(custody) == WEEK_1


def test_a_sync_replaces_a_photo_and_minds_not_that_a_key_lost_its_zeros(custody, export):
    subject = custody.subjects.get(key="0041/26")
    particulars.change_record(subject, {}, key="0041")
    old = subject.photos.get()
    (export / "photos/0.jpg").write_bytes(needs.data("field/one_person/wide_gamut.jpg").read_bytes())
    manifest = edited(export / "week_1.csv", "0041/26", "41")
    assert "A new photo. 1 photo that is not listed is removed." in sync(manifest)[1]
    sync(manifest, "--yes")
    assert subject.photos.get().sha256 != old.sha256


def test_someone_under_a_hold_is_restricted_and_is_back_in_use_once_listed_again(
    custody, export, investigator
):
    custody.purpose = "casework"
    custody.save(update_fields=["purpose"])
    subject, case = custody.subjects.get(key="0041/26"), authorised_case(custody, investigator)
    type(case).objects.update(legal_hold=True)
    search = Search.objects.create(
        gallery=custody, case=case, probe={}, parameters={}, gallery_size=3, candidate_count=1
    )
    search.candidates.create(rank=1, subject=subject, score=0)
    assert "A case relies on them" in sync(export / "week_2.csv")[1]
    sync(export / "week_2.csv", "--yes")
    assert Subject.objects.get(pk=subject.pk).is_restricted
    sync(export / "week_1.csv", "--yes")
    assert custody.subjects.searchable().count() == 3


def test_the_api_previews_a_sync_and_erases_only_whom_the_preview_showed(
    custody, export, client_of, researcher, run_jobs, monkeypatch
):
    monkeypatch.setattr("records.gallery.references.lacks_references", lambda gallery: False)
    client, sent = client_of(researcher), {"files": zip_of(export, "week_2.csv"), "sync": True}
    ids = [custody.pk, client.post(reverse("api:enrolments", args=[custody.pk]), sent).json()["id"]]
    assert "Wait for the preview" in client.post(reverse("api:apply_enrolment", args=ids)).json()["detail"]
    run_jobs()
    preview = client.get(reverse("api:enrolment", args=ids)).json()
    assert preview["counts"] == {"to_erase": 1, "skipped": 1, "known": 2}
    assert (preview["layout"]["id_column"], preview["layout"]["dates"]) == ("Custody number", "day-first")
    particulars.change_record(custody.subjects.get(key="0043/26"), {}, key="renamed meanwhile")
    assert [client.post(reverse("api:apply_enrolment", args=ids)).status_code for _twice in "12"] == [
        202,
        400,
    ]
    run_jobs()
    assert keys(custody) == [*WEEK_1[1:], "renamed meanwhile"]
    assert client.get(reverse("api:enrolment", args=ids)).json()["receipt"] == Erasure.objects.get().pk


def test_erasure_reaches_a_waiting_export_and_its_preview(custody, export, run_jobs):
    edited(export / "week_1.csv", "180 cm", "very tall")
    uploads.start_enrolment(custody, [zip_of(export, "week_1.csv")], role="search", preview=True)
    run_jobs()
    assert FileReport.objects.filter(cause__contains="very tall").exists()
    erasure.erase(SubjectPerson(custody.subjects.get(key="0041/26")))
    assert not Upload.objects.exists()
    assert not (FileReport.objects.filter(key="0041/26").exists())


def test_a_person_is_erased_after_their_own_expiry(custody):
    today, subject = timezone.localdate(), custody.subjects.get(key="0041/26")
    with pytest.raises(RefusedInputError, match="has passed"):
        particulars.change_record(subject, {"expires_on": str(today - timedelta(1))})
    particulars.change_record(subject, {"expires_on": str(today)})
    assert not purging.purge()
    custody.subjects.filter(pk=subject.pk).update(expires_on=today - timedelta(1))
    assert [receipt.kind for receipt in purging.purge()] == ["expiry"]
    assert keys(custody) == WEEK_1[1:]


def test_an_expiry_cannot_be_past_and_an_expired_gallery_takes_nobody(custody, export):
    yesterday = timezone.localdate() - timedelta(1)
    with pytest.raises(RefusedInputError, match="has passed"):
        galleries.change_gallery(custody, expires_on=yesterday)
    Gallery.objects.update(expires_on=yesterday)
    with pytest.raises(CommandError, match="takes no new work"):
        sync(export / "week_2.csv", "--yes")
    with pytest.raises(RefusedInputError, match="takes no new work"):
        uploads.start_enrolment(custody, [zip_of(export, "week_1.csv")], role="search")


def test_a_mistaken_or_empty_gallery_can_be_deleted_but_not_one_that_a_case_used(
    custody, gallery, client_of, investigator, run_jobs
):
    client, used = client_of(investigator), Gallery.objects.create(name="used", purpose="casework")
    used.custodians.create(user=investigator)
    authorised_case(used, investigator)
    assert "A case was authorised" in client.delete(reverse("api:gallery", args=[used.pk])).json()["detail"]
    assert client.delete(reverse("api:gallery", args=[custody.pk])).status_code == 202
    run_jobs()
    call_command("delete_gallery", gallery.name, "--yes")
    assert (list(Gallery.objects.all()), Subject.objects.count()) == ([used], 0)
    assert Erasure.objects.get().kind == "deletion"
