import csv
import io
import json

import numpy as np
import pytest
from django.db import IntegrityError, transaction
from django.urls import reverse

from labelling.training import snapshots
from labelling.training.erasure import forget_subjects
from records.accounts.models import AuditEvent
from records.cases.access import CaseError
from records.gallery.models import Gallery
from records.gallery.vectors import identity_vectors
from retrieval.interviews.models import Interview, Witness
from retrieval.searches import noise, probes, replay, searches
from retrieval.searches.identity import Matches
from retrieval.searches.models import Search
from retrieval.searches.ranker import Ranker
from semface_core.attributes import COLUMN
from semface_core.search import simulate
from tests.casework.support import authorised_case
from tests.search.support import origin, publish, simulated_gallery, statements, witness_of

WORDS = {1: "more", -1: "less", 0: "unsure"}


@pytest.fixture
def faces(db):
    return simulated_gallery("faces")


@pytest.fixture
def custody(db):
    return simulated_gallery("custody", purpose=Gallery.Purpose.CASEWORK)


def search_for(gallery, name, by, method="bayes", **details):
    return searches.search_by_testimony(origin(gallery, by, **details), [witness_of(gallery, name)], method)


def names(search):
    return list(search.candidates.values_list("subject__name", flat=True))


def erase(gallery, name):
    subject = gallery.subjects.get(name=name)
    forget_subjects(gallery, [subject.pk])
    subject.delete()


def post_answers(client, gallery, *witnesses, **more):
    body = [
        {"answers": [{"attribute": key, "reference": pk, "answer": WORDS[sign]} for key, pk, sign in answers]}
        for answers in witnesses
    ]
    url = reverse("api:new_search", args=[gallery.pk])
    return client.post(url, {"witnesses": body, **more}, content_type="application/json")


@pytest.mark.parametrize("method", ["bayes", "paper"])
def test_the_described_face_ranks_first_and_no_reference_is_ever_found(faces, researcher, client_of, method):
    client = client_of(researcher)
    result = post_answers(client, faces, statements(faces, "person-7"), method=method).json()
    assert result["candidates"][0]["name"] == "person-7"
    assert "may not be in the gallery" in result["caution"]
    assert client.get(reverse("api:search", args=[result["id"]])).json() == result

    page = client.get(reverse("searches:detail", args=[result["id"]])).text
    assert "Someone always ranks first" in page
    assert "identified" not in page.lower()
    assert "This face beside" in client.get(reverse("searches:candidate", args=[result["id"], 1])).text
    fit = client.get(reverse("api:search_candidate", args=[result["id"], 1])).json()
    assert np.mean([each["agreement"] > 0 for each in fit["attributes"]]) > 0.7

    found = names(search_for(faces, "ref-3", researcher, method))
    assert len(found) == 40
    assert all(name.startswith("person") for name in found)


def test_searches_views_and_exports_are_audited(faces, researcher, client_of):
    search, client = search_for(faces, "person-1", researcher), client_of(researcher)
    client.get(search.get_absolute_url())
    export = client.get(reverse("searches:export", args=[search.pk]))
    rows = list(csv.DictReader(io.StringIO(export.getvalue().decode())))
    assert [row["subject"] for row in rows] == names(search)
    events = AuditEvent.objects.filter(target=f"searches.search:{search.pk}", actor="researcher")
    assert [event.action for event in events] == ["search.made", "search.viewed", "search.exported"]


def test_a_stored_search_cannot_be_changed(faces, researcher):
    search = search_for(faces, "person-1", researcher)
    for rows, change in ((Search.objects.all(), {"reason": "x"}), (search.candidates.all(), {"score": 1})):
        with pytest.raises(IntegrityError), transaction.atomic():
            rows.update(**change)


@pytest.mark.parametrize("method", ["bayes", "paper"])
def test_too_little_information_is_stored_with_its_reason_and_no_ranking(
    faces, researcher, client_of, method
):
    result = post_answers(
        client_of(researcher), faces, statements(faces, "person-1")[:24], method=method
    ).json()
    assert (result["outcome"], result["candidates"]) == ("too_little", [])
    assert "covers 2 of the attributes" in result["refusal"]
    search = Search.objects.get()
    assert result["refusal"] in client_of(researcher).get(search.get_absolute_url()).text
    assert replay.replay(search).same


def test_a_stranger_gives_no_useful_lead_and_a_clear_memory_a_list_of_one(faces, researcher, client_of):
    clear = search_for(faces, "person-1", researcher)
    strangers = [search_for(faces, f"ref-{n}", researcher) for n in range(8)]
    stranger, *others = [search for search in strangers if search.no_useful_lead]
    assert len(others) >= 5
    assert (clear.no_useful_lead, clear.list_length) == (False, 1)
    assert "No useful lead" not in client_of(researcher).get(clear.get_absolute_url()).text
    assert "No useful lead" in client_of(researcher).get(stranger.get_absolute_url()).text


@pytest.mark.parametrize("method", ["bayes", "paper"])
def test_retraining_and_new_noise_levels_never_change_a_search(faces, administrator, method):
    search = search_for(faces, "person-1", administrator, method)
    ids = snapshots.load(search.snapshot).subject_ids
    publish(faces, ids, simulate.gallery(np.random.default_rng(9), len(ids))[1])
    noise.adopt_noise(faces, answer={"nose_width": 2}, memory={"eye_size": 3}, by=administrator)
    record = json.loads(json.dumps(replay.record_of(Search.objects.get())))
    again = replay.replay_record(record)
    assert (again.same, again.gaps) == (True, [])
    assert again.ranking == [(subject, score) for _rank, subject, score in record["candidates"]]

    record["candidates"][0][1], record["candidates"][1][1] = again.ranking[1][0], again.ranking[0][0]
    assert not replay.replay_record(record).same


def test_a_replay_reports_the_gaps_that_erasure_leaves(faces, researcher, client_of):
    search = search_for(faces, "person-1", researcher)
    earlier = replay.record_of(search)
    erase(faces, names(search)[1])
    for result in (replay.replay(search), replay.replay_record(earlier)):
        assert (result.same, result.gaps) == (True, ["The candidate at rank 2 has been erased."])
    assert "since been erased" in client_of(researcher).get(search.get_absolute_url()).text

    erase(faces, "ref-0")
    result = client_of(researcher).post(reverse("api:replay_search", args=[search.pk])).json()
    assert not result["same"]
    assert "1 reference face has been erased" in result["gaps"][1]


def test_a_restricted_subject_is_neither_found_nor_shown(faces, researcher, client_of):
    before, client = search_for(faces, "person-1", researcher), client_of(researcher)
    witness = witness_of(faces, "person-1")
    faces.subjects.filter(name="person-1").update(is_restricted=True)
    after = searches.search_by_testimony(origin(faces, researcher), [witness])
    assert names(after) == names(before)[1:]
    assert replay.replay(after).same
    assert ">person-1\n" not in client.get(before.get_absolute_url()).text
    assert client.get(reverse("api:search", args=[before.pk])).json()["candidates"][0]["name"] is None
    for route in ("searches:portrait", "searches:candidate", "api:search_candidate"):
        assert client.get(reverse(route, args=[before.pk, 1])).status_code == 404


def test_several_witnesses_rank_together_and_their_disagreement_is_shown(faces, researcher, client_of):
    answers = statements(faces, "person-4")
    first = [(key, face, 1 if key == "nose_width" else sign) for key, face, sign in answers]
    second = [(key, face, -1 if key == "nose_width" else sign) for key, face, sign in answers]
    client = client_of(researcher)
    result = post_answers(client, faces, first, second).json()
    assert result["candidates"][0]["name"] == "person-4"
    fit = client.get(reverse("api:search_candidate", args=[result["id"], 1])).json()
    assert fit["disagreements"] == [{"attribute": "nose_width", "more": "Witness 1", "less": "Witness 2"}]
    assert "Witness 1: “Wider nose”" in client.get(reverse("searches:detail", args=[result["id"]])).text


def test_answers_about_a_searchable_face_are_refused(faces, researcher, client_of):
    person = faces.subjects.get(name="person-1").pk
    response = post_answers(client_of(researcher), faces, [("nose_width", person, 1)])
    assert response.status_code == 400
    assert "not a reference face" in response.json()["detail"]


def test_casework_needs_a_case_and_a_reason_to_repeat(custody, investigator, client_of):
    with pytest.raises(CaseError, match="Choose a case"):
        search_for(custody, "person-1", investigator)
    case = authorised_case(custody, investigator)
    assert post_answers(client_of(investigator), custody, statements(custody, "person-1")).status_code == 400
    assert search_for(custody, "person-1", investigator, case=case).authorisation.case == case
    with pytest.raises(CaseError, match="reason"):
        search_for(custody, "person-1", investigator, "paper", case=case, reason=" ")
    assert (
        search_for(custody, "person-1", investigator, case=case, reason="New photos").reason == "New photos"
    )


def test_casework_results_are_pseudonymous_and_closed_to_outsiders_and_interviewers(
    custody, investigator, colleague, outsider, administrator, client_of
):
    case = authorised_case(custody, investigator, colleague)
    search = search_for(custody, "person-1", investigator, case=case)
    Interview.objects.create(
        gallery=custody,
        case=case,
        witness=Witness.objects.create(),
        interviewer=colleague,
        attributes=[],
        instructions_version=1,
    )
    readable = [
        reverse(name, args=[search.pk]) for name in ("searches:detail", "searches:export", "api:search")
    ]
    readable += [
        reverse(name, args=[search.pk, 1]) for name in ("searches:candidate", "api:search_candidate")
    ]
    for url in readable:
        response = client_of(investigator).get(url)
        assert response.status_code == 200
        assert b"person-" not in response.getvalue()
        assert b"This face beside" not in response.getvalue()
    assert client_of(investigator).get(readable[2]).json()["candidates"][0]["subject"] is None

    images = [
        reverse("searches:portrait", args=[search.pk, 1]),
    ]
    for user, status in ((colleague, 403), (outsider, 404), (administrator, 404)):
        client = client_of(user)
        assert {client.get(url).status_code for url in readable + images} == {status}
        assert client.get(reverse("api:searches")).json()["count"] == (user == colleague)


def test_a_signature_finds_its_own_face_and_a_description_ranks_faces_outside_the_gallery(faces, researcher):
    ranker = Ranker.current(faces)
    people = ranker.ratings.of([faces.subjects.get(name=f"person-{n}").pk for n in (5, 6, 7)])
    search = searches.search_by_signature(origin(faces, researcher), people.select([1]))
    assert (names(search)[0], search.list_length) == ("person-6", None)
    assert replay.replay(search).same
    probe = probes.of_witnesses([witness_of(faces, "person-7")])
    assert ranker.rank_faces(probe, people).rows[0] == 2


def test_an_identity_search_by_plain_cosine_is_shown_and_replayed(rated_gallery, researcher, client_of):
    known = identity_vectors(rated_gallery)
    row = np.flatnonzero(known.searchable)[0]

    def store(vector, subject_ids):
        close, pinned = [(each, 1.0) for each in subject_ids], {"model": known.model, "threshold": 0.999}
        matches = Matches(close, close, 8, {"vector": vector.tolist()}, pinned)
        return searches.store_identity_search(
            origin(rated_gallery, researcher), matches, aggregator="average"
        )

    found, nobody = store(known.vectors[row], [known.subject_ids[row]]), store(-known.vectors[row], [])
    assert replay.replay(found).same
    assert replay.replay(nobody).same
    assert not replay.replay(store(known.vectors[row], [])).same
    client = client_of(researcher)
    assert "No one close" in client.get(nobody.get_absolute_url()).text
    assert "Averaged" in client.get(found.get_absolute_url()).text
    assert client.get(reverse("searches:portrait", args=[found.pk, 1])).getvalue().startswith(b"\xff\xd8")


def test_only_an_administrator_adopts_noise_levels_and_later_searches_use_them(
    faces, administrator, researcher, client_of
):
    page, route = reverse("searches:noise", args=[faces.pk]), reverse("api:noise", args=[faces.pk])
    assert client_of(researcher).post(page, {"memory_nose_width": "1.5"}).status_code == 403
    client = client_of(administrator)
    assert "less than or equal to 5" in client.post(page, {"memory_nose_width": "50"}).text
    assert client.post(page, {"memory_nose_width": "1.5"}).status_code == 302
    assert client.get(route).json()["memory"]["nose_width"] == 1.5
    assert (
        search_for(faces, "person-1", researcher).parameters["noise"]["memory"][COLUMN["nose_width"]] == 1.5
    )

    unknown = client.put(route, {"answer": {"nose": 1}, "memory": {}}, content_type="application/json")
    assert "not an attribute" in unknown.json()["detail"]
    client.put(route, {"answer": {}, "memory": {}}, content_type="application/json")
    assert client.get(route).json()["memory"]["nose_width"] < 1


def test_pages_make_as_many_queries_for_many_candidates_as_for_few(
    faces, researcher, client_of, django_assert_max_num_queries
):
    search, client = search_for(faces, "person-1", researcher), client_of(researcher)
    for _ in range(20):
        search_for(faces, "person-2", researcher)
    for url in (search.get_absolute_url(), reverse("searches:list"), reverse("api:searches")):
        with django_assert_max_num_queries(18):
            assert client.get(url).status_code == 200
