"""The investigator's home page, the short list, ranking by a witness and a clip, and the report."""

import json
import re

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from oversight.disclosure import summary
from oversight.protection.erasure import erase
from oversight.protection.people import SubjectPerson
from records.cases import cases
from records.cases.access import CaseError
from retrieval.interviews.ranking import rank
from retrieval.reviews import reviews, short_list
from retrieval.reviews.models import Review
from retrieval.searches import joint
from retrieval.searches.explanation import Explanation
from retrieval.searches.models import Candidate, Search
from retrieval.searches.replay import replay
from semface_core.search.faces import Faces
from semface_core.search.recognition import MISSED, Recognition
from tests.access.world import World, routes
from tests.casework.support import files_in, review_twice, search_by_appearance, zipped
from tests.interviews.support import respondent

JARGON = re.compile(r"embedding|cosine|SAAN|snapshot|\bof run \d|held-out", re.IGNORECASE)
FOLD = re.compile(r'<details class="technical".*?</details>', re.DOTALL)


def names(search):
    return [candidate.subject.name for candidate in search.candidates.all()]


def recognised(search, scores):
    """A look-up by face recognition that listed these people, as rows only."""
    bars = {"nearly": 0.94, "threshold": 0.95, "strong": 0.96, "left_out": []}
    clip = Search.objects.create(
        **{field: getattr(search, field) for field in ("gallery", "case", "gallery_size", "outcome")},
        kind="identity",
        source_key="clip",
        source_label="Person 1 in till.mp4",
        probe={},
        parameters=bars,
        candidate_count=len(scores),
    )
    for place, (name, score) in enumerate(scores.items(), start=1):
        subject = search.gallery.subjects.get(name=name)
        Candidate.objects.create(search=clip, rank=place, subject=subject, score=score)
    return clip


def test_the_home_page_shows_what_waits_and_costs_nobody_their_blindness(
    search, case, investigator, colleague, officer, client_of
):
    def home(user):
        return client_of(user).get(reverse("dashboard:home"))

    for candidate in search.candidates.all()[:2]:
        reviews.review(candidate, verdict="set_aside", reasons="Too old.", by=investigator)
    assert home(colleague).context["reviews"] == [{"pk": case.pk, "reference": case.reference, "count": 2}]
    assert home(investigator).context["reviews"] == []
    interview = respondent(search.gallery, colleague, case=case).interview
    page = home(colleague)
    assert (list(page.context["interviews"]), page.context["reviews"]) == ([interview], [])
    assert case.reference in page.text
    assert "Queues" not in page.text
    assert "No custodian" in home(officer).text


def test_an_investigator_meets_no_jargon_outside_a_fold(casework_gallery, investigator, client_of):
    world, client, found = World(casework_gallery, investigator), client_of(investigator), []
    for route in routes():
        is_page = not route.name.startswith(("api:", "dashboard:api", "interviews:witness"))
        if is_page and (url := world.url(route)):
            response = client.get(url)
            if response.status_code == 200 and response["Content-Type"].startswith("text/html"):
                found += [(route.name, word) for word in JARGON.findall(FOLD.sub("", response.text))]
    assert not found


def test_the_short_list_has_each_person_once_and_puts_first_those_whom_unrelated_searches_share(
    search, interview, case, investigator, colleague, monkeypatch
):
    def listed():
        entries = short_list.short_list(case, investigator)
        return [(order[entry.main.search_id][entry.main.rank - 1], entry.sources) for entry in entries]

    monkeypatch.setattr(short_list, "NEAR_TOP_SHARE", 1)
    first, second, *_rest, last = names(search)
    again = rank([interview], reason="Again.", by=investigator)
    order = {each.pk: names(each) for each in (search, again)}
    assert listed() == [(name, 1) for name in names(search)[: short_list.TOP]]

    clip = recognised(search, {last: 0.97})
    order[clip.pk] = [last]
    assert listed()[:2] == [(last, 2), (first, 1)]

    review_twice(search.candidates.get(rank=1), investigator, colleague, ("set_aside", "set_aside"))
    review_twice(search.candidates.get(rank=2), investigator, colleague)
    assert (listed()[:2], listed()[-1]) == ([(second, 1), (last, 2)], (first, 1))


def test_a_review_keeps_its_checklist_and_moves_on_to_what_a_colleague_has_begun(
    search, casework_gallery, investigator, colleague, client_of
):
    def page(place):
        return reverse("reviews:candidate", args=[search.pk, place])

    casework_gallery.custodians.create(user=investigator)
    client, form = (
        client_of(investigator),
        {"verdict": "set_aside", "reasons": "Too old.", "nose": "different"},
    )
    assert client.post(page(1), form).url == page(2)
    reviews.review(search.candidates.get(rank=7), verdict="set_aside", reasons="No.", by=colleague)
    assert client.post(page(2), form).url == page(7)
    recorded = list(Review.objects.values_list("features", "by_custodian"))
    assert recorded[:2] == [({"nose": "different"}, True), ({}, False)]

    client.post(page(7), form)
    report = files_in(client.post(reverse("disclosure:download", args=[search.case_id])))["report.html"]
    assert b"had been a custodian of the gallery" in report
    assert b"Different: Nose" in report


def test_a_witness_decides_between_two_whom_a_clip_cannot_and_the_ranking_replays(search, investigator):
    _first, likelier, *_others, unlikelier = names(search)
    clip = recognised(search, {unlikelier: 0.999001, likelier: 0.999})
    together = joint.rank_together(witness_search=search, clip_search=clip, by=investigator)
    assert names(together)[:2] == [likelier, unlikelier]
    assert list(together.interviews.all()) == list(search.interviews.all())
    assert Explanation.of(together).reasons[-1].kind == "clip"
    assert replay(together).same
    with pytest.raises(CaseError, match="made before"):
        joint.rank_together(witness_search=search, clip_search=clip, by=investigator)
    with pytest.raises(CaseError, match="witnesses alone"):
        joint.rank_together(witness_search=together, clip_search=clip, by=investigator)

    cases.set_open(search.case, False, by=investigator)
    erase(SubjectPerson(search.gallery.subjects.get(name=unlikelier)))
    assert replay(together).same


def test_a_clips_appearance_adds_its_score_to_the_witnesss(search, case, investigator):
    clip = search_by_appearance(case, search.gallery, investigator, names(search)[-1])
    together = joint.rank_together(witness_search=search, clip_search=clip, by=investigator)
    witness, seen, both = (
        np.array(each.candidates.order_by("subject").values_list("score", flat=True))
        for each in (search, clip, together)
    )
    assert both == pytest.approx(witness + seen, abs=1e-2)
    # Neither the joint search, nor a place that most of a small gallery reach, is a second opinion.
    assert max(entry.sources for entry in short_list.short_list(case, investigator)) == 1


def test_a_recognised_face_counts_for_as_much_as_strangers_are_rare_at_its_score():
    evidence = Recognition({1: 0.95, 2: 0.96, 9: 0.0}, {0.02: 0.95, 0.001: 0.96}, gallery_size=2000)
    faces = Faces(np.array([0, 1, 2, 9]), np.zeros((4, 26)), np.ones((4, 26)))
    # One stranger in 100,000 is 4.265 standard deviations up, and one in two million 4.892.
    expected = [np.log(MISSED), 3 * 4.265 - 5.6, 3 * 4.892 - 5.6, np.log(MISSED)]
    assert evidence.score(faces) == pytest.approx(expected, abs=0.01)


def test_a_sign_off_is_of_the_report_as_it_was_read(search, case, investigator, colleague, client_of):
    client, url = client_of(colleague), reverse("disclosure:summary", args=[case.pk])
    read = client.get(url).context["summary"]["state"]
    reviews.review(search.candidates.first(), verdict="follow_up", reasons="Secret.", by=investigator)
    refused = client.post(url, {"decision": "approved", "state": read})
    assert "changed while you were reading" in refused.text
    assert "Secret." not in refused.text

    signed = client.post(url, {"decision": "approved", "state": summary.state_of(case)}, follow=True)
    assert "Approved</strong> · colleague" in signed.text
    assert "changed since" not in signed.text
    reviews.review(search.candidates.first(), verdict="follow_up", reasons="Fits.", by=colleague)
    assert "The case has changed since." in client.get(url).text


def test_the_disclosure_opens_with_the_summary_and_keeps_it_redacted(
    search, case, investigator, colleague, client_of
):
    lead, cleared = search.candidates.all()[:2]
    review_twice(lead, investigator, colleague)
    reviews.record_lead(lead, evidence="A receipt.", by=investigator)
    review_twice(cleared, investigator, colleague, ("set_aside", "set_aside"))
    summary.sign_off(case, decision="approved", state=summary.state_of(case), by=colleague)
    url = reverse("disclosure:download", args=[case.pk])
    files = files_in(client_of(investigator).post(url, {"redacted": "true"}))
    opening = files["report.html"].decode().partition("<nav")[0]
    assert all(text in opening for text in (lead.subject.name, "A receipt.", "Set aside", "Approved"))
    assert cleared.subject.name not in opening + json.dumps(json.loads(files["case.json"])["summary"])


@pytest.mark.parametrize("added", ["bundle/notes.txt", "bundle/pictures/other.jpg", "beside.html"])
def test_a_replay_notices_an_added_file(search, case, investigator, client_of, added):
    def replayed(**more):
        upload = SimpleUploadedFile("bundle.zip", zipped({**files, **more}))
        return client.post(reverse("api:bundle_replays", args=[case.pk]), {"bundle": upload})

    client = client_of(investigator)
    made = files_in(client.post(reverse("disclosure:download", args=[case.pk])))
    files = {f"bundle/{name}": data for name, data in made.items()}
    assert replayed(**{"__MACOSX/._bundle": b"", "bundle/.DS_Store": b""}).status_code == 200
    assert replayed(**{added: b"x"}).json()["detail"] == f"{added} has been added since the bundle was made."
