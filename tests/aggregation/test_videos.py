import hashlib
import io
from unittest import mock

import av
import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from aggregation import people, processing, videos
from aggregation.models import Face, Person, Video
from foundation.files import read_stored
from foundation.jobs import queue
from records.accounts.models import AuditEvent
from records.cases import cases
from semface_core.errors import SemFaceError
from tests.aggregation.footage import analysed_video, clip, upload
from tests.video.clips import counting, encode


def summary(video):
    return [(person.number, person.appearances, person.flaw) for person in video.people.all()]


def stored_names(video):
    pictures = Face.objects.filter(person__video=video).values_list("picture", flat=True)
    return [video.original.name, video.preview.name, *pictures]


EXPECTED = [(1, [[0, 1], [1.6, 2]], ""), (2, [[0, 1]], "small"), (3, [[1, 1.6]], "")]


def test_an_upload_gives_its_people_with_weighted_frames_and_a_playable_copy(
    investigator, client_of, run_jobs
):
    client = client_of(investigator)
    address = client.post(reverse("aggregation:list"), {"file": upload(name="<b>door.mp4")}).url
    assert "Waiting for a worker" in client.get(address).text
    run_jobs()
    video = Video.objects.get()
    assert summary(video) == EXPECTED
    assert (
        video.sha256
        == hashlib.sha256(read_stored(video.original)).hexdigest()
        == hashlib.sha256(clip()).hexdigest()
    )
    assert sum(video.people.get(number=1).faces.values_list("weight", flat=True)) == pytest.approx(1)
    assert not video.people.get(number=2).faces.exclude(weight=None)
    page = client.get(address).text
    assert "Too small to search" in page
    assert "<b>door" not in page
    with av.open(io.BytesIO(client.get(reverse("aggregation:preview", args=[video.pk])).getvalue())) as copy:
        assert len(list(copy.decode(video=0))) == 10
    assert list(AuditEvent.objects.filter(action__startswith="video").values_list("action", flat=True)) == [
        "video.uploaded",
        "video.viewed",
    ]


def test_the_api_does_the_same(investigator, client_of, run_jobs):
    client = client_of(investigator)
    answer = client.post(reverse("api:videos"), {"file": upload()})
    assert (answer.status_code, answer.json()["job"]["state"]) == (202, "queued")
    run_jobs()
    found = client.get(reverse("api:video_people", args=[answer.json()["id"]])).json()["results"]
    assert [(each["number"], each["appearances"], each["flaw"]) for each in found] == EXPECTED


@pytest.mark.parametrize(("data", "cause"), [(b"", "empty"), (b"notes\n" * 99, "not a video")])
def test_what_is_no_video_is_refused_at_once(data, cause, investigator, client_of):
    client = client_of(investigator)
    assert cause in client.post(reverse("aggregation:list"), {"file": upload(data)}).text
    assert cause in client.post(reverse("api:videos"), {"file": upload(data)}).json()["detail"]
    assert not Video.objects.exists()


def test_a_damaged_file_with_nobody_in_it_is_a_result(investigator, client_of, run_jobs):
    data = encode(counting(50), "matroska")
    video = videos.add_video(upload(data[: len(data) // 2]), by=investigator)
    run_jobs()
    page = client_of(investigator).get(video.get_absolute_url()).text
    assert "cut short: reading stopped at 0:0" in page
    assert "No face was found" in page


def test_cancelling_leaves_no_faces_and_trying_again_gives_each_person_once(investigator, run_jobs):
    video = videos.add_video(upload(), by=investigator)
    store = processing._store

    def cancel_then_store(*args):
        queue.cancel(video.job)
        return store(*args)

    with mock.patch.object(processing, "_store", cancel_then_store):
        run_jobs()
    video.job.refresh_from_db()
    assert (video.job.state, Face.objects.count()) == ("cancelled", 0)
    Person.objects.create(video=video)  # As a killed worker would leave it.
    queue.retry(video.job)
    run_jobs()
    assert summary(video) == EXPECTED


def test_splitting_merging_and_dropping(video, investigator, client_of, run_jobs):
    client, first = client_of(investigator), video.people.get(number=1)
    edit, merge = (
        reverse("aggregation:frames", args=[video.pk, 1]),
        reverse("aggregation:merge", args=[video.pk]),
    )
    late = list(first.faces.filter(time__gt=1).values_list("pk", flat=True))
    client.post(edit, {"action": "split", "faces": late})
    assert summary(video)[::3] == [(1, [[0, 1]], ""), (4, [[1.6, 2]], "")]
    assert "together at 0:00.0" in client.post(merge, {"people": [1, 2]}, follow=True).text
    assert "two or more" in client.post(merge, {"people": [1]}, follow=True).text
    client.post(merge, {"people": [4, 1]})
    assert summary(video) == EXPECTED

    client.post(edit, {"action": "drop", "faces": late})
    run_jobs()
    weights = list(first.faces.values_list("weight", flat=True))
    assert (sum(weights[:5]), weights[5:]) == (pytest.approx(1), [None, None])
    everything = list(first.faces.values_list("pk", flat=True))
    assert people.set_dropped(first, everything, True, by=investigator).flaw == "dropped"
    restored = client.post(
        reverse("api:video_restore", args=[video.pk, 1]), {"faces": late}, "application/json"
    )
    assert restored.json()["searchable"]
    with pytest.raises(SemFaceError, match="Leave at least one"):
        people.split(first, everything, by=investigator)
    with pytest.raises(SemFaceError, match="not this person's"):
        people.split(video.people.get(number=3), late, by=investigator)


def test_the_player_can_ask_for_any_part(video, investigator, client_of):
    client, whole = client_of(investigator), read_stored(video.preview)

    def part(asked):
        answer = client.get(reverse("aggregation:preview", args=[video.pk]), headers={"Range": asked})
        return answer.status_code, answer.headers.get("Content-Range"), answer.getvalue()

    size = len(whole)
    assert part("bytes=10-19") == (206, f"bytes 10-19/{size}", whole[10:20])
    assert part("bytes=10-") == (206, f"bytes 10-{size - 1}/{size}", whole[10:])
    assert part("bytes=-5") == (206, f"bytes {size - 5}-{size - 1}/{size}", whole[-5:])
    assert part(f"bytes={size}-") == (416, f"bytes */{size}", b"")
    assert part("bytes=1-2,5-6") == (200, None, whole)


def test_only_a_cases_people_see_its_video(investigator, colleague, outsider, administrator, client_of):
    case = cases.open_case(reference="CR-1", purpose="Robbery", by=investigator)
    cases.assign(case, colleague, by=investigator)
    with pytest.raises(SemFaceError, match="not assigned"):
        videos.add_video(upload(), case=case, by=outsider)
    assert (
        client_of(outsider).post(reverse("aggregation:list"), {"file": upload(), "case": case.pk}).status_code
        == 200
    )
    video = analysed_video(investigator, case=case)
    assert Video.objects.count() == 1
    face = Face.objects.first().pk
    addresses = [
        *(
            reverse(name, args=[video.pk])
            for name in ("aggregation:video", "aggregation:preview", "api:video_people")
        ),
        *(reverse(name, args=[video.pk, 1]) for name in ("aggregation:person", "api:video_frames")),
        *(reverse(name, args=[video.pk, face]) for name in ("aggregation:face", "api:video_face")),
    ]
    for user, status in ((colleague, 200), (outsider, 404), (administrator, 404)):
        client = client_of(user)
        answers = [client.get(address) for address in addresses]
        assert {answer.status_code for answer in answers} == {status}
        assert ("doorway" in client.get(reverse("aggregation:list")).text) == (status == 200)
    cases.set_legal_hold(case, True, by=investigator)
    with pytest.raises(SemFaceError, match="legal hold"):
        videos.withdraw_video(video, by=investigator)
    cases.set_open(case, False, by=investigator)
    with pytest.raises(SemFaceError, match="closed"):
        people.merge(video, [1, 3], by=investigator)


def test_purging_leaves_only_those_kept_and_deleting_leaves_nothing(
    video, investigator, outsider, client_of, django_capture_on_commit_callbacks
):
    client, names = client_of(investigator), stored_names(video)
    assert client_of(outsider).post(reverse("aggregation:delete", args=[video.pk])).status_code == 404
    client.post(reverse("aggregation:keep", args=[video.pk, 3]), {"kept": "true"})
    with django_capture_on_commit_callbacks(execute=True):
        assert videos.purge_bystanders(video) == 2
    assert set(filter(default_storage.exists, names)) == {
        face.picture.name for face in video.people.get().faces.all()
    }
    assert "bystanders were deleted" in client.get(video.get_absolute_url()).text
    with django_capture_on_commit_callbacks(execute=True):
        client.post(reverse("aggregation:delete", args=[video.pk]))
    assert not any(map(default_storage.exists, names))


def test_more_people_cost_no_more_queries(video, investigator, client_of):
    client = client_of(investigator)

    def queries():
        with CaptureQueriesContext(connection) as made:
            client.get(video.get_absolute_url())
        return len(made)

    queries()
    before, first = queries(), video.people.get(number=1)
    for face in first.faces.all()[:5]:
        people.split(first, [face.pk], by=investigator)
    assert queries() == before
