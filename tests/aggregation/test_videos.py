import hashlib
import io
from unittest import mock

import av
import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test import RequestFactory
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from storages.backends.s3 import S3Storage

from aggregation import lookups, people, processing, videos
from aggregation.models import Face, LikelyMerge, Person, Video
from aggregation.streaming import ranged_response
from foundation.files import read_stored
from foundation.jobs import queue
from records.accounts.models import AuditEvent
from records.cases import cases
from semface_core.errors import SemFaceError
from tests import needs, services, support
from tests.aggregation.footage import analysed_video, clip, still, upload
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
        assert [frame.time for frame in copy.decode(video=0)] == [0, 0.2, 0.4, 0.6, 0.8, 1, 1.6, 1.8]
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


def test_suggested_merges_are_answered_one_by_one(video, investigator, client_of):
    client, (first, tiny, third) = client_of(investigator), video.people.all()
    late = people.split(
        first, list(first.faces.filter(time__gt=1).values_list("pk", flat=True)), by=investigator
    )
    LikelyMerge.objects.all().delete()
    for person, other in ((first, late), (third, late), (tiny, late)):
        LikelyMerge.objects.create(person=person, other=other)

    def after(answer, *numbers):
        client.post(reverse("aggregation:merge", args=[video.pk]), {"people": numbers, "answer": answer})
        return [
            each["people"] for each in client.get(reverse("api:video_likely_merges", args=[video.pk])).json()
        ]

    assert client.get(video.get_absolute_url()).text.count("Same person: merge") == 3
    assert after("merge", 1, 4) == [[1, 3]]
    assert after("apart", 1, 3) == []
    assert summary(video) == EXPECTED


def test_an_earlier_number_leads_to_what_became_of_the_person(
    video, rated_gallery, investigator, client_of, run_jobs
):
    first = video.people.get(number=1)
    late = people.split(first, [first.faces.last().pk], by=investigator)
    lookups.look_up(late, gallery=rated_gallery, kind="identity", by=investigator)
    run_jobs()
    people.merge(video, [1, 3, late.number], by=investigator)
    client = client_of(investigator)
    answer = client.get(first.lookups.get().search.source_url, follow=True)
    assert answer.redirect_chain[0][0] == first.get_absolute_url()
    assert "Person 4 has since been merged into Person 1" in answer.text
    assert client.get(reverse("aggregation:person", args=[video.pk, 3])).url == video.get_absolute_url()
    assert client.get(reverse("aggregation:person", args=[video.pk, 5])).status_code == 404


@pytest.mark.parametrize(("as_one", "expected"), [(True, [[[0, 2]]]), (False, [[[0, 1]], [[1, 2]]])])
def test_stills_are_one_person_if_the_uploader_says_so(as_one, expected, investigator, client_of, run_jobs):
    files = [still(face.image, f"{n}.jpg") for n, face in enumerate(support.faces()[:2])]
    digest = hashlib.sha256(files[1].file.getvalue()).hexdigest()
    client = client_of(investigator)
    given = client.post(reverse("api:videos"), {"file": files, "shows_one_person": as_one}).json()
    run_jobs()
    video = Video.objects.get()
    assert (given["name"], given["files"][1]) == ("0.jpg and 1 more", {"name": "1.jpg", "sha256": digest})
    assert [person.appearances for person in video.people.filter(flaw="")] == expected
    assert "Still 2" in client.get(video.get_absolute_url()).text
    refused = client.post(reverse("aggregation:list"), {"file": [upload(), still(support.faces()[0].image)]})
    assert "doorway.mp4: The file is not an image" in refused.text


def test_a_squeezed_picture_is_analysed_again_and_evidence_is_kept(
    rated_gallery, investigator, client_of, run_jobs
):
    client = client_of(investigator)
    video = videos.add_video(still(support.faces()[0].image[:, ::2]), by=investigator)
    run_jobs()
    address = reverse("aggregation:picture", args=[video.pk])
    assert client.post(address, {"shape": "wider"}).url == video.get_absolute_url()
    run_jobs()
    video.refresh_from_db()
    assert (video.width, video.height, video.people.get().searchable) == (400, 500, True)

    lookups.look_up(video.people.get(), gallery=rated_gallery, kind="identity", by=investigator)
    before = summary(video)
    client.post(address, {"shape": "stored"})
    run_jobs()
    copy = Video.objects.exclude(pk=video.pk).get()
    assert (summary(video), copy.width, read_stored(copy.original)) == (
        before,
        200,
        read_stored(video.original),
    )


def test_times_of_day_follow_the_recorders_clock_across_a_gap(video, investigator, client_of):
    client, address = client_of(investigator), reverse("aggregation:clock", args=[video.pk])
    assert "Check the year" in client.post(address, {"started_at": "0026-03-14T09:00"}, follow=True).text
    Video.objects.update(breaks=[[1, 600], [1.6, None]])
    page = client.post(address, {"started_at": "2026-03-14T23:55:00"}, follow=True).text
    for span in ('"0.000000">23:55:00<', '"1.000000">00:05:01<', "0:01.6 – 0:02.0"):  # noqa: RUF001
        assert span in page


def test_a_dahua_file_brings_its_clock(investigator):
    file = upload(needs.data("field/clips/recorder.dav").read_bytes())
    assert f"{videos.add_video(file, by=investigator).started_at:%F %T}" == "2026-03-14 09:00:00"


def test_the_player_fetches_only_its_part_from_a_bucket(monkeypatch):
    with services.s3() as environment:
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        storage = S3Storage(bucket_name="faces", endpoint_url=environment["SEMFACE_S3_ENDPOINT"])
        preview = Video(preview=storage.save("preview", io.BytesIO(bytes(range(250)) * 400))).preview
        preview.storage, fetched = storage, []
        events = storage.connection.meta.client.meta.events
        events.register(
            "after-call.s3.GetObject", lambda parsed, **_: fetched.append(parsed["ContentLength"])
        )
        request = RequestFactory().get("/", headers={"Range": "bytes=260-269"})
        assert ranged_response(request, preview, "video/mp4").content == bytes(range(10, 20))
        assert fetched == [10]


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
