import csv
import hashlib
import io
import json
from datetime import datetime

import numpy as np
import pytest
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.urls import reverse

from aggregation import lookups
from aggregation.models import Lookup
from foundation.files import read_stored
from labelling.crowd.models import Worker
from labelling.training import fitting, publishing, snapshots
from oversight.disclosure import error_rates
from oversight.protection.erasure import erase
from oversight.protection.people import SubjectPerson, WitnessPerson
from records.accounts import audit
from records.accounts.models import AuditEvent
from records.cases import cases
from records.gallery import particulars
from records.gallery.vectors import identity_vectors
from retrieval.interviews import planning
from retrieval.interviews.ranking import rank
from retrieval.reviews import reviews
from retrieval.searches import identity
from retrieval.searches.searches import Origin, store_identity_search
from semface_core import arrays, figures
from semface_core.video.matching import Template
from tests.aggregation.footage import analysed_video
from tests.casework.support import files_in, review_twice, video_with_people, zipped
from tests.interviews.support import ACCOUNT, respondent, sealed_interview


@pytest.fixture
def download(case, investigator, client_of):
    def download(route="disclosure:download", **options):
        return files_in(client_of(investigator).post(reverse(route, args=[case.pk]), options))

    return download


@pytest.fixture
def replay(tmp_path):
    def replay(files, folder=""):
        """The command's rows, and the message with which it failed, if it did."""
        path, output, failure = tmp_path / "bundle.zip", io.StringIO(), ""
        path.write_bytes(zipped(files, folder))
        try:
            call_command("replay_bundle", path, stdout=output, stderr=io.StringIO())
        except CommandError as error:
            failure = str(error)
        return list(csv.DictReader(io.StringIO(output.getvalue()))), failure

    return replay


def portrait_of(subject):
    return read_stored(subject.photos.get().portrait)


def search_from_video(gallery, case, user):
    video = video_with_people(user, case)
    person, known = video.people.get(number=1), identity_vectors(gallery)
    search = store_identity_search(
        Origin(gallery, user, "video", "Person 1", case=case),
        identity.match(gallery, Template(-known.vectors[0], np.ones(1024))),
    )
    details = {"kind": "identity", "gallery": gallery, "created_by": user, "search": search}
    Lookup.objects.create(video=video, person=person, **details).faces.set(person.faces.all())
    return search


def test_a_bundle_holds_the_whole_record(casework_gallery, case, investigator, colleague, download, replay):
    left = respondent(casework_gallery, investigator, case=case).describe()
    question = left.ask()
    left.answer(question, "more")
    left.answer(question, "less")
    planning.abandon(left.interview, reason="She <felt> unwell.", by=investigator)
    vague = sealed_interview(casework_gallery, investigator, questions=1, case=case)
    clear = sealed_interview(casework_gallery, investigator, questions=16, case=case)
    searches = [rank([each], by=investigator) for each in (vague, clear)]
    search_from_video(casework_gallery, case, investigator)
    top = searches[1].candidates.first()
    review_twice(top, investigator, colleague)
    reviews.record_lead(top, evidence="A fingerprint on the till.", by=investigator)

    files = download()
    sums = dict(line.split("  ")[::-1] for line in files["SHA256SUMS"].decode().splitlines())
    assert sums == {name: hashlib.sha256(files[name]).hexdigest() for name in files.keys() - {"SHA256SUMS"}}
    assert case.bundles.get().checksum == hashlib.sha256(files["SHA256SUMS"]).hexdigest()

    record = json.loads(files["case.json"])
    abandoned = record["interviews"][0]
    assert (abandoned["state"], abandoned["description"]["words"]) == ("abandoned", ACCOUNT["words"])
    assert [(each["value"], each["is_correction"]) for each in abandoned["answers"]] == [
        ("more", False),
        ("less", True),
    ]
    [shown] = [face for face in abandoned["faces"] if face["picture"]]
    assert files[shown["picture"]] == portrait_of(left.interview.faces.get(number=question["face"]).subject)
    assert [each["outcome"] for each in record["searches"]] == ["too_little", "ranked", "no_one_close"]
    first = record["searches"][1]["candidates"][0]
    assert (first["name"], first["score"]) == (top.subject.name, top.score)
    assert files[first["picture"]] == portrait_of(top.subject)
    assert sum("frame" in name for name in files) == 1, "the bystander is not disclosed"
    assert record["versions"]["snapshots"][0]["id"] == searches[1].snapshot_id
    assert len(record["audit"]) == AuditEvent.objects.filter(case_id=case.pk).count() - 1
    for quoted in record["audit"]:
        previous, at = quoted.pop("previous") or "", datetime.fromisoformat(quoted.pop("at"))
        assert audit.digest_of(AuditEvent(at=at, **quoted), previous=previous) == quoted["digest"]

    report = files["report.html"].decode()
    expected = [ACCOUNT["words"], "She &lt;felt&gt; unwell.", "Correction", "Too little information"]
    for words in (*expected, "No one close", "A fingerprint on the till.", "Order 17", "Fairly sure."):
        assert words in report
    assert "identified" not in report
    assert [row["result"] for row in replay(files)[0]] == ["same"] * 3


def test_video_searches_are_reviewed_disclosed_and_replayed_like_any_other(
    casework_gallery, case, interview, investigator, download, replay, run_jobs, client_of
):
    video = analysed_video(investigator, case=case)
    for kind in ("identity", "signature"):
        lookups.look_up(video.people.get(number=1), gallery=casework_gallery, kind=kind, by=investigator)
    lookups.rank_people(video, interview=interview, by=investigator)
    run_jobs()
    by_identity = case.searches.get(kind="identity")
    assert by_identity.candidates.first().subject.name == "person-02"
    page = client_of(investigator).get(reverse("reviews:candidate", args=[by_identity.pk, 1])).text
    assert "In the video" in page

    files = download()
    assert "person-02" not in page + files["case.json"].decode()
    assert "Its people, ranked by interview" in files["report.html"].decode()
    assert json.loads(files["case.json"])["videos"][0]["lookups"][2]["standings"]
    assert [row["result"] for row in replay(files)[0]] == ["same"] * 3


def test_a_redacted_copy_keeps_only_the_lead(
    search, case, investigator, colleague, download, client_of, replay
):
    lead, other, unreviewed = search.candidates.all()[:3]
    for candidate in (lead, other):
        review_twice(candidate, investigator, colleague)
    reviews.record_lead(lead, evidence="A fingerprint.", by=investigator)

    def disclosed(files):
        everything = b"".join(files.values())
        return [
            candidate.rank
            for candidate in search.candidates.all()
            for trace in (
                candidate.subject.name.encode(),
                portrait_of(candidate.subject),
                f"Notes on rank {candidate.rank}.".encode(),
            )
            if trace in everything
        ]

    files = download(redacted="true")
    assert disclosed(files) == [1, 1, 1]
    second = json.loads(files["case.json"])["searches"][0]["candidates"][1]
    assert (second["score"], second["outcome"], second.get("subject")) == (other.score, "follow_up", None)
    assert replay(files) == ([{"search": str(search.pk), "result": "same", "gaps": ""}], "")

    files = download("api:bundles", keep=other.subject_id)
    assert disclosed(files) == [2, 2, 2]
    assert b"A fingerprint." not in b"".join(files.values())
    guess = client_of(investigator).post(
        reverse("api:bundles", args=[case.pk]), {"keep": unreviewed.subject_id}
    )
    assert guess.status_code == 400


def test_a_bundle_shows_no_frames_of_anyone_redacted_or_erased(
    casework_gallery, case, investigator, colleague, download, replay, run_jobs
):
    video = analysed_video(investigator, case=case)
    for person in video.people.filter(flaw=""):
        for kind in ("identity", "signature"):
            lookups.look_up(person, gallery=casework_gallery, kind=kind, by=investigator)
    run_jobs()
    lead = video.lookups.get(kind="identity", person__number=1).search.candidates.first()
    other = video.lookups.get(kind="signature", person__number=3).search.candidates.get(subject=lead.subject)
    review_twice(lead, investigator, colleague)
    reviews.record_lead(lead, evidence="A fingerprint.", by=investigator)
    review_twice(other, investigator, colleague, ("set_aside", "set_aside"))

    def shown(files):
        record = json.loads(files["case.json"])
        probes = {search["id"]: search["probe"] for search in record["searches"]}
        done = record["videos"][0]["lookups"]
        assert all(bool(each["frames"]) == bool(probes[each["search"]]) for each in done)
        named = {frame["picture"] for each in done for frame in each["frames"]}
        assert {name for name in files if "frame" in name} == named
        assert replay(files)[1] == ""
        return {each["person"] for each in done if each["frames"]}

    assert shown(download()) == {1, 3}
    assert shown(download(redacted="true")) == shown(download(keep=lead.subject_id)) == {1}
    cases.set_open(case, False, by=investigator)
    assert list(erase(SubjectPerson(lead.subject)).remains.values()) == [1]
    files = download()
    assert shown(files) == {3}
    assert "matched them to someone who has since been erased" in files["report.html"].decode()


def test_the_case_and_its_bundle_say_what_was_erased_and_when(
    search, interview, case, investigator, colleague, download, client_of
):
    candidate = search.candidates.get(rank=2)
    review_twice(candidate, investigator, colleague)
    reviews.record_lead(candidate, evidence="A fingerprint.", by=investigator)
    cases.set_open(case, False, by=investigator)

    def said(action):
        files = download()
        assert action in [event["action"] for event in json.loads(files["case.json"])["audit"]]
        page = client_of(investigator).get(case.get_absolute_url()).text
        assert "None yet. Candidates" not in page
        assert "No candidate was reviewed" not in files["report.html"].decode()
        return page, files["report.html"].decode()

    for person, action in (
        (SubjectPerson(candidate.subject), "candidates.erased"),
        (WitnessPerson(interview.witness), "search.erased"),
    ):
        receipt = erase(person)
        page, report = said(action)
        assert f"Erased at {receipt.erased_at:%Y-%m-%d}" in report
        for words in (f"under receipt {receipt.pk}.", "2 reviews went too. So did 1 lead."):
            assert words in page
            assert words in report


def test_a_replay_gives_the_same_ranking_after_retraining(
    casework_gallery, interview, search, investigator, download, replay
):
    files = download()
    worker = Worker.objects.create(gallery=casework_gallery, source="imported")
    faces = list(casework_gallery.subjects.references())
    for attribute in range(20):
        for left, right in zip(faces, faces[1:] + faces[:1], strict=True):
            outcome = 1 if left.pk > right.pk else -1
            casework_gallery.comparisons.create(
                worker=worker, attribute=attribute, left=left, right=right, outcome=outcome
            )
    publishing.publish(fitting.train(casework_gallery))
    again = rank([interview], by=investigator, reason="Retrained.")
    assert list(again.candidates.values_list("score")) != list(search.candidates.values_list("score"))
    assert replay(files) == ([{"search": str(search.pk), "result": "same", "gaps": ""}], "")


def test_a_replay_notices_other_signatures(search, download, replay):
    files, part = download(), snapshots.read_arrays(search.snapshot.file.name)
    search.snapshot.file.save(
        "snapshot", ContentFile(arrays.dump(part | {"bayes.mean": -part["bayes.mean"]}))
    )
    rows, failure = replay(files)
    assert (rows[0]["result"], failure) == ("different", "1 of 1 searches could not be confirmed.")


def test_a_replay_reports_each_gap_that_erasure_leaves(search, interview, investigator, download, replay):
    files = download()
    cases.set_open(search.case, False, by=investigator)
    erase(SubjectPerson(search.candidates.get(rank=2).subject))
    for bundle in (files, download()):
        [row], failure = replay(bundle)
        assert (row["result"], failure) == ("same_but_for_gaps", "")
        assert row["gaps"] == "The candidate at rank 2 has been erased."

    erase(SubjectPerson(interview.answers.first().face.subject))
    assert "reference face has been erased" in replay(files)[0][0]["gaps"]
    erase(WitnessPerson(interview.witness))
    [row], failure = replay(files)
    assert (row["result"], row["gaps"]) == ("not_confirmed", "The search was erased with its witness.")
    assert "were erased at" in download()["report.html"].decode()


def test_a_changed_bundle_is_refused_and_a_repacked_one_is_not(
    search, case, investigator, download, replay, tmp_path, client_of
):
    files = download()
    forged = files["case.json"].replace(b"wide nose", b"thin nose")
    assert "case.json has been changed" in replay(files | {"case.json": forged})[1]
    digests = [hashlib.sha256(data).hexdigest().encode() for data in (files["case.json"], forged)]
    sums = files["SHA256SUMS"].replace(*digests)
    assert "No such bundle" in replay(files | {"case.json": forged, "SHA256SUMS": sums})[1]
    assert (
        "report.html is missing" in replay({name: files[name] for name in files.keys() - {"report.html"}})[1]
    )
    assert "not a disclosure bundle" in replay({"notes.txt": b""})[1]
    assert replay({**files, ".DS_Store": b""}, folder="Case 7/")[1] == ""

    for name, data in files.items():
        (tmp_path / "unpacked" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "unpacked" / name).write_bytes(data)
    call_command("replay_bundle", tmp_path / "unpacked", stdout=io.StringIO(), stderr=io.StringIO())
    with pytest.raises(CommandError, match="No such file"):
        call_command("replay_bundle", tmp_path / "absent.zip")

    def upload(route, data):
        bundle = SimpleUploadedFile("bundle.zip", data)
        return client_of(investigator).post(reverse(route, args=[case.pk]), {"bundle": bundle})

    assert "Same ranking" in upload("disclosure:bundles", zipped(files)).text
    assert upload("api:bundle_replays", zipped(files)).json()[0]["result"] == "same"
    assert "cut short" in upload("api:bundle_replays", zipped(files)[:-40]).json()["detail"]


def test_only_the_error_rates_of_the_searches_made_are_quoted(search, download, monkeypatch):
    def table(rate, kinds):
        return figures.Table("Ranks.", ["Rank 5"], [[rate]], "Simulated.", "python", kinds)

    tables = {"recognition": table("99%", [figures.Searched.IDENTITY])}
    monkeypatch.setattr(figures, "published", lambda: tables)
    assert download()["report.html"].count(b"No error rate is published") == 2
    tables["witnesses"] = table("61% <i>", [error_rates.searched(search)])
    report = download()["report.html"]
    assert (report.count(b"<td>61% &lt;i&gt;</td>"), b"99%" in report) == (2, False)


@pytest.mark.parametrize("kind", [figures.Searched.DESCRIPTION, figures.Searched.IDENTITY])
def test_the_main_kinds_of_search_have_published_error_rates(kind):
    assert any(kind in table.quoted_for for table in figures.published().values())


def test_a_filter_chosen_on_the_page_is_disclosed_and_replays_after_the_record_changes(
    casework_gallery, case, investigator, client_of, download, replay
):
    subject = casework_gallery.subjects.get(key="person-01")
    particulars.change_record(subject, {"district": "East"})
    url, client = (
        sealed_interview(casework_gallery, investigator, questions=16, case=case).get_absolute_url(),
        client_of(investigator),
    )
    assert "lower end" in client.post(url, {"method": "bayes", "where-age": "40-30"}).text
    client.post(url, {"method": "bayes", "where-district": "North"})
    assert case.searches.get().gallery_size == 7
    files = download()
    assert b"District: North" in files["report.html"]
    particulars.change_record(subject, {"district": "North"})
    rows, failure = replay(files)
    assert ("same" in str(rows), failure) == (True, "")
