import io
import json
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from aggregation.models import Person
from foundation.jobs.sweep import queue_scheduled_jobs
from labelling.training import snapshots
from labelling.training.models import Snapshot
from oversight.protection.models import Erasure
from oversight.protection.purging import purge
from records.cases import cases
from records.cases.models import Case
from records.gallery import vectors
from records.gallery.models import Gallery, Photo
from retrieval.searches.searches import search_by_testimony
from semface_core.search.testimony import Testimony
from tests.casework.support import authorised_case, video_with_people
from tests.search.support import origin, simulated_gallery, statements

LONG_AGO = timezone.now() - timedelta(days=31)


def expire(gallery, days_ago=1):
    Gallery.objects.filter(pk=gallery.pk).update(expires_on=timezone.localdate() - timedelta(days=days_ago))


def ids_in_snapshots(gallery):
    parts = Snapshot.objects.filter(run__gallery=gallery).values_list("file", flat=True)
    return {pk for name in parts for pk in snapshots.read_arrays(name)["subject_ids"].tolist()}


def test_the_schedule_erases_a_gallery_the_day_after_it_expires(transactional_db, rated_gallery, run_jobs):
    other = simulated_gallery("other")
    files = [name for pair in Photo.objects.values_list("original", "portrait") for name in pair]
    expire(rated_gallery, days_ago=0)
    assert not purge()

    expire(rated_gallery)
    other.runs.update(is_published=False)
    queue_scheduled_jobs()
    run_jobs()
    assert not rated_gallery.subjects.exists()
    assert not ids_in_snapshots(rated_gallery)
    assert not any(map(default_storage.exists, files))
    assert all(run.is_retired for run in rated_gallery.runs.all())
    assert Erasure.objects.get().counts["subjects"] == 20
    assert other.subjects.in_use().count() == 52
    assert not purge()


def test_a_purge_resumes_after_a_crash_and_spares_those_under_a_hold(investigator, monkeypatch):
    gallery = simulated_gallery("custody", searchable=150, purpose="casework")
    case = authorised_case(gallery, investigator)
    search = search_by_testimony(
        origin(gallery, investigator, case=case),
        [Testimony("W", comparisons=statements(gallery, "person-3"))],
    )
    held = set(search.candidates.values_list("subject", flat=True))
    cases.set_legal_hold(case, True, by=investigator)
    expire(gallery)
    monkeypatch.setattr(vectors, "BATCH", 25)

    def crash(done, total, message=""):
        if done:
            raise MemoryError

    with pytest.raises(MemoryError):
        purge(crash)
    assert gallery.subjects.count() == 162 - 25
    assert not gallery.subjects.in_use().exists()
    [receipt] = purge()
    assert receipt.counts["subjects"] == 62
    assert set(gallery.subjects.values_list("pk", flat=True)) == ids_in_snapshots(gallery) == held
    assert not purge()

    assert (receipt.state, receipt.caveat[:25]) == ("restricted", "100 people are restricted")
    cases.set_legal_hold(case, False, by=investigator)
    assert [(each.pk, each.counts["subjects"], each.caveat) for each in purge()] == [(receipt.pk, 162, "")]
    assert not ids_in_snapshots(gallery)


@pytest.mark.django_db(transaction=True)
def test_bystanders_go_on_schedule_and_a_cases_footage_only_when_an_officer_confirms(
    investigator, officer, administrator, client_of
):
    custody = Gallery.objects.create(name="custody", purpose="casework")

    def video(uploaded_at=LONG_AGO, **state):
        case = authorised_case(custody, investigator) if state else None
        Case.objects.filter(pk=case and case.pk).update(**state or {"legal_hold": False})
        return video_with_people(investigator, case, uploaded_at=uploaded_at)

    due = [video(), video(closed_at=LONG_AGO)]
    spared = [
        video(uploaded_at=timezone.now()),
        video(closed_at=None),
        video(closed_at=timezone.now()),
        video(closed_at=LONG_AGO, legal_hold=True),
    ]
    gone = [due[0].original.name, due[0].preview.name, due[0].people.get(number=2).faces.get().picture.name]

    output = io.StringIO()
    call_command("purge", stdout=output)
    receipts = [json.loads(line) for line in output.getvalue().splitlines()]
    assert [(each["target_id"], each["state"]) for each in receipts] == [(due[0].pk, "complete")]
    assert not any(map(default_storage.exists, gone))
    assert default_storage.exists(due[1].original.name)

    client = client_of(officer)
    assert "1 video in a closed case is due" in client.get(reverse("dashboard:home")).text
    assert due[1].case.reference in client.get(reverse("protection:home")).text
    assert [each["id"] for each in client.get(reverse("api:due_footage")).json()["results"]] == [due[1].pk]
    assert not client_of(administrator).get(reverse("api:due_footage")).json()["results"]
    assert client.post(reverse("api:footage_erasure", args=[spared[3].pk])).status_code == 404
    assert client.post(reverse("api:footage_erasure", args=[due[1].pk])).json()["requested_by"] == "officer"
    assert not default_storage.exists(due[1].original.name)
    assert {person.video for person in Person.objects.filter(number=2)} == set(spared)
    assert Person.objects.filter(number=1).count() == 6
