import re

import pytest
from django.apps import apps
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from records.accounts.models import AuditEvent
from records.cases import cases
from records.cases.access import CaseError
from retrieval.interviews import planning
from retrieval.interviews.ranking import rank
from retrieval.reviews import reviews
from retrieval.reviews.reviews import Seen
from tests.casework.support import body_of, files_in, review_twice, video_with_people
from tests.interviews.support import sealed_interview

SECRET_NOTE = "The jaw is quite unlike."


def ranking_urls(search):
    whole = ["searches:detail", "searches:export", "api:search"]
    one = ["searches:candidate", "reviews:candidate", "api:search_candidate", "api:candidate_reviews"]
    return [reverse(route, args=[search.pk]) for route in whole] + [
        reverse(route, args=[search.pk, 1]) for route in one
    ]


def everything_shown(client, search):
    """The text of every page, route and export that tells of the search."""
    of_case = ["reviews:case", "reviews:list", "api:case_reviews", "disclosure:bundles"]
    urls = [*ranking_urls(search), *(reverse(route, args=[search.case_id]) for route in of_case)]
    texts = [body_of(client.get(url)) for url in urls]
    for name, data in files_in(client.post(reverse("disclosure:download", args=[search.case_id]))).items():
        texts.append(name.encode() if name.endswith(".jpg") else data)
    return b"\n".join(texts).decode()


def subjects_given_away(text, search):
    """By name, by a link to their page or picture, or by id in JSON."""
    return {
        subject.name
        for subject in search.gallery.subjects.searchable()
        if re.search(rf'{subject.name}|subjects/{subject.pk}/|"subject": ?{subject.pk}\b', text)
        or subject.photos.get().sha256 in text
    }


def test_a_name_and_the_first_verdict_appear_only_with_the_second_review(
    search, investigator, colleague, client_of
):
    first, second = client_of(investigator), client_of(colleague)
    url = reverse("reviews:candidate", args=[search.pk, 1])
    assert not subjects_given_away(everything_shown(first, search), search)

    first.post(url, {"verdict": "set_aside", "reasons": SECRET_NOTE})
    own, others = everything_shown(first, search), everything_shown(second, search)
    assert not subjects_given_away(own + others, search)
    assert SECRET_NOTE in own
    assert SECRET_NOTE not in others
    assert not re.search(r'"verdict":|"outcome": ?"set_aside"', others)
    assert not AuditEvent.objects.filter(details__contains="set_aside")

    given = {"verdict": "follow_up", "reasons": "The nose fits."}
    reply = second.post(reverse("api:candidate_reviews", args=[search.pk, 1]), given).json()
    name = search.candidates.first().subject.name
    assert (reply["name"], reply["outcome"]) == (name, "inconclusive")
    others = everything_shown(second, search)
    assert subjects_given_away(others, search) == {name}
    assert SECRET_NOTE in others


def test_two_different_people_review_and_no_more(search, case, investigator, colleague, outsider, client_of):
    candidate = search.candidates.first()

    def review(user):
        reviews.review(candidate, verdict="follow_up", reasons="It fits.", by=user)

    review(investigator)
    with pytest.raises(CaseError, match="must be a colleague's"):
        review(investigator)
    with pytest.raises(CaseError, match="not assigned"):
        review(outsider)
    review(colleague)
    cases.assign(case, outsider, by=investigator)
    late = {"verdict": "set_aside", "reasons": SECRET_NOTE}
    page = client_of(outsider).post(reverse("reviews:candidate", args=[search.pk, 1]), late).text
    assert "already reviewed" in page
    assert SECRET_NOTE in page, "what they typed is not lost"
    cases.set_open(case, False, by=investigator)
    with pytest.raises(CaseError, match="closed"):
        reviews.review(search.candidates.last(), **late, by=investigator)


def test_a_lead_needs_two_favourable_reviews_and_independent_evidence(
    search, investigator, colleague, client_of
):
    client = client_of(investigator)

    def record_lead(rank, evidence):
        return client.post(reverse("api:candidate_leads", args=[search.pk, rank]), {"evidence": evidence})

    pairs = [("follow_up", "inconclusive"), ("inconclusive",) * 2, ("set_aside",) * 2, ("follow_up",) * 2]
    for candidate, verdicts in zip(search.candidates.all(), pairs, strict=False):
        review_twice(candidate, investigator, colleague, verdicts)
    outcomes = [Seen(candidate, investigator).outcome for candidate in search.candidates.all()[:5]]
    assert outcomes == ["inconclusive", "inconclusive", "set_aside", "follow_up", None]
    for place in (1, 2, 3, 5):
        assert "two reviews" in record_lead(place, "A fingerprint").json()["detail"]
    assert record_lead(4, " ").status_code == 400
    assert record_lead(4, "A fingerprint").json()["leads"][0]["evidence"] == "A fingerprint"
    page = client.post(reverse("reviews:candidate", args=[search.pk, 4]), {"evidence": "A car"}, follow=True)
    assert "A fingerprint" in page.text
    assert "A car" in page.text


def test_an_interviewer_sees_no_ranking_until_their_last_witness_is_done(
    casework_gallery, case, search, investigator, colleague, administrator, client_of
):
    cases.assign(case, administrator, by=investigator)
    waiting = planning.plan_interview(gallery=casework_gallery, form="short", case=case, by=colleague)
    review_twice(search.candidates.first(), investigator, administrator)
    client = client_of(colleague)
    closed = [
        *ranking_urls(search),
        reverse("searches:portrait", args=[search.pk, 1]),
        *(reverse(route, args=[case.pk]) for route in ("reviews:list", "api:case_reviews")),
    ]
    assert {client.get(url).status_code for url in closed} == {403}
    for route in ("disclosure:download", "api:bundles"):
        assert client.post(reverse(route, args=[case.pk])).status_code == 403
    pages = [
        client.get(reverse(route, args=[case.pk])).text for route in ("reviews:case", "disclosure:bundles")
    ]
    assert not subjects_given_away("".join(pages), search)
    assert not case.exposures.filter(user=colleague)

    planning.abandon(waiting, reason="Did not come.", by=colleague)
    assert {client.get(url).status_code for url in closed} == {200}
    with pytest.raises(CaseError, match="has seen a ranking"):
        planning.plan_interview(gallery=casework_gallery, form="short", case=case, by=colleague)


def test_a_repeated_search_needs_a_reason(search, interview, investigator):
    with pytest.raises(CaseError, match="reason"):
        rank([interview], by=investigator)
    assert rank([interview], by=investigator, reason="New faces were enrolled.").reason


def test_research_needs_no_review(rated_gallery, researcher, investigator, client_of):
    search = rank([sealed_interview(rated_gallery, researcher, questions=16)], by=researcher)
    assert "person-00" in client_of(researcher).get(search.get_absolute_url()).text
    assert client_of(investigator).get(reverse("reviews:candidate", args=[search.pk, 1])).status_code == 404


def test_no_code_can_change_evidence(search, case, investigator, colleague, client_of):
    assert not apps.is_installed("django.contrib.admin")
    candidate = search.candidates.first()
    review_twice(candidate, investigator, colleague)
    reviews.record_lead(candidate, evidence="A fingerprint", by=investigator)
    client_of(investigator).post(reverse("disclosure:download", args=[case.pk]))
    changes = {
        "accounts.AuditEvent": {"actor": "nobody"},
        "cases.Authorisation": {"basis": ""},
        "interviews.Description": {"words": ""},
        "interviews.Showing": {"attribute": "age"},
        "interviews.Answer": {"value": "unsure"},
        "interviews.Confidence": {"words": "Certain"},
        "searches.Search": {"probe": {}},
        "searches.Candidate": {"score": 0},
        "reviews.Review": {"verdict": "set_aside"},
        "reviews.Lead": {"evidence": ""},
        "cases.Exposure": {"user": colleague},
        "disclosure.Bundle": {"is_redacted": True},
    }
    for label, change in changes.items():
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            apps.get_model(label).objects.update(**change)


def test_a_case_page_asks_no_more_as_the_case_grows(
    casework_gallery, case, search, interview, investigator, colleague, outsider, client_of
):
    client = client_of(investigator)
    routes = ("reviews:case", "reviews:list", "api:case_reviews", "disclosure:bundles")

    def grow_and_count(candidate):
        review_twice(candidate, investigator, colleague)
        reviews.record_lead(candidate, evidence="A fingerprint", by=investigator)
        rank([interview], by=investigator, reason="Once more.")
        video_with_people(investigator, case)
        cases.assign(case, outsider, by=investigator)
        cases.authorise(case, gallery=casework_gallery, granted_by="A court", basis="Order", by=investigator)
        planning.plan_interview(gallery=casework_gallery, form="short", case=case, by=outsider)
        client.post(reverse("disclosure:download", args=[case.pk]))
        with CaptureQueriesContext(connection) as queries:
            assert {client.get(reverse(route, args=[case.pk])).status_code for route in routes} == {200}
        return len(queries)

    assert len({grow_and_count(candidate) for candidate in search.candidates.all()[:2]}) == 1
