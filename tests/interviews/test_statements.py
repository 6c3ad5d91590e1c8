import pytest
from django.urls import reverse

from records.accounts.models import AuditEvent
from records.cases import cases
from retrieval.interviews import planning, ranking
from retrieval.interviews.erasure import erase_witness
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.models import Description, Interview
from retrieval.searches.models import Search
from retrieval.searches.replay import replay
from tests.casework.support import authorised_case
from tests.interviews.support import sealed_interview

STATEMENT = {
    "words": "A heavy man in his sixties, bald, with glasses. Looked Russian.",
    "source": "Exhibit 12",
    "given_on": "2024-03-02",
}


@pytest.fixture
def case(casework_gallery, investigator, colleague):
    return authorised_case(casework_gallery, investigator, colleague)


def enter(client, gallery, **changes):
    return client.post(
        reverse("api:statements"), STATEMENT | {"gallery": gallery.pk} | changes, "application/json"
    )


def test_a_statement_is_searched_at_once_and_keeps_its_source_and_date(gallery, investigator, client_of):
    staff = client_of(investigator)
    response = staff.post(reverse("interviews:statement"), STATEMENT | {"gallery": gallery.pk})
    search = Search.objects.get()
    assert (response.url, search.outcome, replay(search).same) == (search.get_absolute_url(), "ranked", True)
    assert search.probe["witnesses"][0]["seen_on"] == "2024-03-02"
    page = staff.get(search.source_url).text
    assert all(words in page for words in ("Written statement", "Exhibit 12", "2 Mar"))
    assert AuditEvent.objects.filter(action="interview.statement_entered").exists()
    erase_witness(Interview.objects.get().witness)
    assert not Description.objects.exists()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (
            {"words": "Il était grand, avec une barbe et des lunettes, et il avait les cheveux gris."},
            "French",
        ),
        ({"given_on": "2999-01-01"}, "future"),
        ({"seen_on": "2024-03-03"}, "before the person was seen"),
        ({"source": ""}, "blank"),
    ],
)
def test_a_statement_that_cannot_be_searched_is_not_stored(gallery, investigator, client_of, change, cause):
    assert cause in enter(client_of(investigator), gallery, **change).text
    assert not Interview.objects.exists()


def test_casework_needs_an_authorised_case_of_one_s_own(
    casework_gallery, case, investigator, outsider, client_of
):
    early = cases.open_case(reference="Early", purpose="Theft", by=investigator)
    staff = client_of(investigator)
    assert "Choose a case" in enter(staff, casework_gallery).text
    assert "no authorisation" in enter(staff, casework_gallery, case=early.pk).text
    assert enter(client_of(outsider), casework_gallery, case=case.pk).status_code == 400
    assert enter(staff, casework_gallery, case=case.pk).status_code == 201
    assert "already on record" in enter(staff, casework_gallery, case=case.pk).text
    assert Search.objects.get().authorisation == Interview.objects.get().authorisation is not None


def test_an_interviewer_who_must_stay_blind_gets_no_search(casework_gallery, case, investigator, client_of):
    planning.plan_interview(gallery=casework_gallery, form="short", case=case, by=investigator)
    assert enter(client_of(investigator), casework_gallery, case=case.pk).json()["search"] is None


def test_a_witness_s_statement_and_interview_never_count_twice(gallery, investigator, client_of):
    statement = Interview.objects.get(pk=enter(client_of(investigator), gallery).json()["interview"])
    interview = sealed_interview(gallery, investigator, questions=1, witness=statement.witness)
    with pytest.raises(InterviewError, match="same witness"):
        ranking.rank([statement, interview], by=investigator)
