"""Access that must end, or wait, when something else changes."""

import csv
import io

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from aggregation import lookups
from aggregation.models import Lookup
from records.accounts import audit, tokens, users
from records.cases import cases, confirmations
from records.cases.access import CaseError
from records.cases.models import Case
from retrieval.interviews import ranking
from retrieval.interviews.models import Witness
from retrieval.reviews import reviews
from retrieval.searches.models import Search
from tests.access.audiences import IN_A_CASE
from tests.access.world import World, routes
from tests.casework.support import authorised_case, body_of, review_twice
from tests.interviews.support import ACCOUNT, respondent


@pytest.fixture
def world(casework_gallery, investigator, colleague):
    return World(casework_gallery, investigator, colleague)


def test_no_page_of_a_case_shows_a_restricted_name_or_words(world, client_of, investigator, colleague):
    first = world.search.candidates.first()
    name = first.subject.name
    review_twice(first, investigator, colleague)
    reviews.record_lead(first, evidence=f"A receipt signed by {name}.", by=investigator)
    client = client_of(investigator)

    def pages_showing(*secrets):
        readable = [route for route in routes() if route.name in IN_A_CASE and "GET" in route.methods]
        texts = {route.name: client.get(world.url(route)).getvalue() for route in readable}
        return {page for page, text in texts.items() if any(secret.encode() in text for secret in secrets)}

    assert {"reviews:case", "api:case_reviews"} <= pages_showing(name)
    assert "reviews:candidate" in pages_showing(ACCOUNT["words"])
    world.gallery.subjects.filter(name=name).update(is_restricted=True)
    Witness.objects.update(is_restricted=True)
    assert not pages_showing(name, ACCOUNT["words"])
    assert client.get(world.search.get_absolute_url()).context.get("explanation") is None


def test_a_blind_interviewer_learns_no_outcome_and_makes_no_search(world, client_of, colleague, investigator):
    respondent(world.gallery, colleague, case=world.case)
    client = client_of(colleague)
    assert "Ranked" not in client.get(reverse("searches:list")).text
    assert client.get(reverse("api:searches")).json()["results"][0]["outcome"] is None
    assert "Rank the gallery" not in client.get(world.interview.get_absolute_url()).text
    with pytest.raises(CaseError, match="still have a witness"):
        ranking.rank([world.interview], reason="Again.", by=colleague)
    with pytest.raises(CaseError, match="still have a witness"):
        lookups.rank_people(world.video, interview=world.interview, reason="Again.", by=colleague)
    assert Search.objects.count() == 1
    client = client_of(investigator)
    client.get(world.search.get_absolute_url())
    assert client.get(reverse("api:searches")).json()["results"][0]["outcome"] == "ranked"


def test_interviews_and_reviews_stop_with_the_last_authorisation(world, investigator, colleague):
    witness = respondent(world.gallery, colleague, case=world.case)
    cases.withdraw(world.case.authorisations.get(), by=investigator)
    assert witness.client.get(witness.screen).status_code == 403
    with pytest.raises(CaseError, match="no authorisation in force"):
        reviews.review(world.search.candidates.first(), verdict="follow_up", reasons="Fits.", by=investigator)
    cases.authorise(world.case, gallery=world.gallery, granted_by="A judge", basis="Order 2", by=investigator)
    assert witness.client.get(witness.screen).status_code == 200


def test_a_look_up_from_a_private_video_is_as_private_as_the_video(
    rated_gallery, researcher, investigator, administrator, client_of
):
    world = World(rated_gallery, researcher)
    search = world.search
    search.pk, search.kind, search.created_by = None, Search.Kind.SIGNATURE, administrator
    search.save()
    Lookup.objects.filter(video=world.video).update(search=search)
    seen_by = [user for user in (researcher, investigator) if search in Search.objects.visible_to(user)]
    assert seen_by == [researcher]
    assert client_of(investigator).get(search.get_absolute_url()).status_code == 404


def test_reactivating_a_user_revives_no_session_or_token(investigator, administrator, client_of):
    browser = client_of(investigator)
    script = Client(headers={"Authorization": f"Bearer {tokens.issue(investigator, name='script')}"})
    for is_active in ({}, {"is_active": "on"}):
        url = reverse("accounts:user", args=[investigator.pk])
        assert client_of(administrator).post(url, {"role": "investigator", **is_active}).status_code == 302
    assert [client.get(reverse("api:galleries")).status_code for client in (browser, script)] == [403, 403]


def test_after_a_reset_a_case_waits_for_someone_else(
    casework_gallery, investigator, colleague, administrator, officer
):
    shared = authorised_case(casework_gallery, investigator, colleague)
    alone = authorised_case(casework_gallery, investigator)
    users.reset_password(investigator, by=administrator)
    assert not Case.objects.visible_to(investigator)
    waiting = {
        user: [each.case for each in confirmations.waiting_for(user)]
        for user in (investigator, administrator, colleague, officer)
    }
    assert waiting == {investigator: [], administrator: [], colleague: [shared], officer: [alone]}
    confirmations.confirm(confirmations.waiting_for(colleague).get(), by=colleague)
    assert list(Case.objects.visible_to(investigator)) == [shared]
    users.reset_password(investigator)
    assert Case.objects.visible_to(investigator).count() == 2


def exported(client, **filters):
    text = body_of(client.get(reverse("accounts:export_audit"), filters)).decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))


def test_only_an_officer_reads_in_the_audit_log_which_subject_was_opened(
    gallery, investigator, administrator, officer, client_of
):
    subject = gallery.subjects.create(name="Ann", role="search")
    audit.record(investigator, "subject.viewed", subject, other=987654)
    for reader, may_know in ((administrator, False), (officer, True)):
        client = client_of(reader)
        for text in (client.get(reverse("accounts:audit")).text, str(exported(client))):
            assert (audit.reference_to(subject) in text, "987654" in text) == (may_know, may_know)


def test_the_audit_log_filters_by_case_person_date_and_part_of_an_action(
    investigator, colleague, officer, client_of
):
    case = cases.open_case(reference="CR 7", purpose="Burglary", by=investigator)
    cases.assign(case, colleague, by=investigator)
    cases.open_case(reference="CR 8", purpose="Theft", by=colleague)
    client, today = client_of(officer), timezone.localdate()

    def actions(**filters):
        return [row["action"] for row in exported(client, **filters)]

    assert actions(case="cr  7") == actions(case=case.pk) == ["case.opened", "case.assigned"]
    assert actions(person="colleague") == ["case.assigned", "case.opened"]
    assert actions(action="OPEN", since=today, until=today) == ["case.opened"] * 2
    assert actions(until="0001-01-01") == actions(since="9999-12-31") == []
    assert "No case has this reference" in client.get(reverse("accounts:audit"), {"case": "CR 9"}).text
