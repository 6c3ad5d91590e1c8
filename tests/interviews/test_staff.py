import pytest
from django.urls import reverse

from foundation.jobs.models import Job
from records.cases import cases
from records.gallery.models import Subject
from retrieval.interviews import planning, ranking
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.models import Interview, Witness
from semface_core.errors import SemFaceError
from tests.casework.support import authorised_case
from tests.interviews.support import Respondent, respondent, sealed_interview


@pytest.fixture
def case(casework_gallery, investigator, colleague):
    return authorised_case(casework_gallery, investigator, colleague)


def post(client, route, *args, **data):
    return client.post(reverse(f"api:{route}", args=args), data, "application/json")


def test_a_truthful_witness_puts_the_person_near_the_top_through_the_api(gallery, researcher, client_of):
    staff, ranks = client_of(researcher), []
    for name in ("person-00", "person-01"):
        number = post(staff, "interviews", gallery=gallery.pk).json()["id"]
        interview = (
            Respondent(post(staff, "interview_link", number).json()["key"]).describe().recall(name, 20).seal()
        )
        search = interview.searches.get(pk=post(staff, "interview_searches", number).json()["search"])
        ranks.append(search.candidates.get(subject__name=name).rank)
    assert max(ranks) <= 3


def test_the_paper_s_method_works_on_the_page_and_in_the_api(gallery, investigator, client_of):
    interview, staff = sealed_interview(gallery, investigator, questions=20), client_of(investigator)
    staff.post(interview.get_absolute_url(), {"method": "paper"})
    post(staff, "interview_searches", interview.pk, method="paper")
    by_page, by_api = interview.searches.filter(method="paper", outcome="ranked")
    assert list(by_page.candidates.values("subject")) == list(by_api.candidates.values("subject"))


def test_several_witnesses_are_ranked_together(gallery, investigator, client_of):
    first, second = (sealed_interview(gallery, investigator, questions=6) for _ in range(2))
    data = {"method": "bayes", "together_with": [second.pk]}
    response = client_of(investigator).post(first.get_absolute_url(), data)
    search = second.searches.get()
    assert (response.url, set(search.interviews.all())) == (search.get_absolute_url(), {first, second})
    page = client_of(investigator).get(response.url).text
    assert all(f'href="{interview.get_absolute_url()}"' in page for interview in (first, second))


@pytest.mark.parametrize(("questions", "verdict"), [(20, "descriptions differ"), (1, "too little to tell")])
def test_opposite_answers_never_count_as_agreement(gallery, investigator, client_of, questions, verdict):
    first = sealed_interview(gallery, investigator, questions=20)
    second = respondent(gallery, investigator).describe().recall("person-00", questions, inverted=True).seal()
    page = client_of(investigator).get(ranking.rank([first, second], by=investigator).get_absolute_url()).text
    assert verdict in page
    assert "fit one face" not in page


def test_one_witness_never_counts_twice(gallery, investigator):
    first = sealed_interview(gallery, investigator, questions=1)
    repeat = sealed_interview(gallery, investigator, questions=1, witness=first.witness)
    with pytest.raises(InterviewError, match="same witness"):
        ranking.rank([first, repeat], by=investigator)


def test_interviews_of_different_cases_are_not_mixed(casework_gallery, case, investigator):
    other = cases.open_case(reference="Another", purpose="Theft", by=investigator)
    cases.authorise(other, gallery=casework_gallery, granted_by="A court", basis="Order 2", by=investigator)
    both = [
        sealed_interview(casework_gallery, investigator, questions=1, case=each) for each in (case, other)
    ]
    with pytest.raises(InterviewError, match="same gallery and case"):
        ranking.rank(both, by=investigator)


def test_a_casework_gallery_needs_an_authorised_case(casework_gallery, investigator, client_of):
    unauthorised = cases.open_case(reference="Early", purpose="Theft", by=investigator)
    staff = client_of(investigator)
    assert "Choose a case" in post(staff, "interviews", gallery=casework_gallery.pk).json()["detail"]
    refusal = post(staff, "interviews", gallery=casework_gallery.pk, case=unauthorised.pk)
    assert "no authorisation" in refusal.json()["detail"]
    staff.post(reverse("interviews:new"), {"gallery": casework_gallery.pk, "form": "short"})
    assert not Interview.objects.exists()


def test_only_the_case_s_members_see_its_interviews(
    casework_gallery, case, investigator, colleague, outsider, administrator, client_of
):
    interview = respondent(casework_gallery, investigator, case=case).interview
    assert client_of(colleague).get(interview.get_absolute_url()).status_code == 200
    for client in map(client_of, (outsider, administrator)):
        assert client.get(interview.get_absolute_url()).status_code == 404
        assert interview.witness.pseudonym not in client.get(reverse("interviews:list")).text
        assert client.get(reverse("api:interviews")).json()["count"] == 0
        assert post(client, "interview_link", interview.pk).status_code == 404


def test_an_interviewer_is_a_member_who_has_seen_no_ranking(
    casework_gallery, case, investigator, colleague, outsider, client_of
):
    first = sealed_interview(casework_gallery, investigator, questions=6, case=case)
    client_of(investigator).get(ranking.rank([first], by=investigator).get_absolute_url())
    plan = {"gallery": casework_gallery, "form": "short", "case": case, "by": investigator}
    with pytest.raises(SemFaceError, match="has seen a ranking"):
        planning.plan_interview(**plan)
    with pytest.raises(SemFaceError, match="assigned to the case"):
        planning.plan_interview(**plan, interviewer=outsider)
    second = planning.plan_interview(**plan, interviewer=colleague)
    with pytest.raises(SemFaceError, match="Only the interviewer"):
        planning.hand_over(second, by=investigator)


def test_a_repeat_needs_a_reason_and_an_ended_first_interview(
    casework_gallery, case, investigator, client_of
):
    first, staff = respondent(casework_gallery, investigator, case=case).interview, client_of(investigator)
    url = f"{reverse('interviews:new')}?again={first.pk}"
    plan = {
        "gallery": casework_gallery.pk,
        "form": "short",
        "interviewer": investigator.pk,
        "witness": first.witness_id,
    }
    assert "unfinished interview" in staff.post(url, plan | {"repeat_reason": "Unwell"}).text
    planning.abandon(first, reason="Unwell", by=investigator)
    assert "Give a reason" in staff.post(url, plan).text
    assert "Now recovered" in staff.post(url, plan | {"repeat_reason": "Now recovered"}, follow=True).text


def test_a_repeated_search_needs_a_reason(casework_gallery, case, investigator, client_of):
    interview, staff = (
        sealed_interview(casework_gallery, investigator, questions=6, case=case),
        client_of(investigator),
    )
    assert post(staff, "interview_searches", interview.pk).status_code == 201
    assert "reason" in post(staff, "interview_searches", interview.pk).json()["detail"]
    assert post(staff, "interview_searches", interview.pk, reason="New photos").status_code == 201


def test_closing_the_case_or_restricting_the_witness_stops_the_link(casework_gallery, case, investigator):
    witness = respondent(casework_gallery, investigator, case=case)
    cases.set_open(case, False, by=investigator)
    assert witness.get().status_code == 403
    cases.set_open(case, True, by=investigator)
    assert witness.get().status_code == 200
    Witness.objects.update(is_restricted=True)
    assert witness.get().status_code == 403


def test_a_restricted_witness_s_words_are_withheld(witness, investigator, client_of):
    interview, staff = witness.seal(), client_of(investigator)
    Witness.objects.update(is_restricted=True)
    for url in (interview.get_absolute_url(), reverse("api:interview", args=[interview.pk])):
        assert "wide nose" not in staff.get(url).text
    assert "restricted" in post(staff, "interview_searches", interview.pk).json()["detail"]


def test_a_gallery_short_of_references_asks_for_them_and_says_so(gallery, investigator, client_of):
    Subject.objects.filter(name__in=["ref-00", "ref-01", "ref-02"]).delete()
    page = client_of(investigator).post(reverse("interviews:new"), {"gallery": gallery.pk, "form": "short"})
    assert "still being prepared" in page.text
    assert Job.objects.filter(key=f"references:{gallery.pk}", state="queued").exists()
