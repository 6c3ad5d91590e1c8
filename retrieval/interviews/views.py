"""Pages for staff."""

from typing import Any

import segno
from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from foundation.ui.forms import posted, refusals_shown_on
from foundation.ui.paging import page_of
from records.accounts.access import staff
from records.cases.access import get_case
from records.cases.blindness import must_stay_blind
from records.cases.models import Case
from records.gallery.columns import newest_version
from records.gallery.filter_forms import FilterForm
from retrieval.interviews import planning, ranking
from retrieval.interviews.access import INTERVIEWERS, get_interview, visible_interviews
from retrieval.interviews.answers import CurrentAnswers, why_unread
from retrieval.interviews.course import course, faces_shown
from retrieval.interviews.forms import AbandonForm, PlanForm, RankForm, StatementForm, WitnessOfCaseForm
from retrieval.interviews.readback import read_back
from retrieval.interviews.showing import has_faces
from retrieval.interviews.statements import search_with_statement
from retrieval.interviews.transcript import transcript


def interview_list(request: HttpRequest) -> HttpResponse:
    interviews = visible_interviews(staff(request, *INTERVIEWERS)).order_by("-pk")
    return render(request, "interviews/list.html", {"page": page_of(request, interviews)})


def new_interview(request: HttpRequest) -> HttpResponse:
    form, context = _about_a_witness(request, PlanForm)
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(
                planning.plan_interview(**form.cleaned_data, case=context["case"], by=staff(request))
            )
    return render(request, "interviews/new.html", context)


def new_statement(request: HttpRequest) -> HttpResponse:
    form, context = _about_a_witness(request, StatementForm)
    if form.is_valid():
        with refusals_shown_on(form):
            statement, search = search_with_statement(
                **form.cleaned_data, case=context["case"], by=staff(request)
            )
            return redirect(search or statement)
    return render(request, "interviews/statement.html", context)


def _about_a_witness(
    request: HttpRequest, form_class: type[WitnessOfCaseForm]
) -> tuple[WitnessOfCaseForm, dict[str, Any]]:
    user = staff(request, *INTERVIEWERS)
    again = get_interview(request, number) if (number := _number(request, "again")) else None
    case = get_case(request, number) if (number := _number(request, "case")) else None
    initial: dict[str, Any] = {"gallery": _number(request, "gallery"), "interviewer": user}
    if again:
        case = again.case
        initial |= {"gallery": again.gallery, "witness": again.witness}
    form = form_class(posted(request), case=case, again=again, initial=initial)
    return form, {"form": form, "case": case, "cases": Case.objects.visible_to(user).open()[:20]}


def _number(request: HttpRequest, name: str) -> int | None:
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 19 else None


def interview_detail(request: HttpRequest, interview_id: int) -> HttpResponse:
    interview = get_interview(request, interview_id)
    form = RankForm(posted(request), interview=interview)
    filter_form = FilterForm(posted(request))
    if form.is_valid() and filter_form.is_valid():
        with refusals_shown_on(form):
            options = form.cleaned_data
            interviews = [interview, *options.pop("together_with", [])]
            return redirect(ranking.rank(interviews, **options, where=filter_form.where, by=staff(request)))
    answers, record = CurrentAnswers.of(interview), transcript(interview)
    shown = faces_shown(record)
    context = {
        "interview": interview,
        "rank_form": form,
        "filter_form": newest_version(interview.gallery) and filter_form,
        "is_blind": interview.case and must_stay_blind(interview.case, staff(request)),
        "abandon_form": AbandonForm(),
        "may_hand_over": not interview.is_mock
        and (not interview.case or interview.interviewer == request.user),
        "answered": len(answers.values) + len(answers.replies),
        "lines": read_back(interview, answers),
        "why_unread": interview.is_described and why_unread(interview.description.words),
        "has_faces": has_faces(interview),
        "course": course(record),
        "faces": [face for face in record["faces"] if face["number"] in shown],
        "searches": interview.searches.select_related("created_by").order_by("-pk"),
    }
    planning.record(interview, "viewed", staff(request))
    return render(request, "interviews/detail.html", context)


@require_POST
def hand_over(request: HttpRequest, interview_id: int) -> HttpResponse:
    interview = get_interview(request, interview_id)
    path = reverse("interviews:witness", args=[planning.hand_over(interview, by=staff(request))])
    if request.POST.get("device") != "another":
        logout(request)
        return redirect(path)
    link = request.build_absolute_uri(path)
    code = segno.make(link).svg_data_uri(scale=5, light="#fff")
    return render(request, "interviews/link.html", {"interview": interview, "link": link, "code": code})


@require_POST
def abandon(request: HttpRequest, interview_id: int) -> HttpResponse:
    interview = get_interview(request, interview_id)
    form = AbandonForm(request.POST)
    planning.abandon(
        interview, reason=form.cleaned_data["reason"] if form.is_valid() else "", by=staff(request)
    )
    return redirect(interview)
