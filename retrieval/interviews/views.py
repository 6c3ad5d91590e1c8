"""Pages for staff."""

from typing import Any

import segno
from django.contrib.auth import logout
from django.db.models import Count, Min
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
from retrieval.interviews import planning, ranking
from retrieval.interviews.access import INTERVIEWERS, get_interview, visible_interviews
from retrieval.interviews.answers import CurrentAnswers
from retrieval.interviews.forms import AbandonForm, PlanForm, RankForm
from retrieval.interviews.readback import read_back


def interview_list(request: HttpRequest) -> HttpResponse:
    interviews = visible_interviews(staff(request, *INTERVIEWERS)).order_by("-pk")
    return render(request, "interviews/list.html", {"page": page_of(request, interviews)})


def new_interview(request: HttpRequest) -> HttpResponse:
    user = staff(request, *INTERVIEWERS)
    again = get_interview(request, number) if (number := _number(request, "again")) else None
    case = get_case(request, number) if (number := _number(request, "case")) else None
    initial: dict[str, Any] = {"gallery": _number(request, "gallery"), "interviewer": user}
    if again:
        case = again.case
        initial |= {"gallery": again.gallery, "witness": again.witness}
    form = PlanForm(posted(request), case=case, again=again, initial=initial)
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(planning.plan_interview(**form.cleaned_data, case=case, by=user))
    context = {"form": form, "case": case, "cases": Case.objects.visible_to(user).open()[:20]}
    return render(request, "interviews/new.html", context)


def _number(request: HttpRequest, name: str) -> int | None:
    text = request.GET.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 19 else None


def interview_detail(request: HttpRequest, interview_id: int) -> HttpResponse:
    interview = get_interview(request, interview_id)
    form = RankForm(posted(request), interview=interview)
    if form.is_valid():
        with refusals_shown_on(form):
            options = form.cleaned_data
            interviews = [interview, *options.pop("together_with", [])]
            return redirect(ranking.rank(interviews, **options, by=staff(request)))
    answers = CurrentAnswers.of(interview)
    context = {
        "interview": interview,
        "rank_form": form,
        "is_blind": interview.case and must_stay_blind(interview.case, staff(request)),
        "abandon_form": AbandonForm(),
        "may_hand_over": not interview.is_mock
        and (not interview.case or interview.interviewer == request.user),
        "answered": len(answers.values),
        "lines": read_back(interview, answers),
        "answers": interview.answers.select_related("face"),
        "faces": interview.faces.annotate(times=Count("showings"), first_shown=Min("showings__at"))
        .filter(times__gt=0)
        .order_by("number"),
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
