import io
import json

import numpy as np
import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse
from PIL import Image

from aggregation import lookups, people, videos
from aggregation.models import Lookup, Video
from oversight.disclosure.replaying import replay_bundle
from records.accounts.models import AuditEvent
from records.gallery.remeasuring import start_pack_switch
from retrieval.interviews import planning
from retrieval.searches.models import Search
from retrieval.searches.replay import replay
from semface_core.attributes import FACIAL_KEYS
from semface_core.errors import SemFaceError
from semface_core.saan.aggregator import aggregator_for
from semface_core.vision import packs
from tests import needs, support
from tests.aggregation.footage import KNOWN, analysed_video, clip, still
from tests.casework.support import authorised_case
from tests.interviews.support import sealed_interview, true_attributes


def looked_up(person, gallery, by, kind="identity", **details):
    lookup = lookups.look_up(person, gallery=gallery, kind=kind, by=by, **details)
    support.run_jobs()
    lookup.refresh_from_db()
    return lookup


def names(search):
    return [candidate.subject.name for candidate in search.candidates.all()]


def add_true_labels(gallery, tmp_path):
    everyone = list(gallery.subjects.values_list("name", flat=True))
    rows = [
        f"w,{key},{left},{right},{max(left, right, key=lambda name: true_attributes(name)[column])}"
        for column, key in enumerate(FACIAL_KEYS)
        for step in (1, 3, 7)
        for left, right in zip(everyone, np.roll(everyone, step), strict=True)
    ]
    (tmp_path / "labels.csv").write_text("\n".join(["worker,attribute,left,right,label", *rows]))
    call_command("import_comparisons", gallery.name, str(tmp_path / "labels.csv"))
    support.run_jobs(delayed=True)


def command(*arguments):
    printed = io.StringIO()
    call_command(*map(str, arguments), stdout=printed)
    return json.loads(printed.getvalue())


def test_identity_gives_the_enrolled_person_and_no_one_for_a_stranger(
    video, rated_gallery, investigator, client_of
):
    client = client_of(investigator)
    known, tiny, stranger = video.people.all()
    asked = {"gallery": rated_gallery.pk, "kind": "identity", "method": "bayes"}
    address = client.post(known.get_absolute_url(), asked).url
    # The search is of the frames as they were when it was asked for.
    people.set_dropped(known, [face.pk for face in known.faces.all()], True, by=investigator)
    support.run_jobs()
    search = Search.objects.get()
    assert client.get(address).url == search.get_absolute_url()
    assert (names(search)[0], len(search.parameters["frames"])) == (KNOWN, 7)
    assert looked_up(stranger, rated_gallery, investigator).search.outcome == "no_one_close"
    refused = client.post(
        reverse("api:video_look_up", args=[video.pk, tiny.number]), asked, "application/json"
    )
    assert refused.json()["detail"] == "Person 2: too small to search."

    assert videos.purge_bystanders(video) == 1
    videos.delete_video(video)
    assert not Search.objects.exists()


def test_the_nearest_faces_need_a_reason_and_are_marked_as_not_close(
    video, rated_gallery, investigator, client_of
):
    client, (known, _, stranger) = client_of(investigator), video.people.all()
    close, nobody = (looked_up(each, rated_gallery, investigator).search for each in (known, stranger))
    page = client.get(close.get_absolute_url()).text
    assert 'strength info">Strong likeness' in page
    assert any(f"{face.pk}.jpg" in page for face in known.faces.all())
    assert "List the nearest faces" in client.get(nobody.get_absolute_url()).text

    asked = {"gallery": rated_gallery.pk, "kind": "identity", "method": "bayes", "nearest": "true"}
    assert "Give a reason" in client.post(stranger.get_absolute_url(), asked).text
    address = client.post(stranger.get_absolute_url(), asked | {"reason": "Poor light"}).url
    support.run_jobs()
    assert client.get(address, follow=True).text.count('strength warning">Not close') == 8
    nearest = Search.objects.get(reason="Poor light")
    listed = client.get(reverse("api:search", args=[nearest.pk])).json()["candidates"]
    assert {each["strength"] for each in listed} <= {"weak", "nearly", "same_camera"}
    assert b"weak" in client.get(reverse("searches:export", args=[nearest.pk])).getvalue()
    assert [replay(each).same for each in (close, nobody, nearest)] == [True] * 3
    nearest.candidates.get(rank=2).subject.delete()
    assert (replay(nearest).same, len(replay(nearest).gaps)) == (True, 1)


def test_a_signature_probes_the_gallery_under_both_methods(
    video, rated_gallery, investigator, client_of, tmp_path
):
    client, person = client_of(investigator), video.people.first()
    with pytest.raises(SemFaceError, match="needs crowd labels"):
        looked_up(person, rated_gallery, investigator, "signature", method="paper")
    add_true_labels(rated_gallery, tmp_path)

    for method in ("bayes", "paper"):
        lookup = looked_up(person, rated_gallery, investigator, "signature", method=method)
        assert set(lookup.signature) == set(FACIAL_KEYS)
        assert KNOWN in names(lookup.search)[:2]
        assert replay(lookup.search).same
        assert "Nose width" in client.get(lookup.get_absolute_url()).text
    assert len(lookup.search.probe["witnesses"][0]["answers"]) == 20 * 10
    given = client.get(reverse("api:video_lookup", args=[video.pk, lookup.pk])).json()
    assert (given["search"], given["signature"]["nose_width"][1]) == (lookup.search_id, None)


def test_casework_needs_authority_a_reason_to_repeat_and_a_blind_interviewer(
    casework_gallery, gallery, investigator, colleague, client_of, tmp_path
):
    add_true_labels(casework_gallery, tmp_path)
    case = authorised_case(casework_gallery, investigator, colleague)
    outside, video = analysed_video(investigator), analysed_video(investigator, case=case)
    person = video.people.first()
    with pytest.raises(SemFaceError, match="Choose a case"):
        looked_up(outside.people.first(), casework_gallery, investigator)
    with pytest.raises(SemFaceError, match="only casework galleries"):
        looked_up(person, gallery, investigator)
    assert looked_up(person, casework_gallery, investigator).search.case == case
    part = people.split(person, [person.faces.first().pk], by=investigator)
    with pytest.raises(SemFaceError, match="reason"):
        looked_up(part, casework_gallery, investigator)
    assert looked_up(part, casework_gallery, investigator, reason="Split off").search.reason == "Split off"
    people.merge(video, [1, part.number], by=investigator)
    assert person.lookups.count() == 2
    with pytest.raises(SemFaceError, match="stays in the case's record"):
        videos.withdraw_video(video, by=investigator)

    unsealed = planning.plan_interview(gallery=casework_gallery, form="short", by=colleague, case=case)
    with pytest.raises(SemFaceError, match="not sealed"):
        lookups.rank_people(video, interview=unsealed, by=investigator)
    interview = sealed_interview(casework_gallery, investigator, KNOWN, questions=40, case=case)
    with pytest.raises(SemFaceError, match="same case"):
        lookups.rank_people(outside, interview=interview, by=investigator)
    client = client_of(investigator)
    address = client.post(video.get_absolute_url(), {"interview": interview.pk, "method": "bayes"}).url
    support.run_jobs()
    assert [placing.number for placing in Lookup.objects.first().placings.all()] == [1, 3]
    assert "Someone always ranks first" in client.get(address).text
    assert client_of(colleague).get(address).status_code == 403
    assert AuditEvent.objects.filter(action="video.lookup_viewed", case_id=case.pk).count() == 1

    assert "the result is the same" in client.post(address + "replay/", follow=True).text
    ranking, again = Lookup.objects.first(), "/api" + address + "replay/"
    bundle = io.BytesIO(client.post(reverse("disclosure:download", args=[case.pk])).getvalue())
    assert [(each.lookup, each.result) for each in replay_bundle(bundle)[1][2:]] == [(ranking.pk, "same")]
    videos.purge_bystanders(video)
    assert [bool(placing.rated) for placing in ranking.placings.all()] == [True, False]
    assert client.post(again).json() == {
        "same": True,
        "gaps": ["The person at rank 2 has since been deleted."],
    }
    ranking.placings.update(score=99)
    assert not client.post(again).json()["same"]


def test_the_command_prints_people_and_candidates_and_stores_nothing(rated_gallery, tmp_path):
    (tmp_path / "clip.mp4").write_bytes(clip())
    known, tiny, stranger = command("analyse_video", tmp_path / "clip.mp4", "--gallery", rated_gallery)[
        "people"
    ]
    assert (known["appearances"], known["candidates"][0]["subject"]) == ([[0, 1], [1.6, 2]], KNOWN)
    assert tiny == {"appearances": [[0, 1]], "searchable": False, "candidates": [], "nearest": []}
    assert (stranger["appearances"], stranger["candidates"]) == ([[1, 1.6]], [])
    assert (known["nearest"][0], len(stranger["nearest"])) == (known["candidates"][0], 8)
    (tmp_path / "still").write_bytes(still(support.faces()[support.REFERENCES + 2].image).read())
    (person,) = command("analyse_video", tmp_path / "still", "--gallery", rated_gallery)["people"]
    assert person["candidates"][0]["subject"] == KNOWN
    assert not Video.objects.exists()
    assert AuditEvent.objects.last().action == "video.searched_by_command"
    with pytest.raises(CommandError, match="no file"):
        command("analyse_video", tmp_path)
    rated_gallery.purpose = "casework"
    rated_gallery.save()
    with pytest.raises(CommandError, match="casework gallery"):
        command("analyse_video", tmp_path / "clip.mp4", "--gallery", rated_gallery)


@pytest.fixture
def small_arcface(tmp_path, monkeypatch):
    """An ArcFace-style file whose vector is the mean colour of 7 x 7 blocks."""
    from onnx import TensorProto, helper, save

    (tmp_path / "arcface").mkdir()
    for file in packs.files_of("base"):
        (tmp_path / file.name).symlink_to(file.path)
    monkeypatch.setenv("SEMFACE_MODELS", str(tmp_path))
    pool = helper.make_node("AveragePool", ["image"], ["vector"], kernel_shape=[16, 16], strides=[16, 16])
    ends = [("image", ["n", 3, 112, 112]), ("vector", ["n", 3, 7, 7])]
    graph = helper.make_graph(
        [pool], "blocks", *([helper.make_tensor_value_info(n, TensorProto.FLOAT, s)] for n, s in ends)
    )
    save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]),
        tmp_path / "arcface/a.onnx",
    )


def test_another_pack_embeds_the_frames_afresh_and_says_that_it_averages(
    video, rated_gallery, small_arcface, investigator, client_of
):
    start_pack_switch(rated_gallery, "arcface")
    support.run_jobs()
    search = looked_up(video.people.first(), rated_gallery, investigator).search
    assert (len(search.probe["vector"]), search.parameters["aggregator"]) == (147, "average")
    assert names(search)[0] == KNOWN
    averaged = analysed_video(investigator, pack="arcface")
    assert "frames are averaged" in client_of(investigator).get(averaged.get_absolute_url()).text


def test_training_on_a_folder_puts_a_network_to_use(small_arcface, tmp_path, db):
    folder = tmp_path / "people"
    folder.mkdir()
    with pytest.raises(CommandError, match="at least 50 people"):
        command("train_saan", folder)
    for person in sorted(needs.data("lfw/train").iterdir())[:54]:
        (folder / person.name).mkdir()
        for photo in sorted(person.iterdir())[:2]:
            (folder / person.name / photo.name).symlink_to(photo)
    (folder / person.name / "Thumbs.db").write_text("not a photo")
    Image.new("RGB", (99, 99)).save(folder / person.name / "wall.png")
    result = command("train_saan", folder, "--pack", "arcface", "--steps", 30, "--component-wise")
    assert result["held_out"]["icpg"] > 0
    assert aggregator_for("arcface").version.startswith("saan-")
