from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from foundation.ui.forms import posted, refusals_shown_on
from foundation.ui.paging import page_of
from records.accounts.access import staff
from records.accounts.models import Role
from records.cases import cases, confirmations
from records.cases.access import CaseError, get_case
from records.cases.forms import AssignmentForm, AuthorisationForm, CaseForm
from records.cases.models import Case


def case_list(request: HttpRequest) -> HttpResponse:
    mine = Case.objects.visible_to(staff(request, Role.INVESTIGATOR))
    query = request.GET.get("q", "").replace("\0", "").strip()
    page = page_of(request, mine.filter(reference__icontains=query))
    return render(request, "cases/list.html", {"page": page, "query": query})


def new_case(request: HttpRequest) -> HttpResponse:
    user = staff(request, Role.INVESTIGATOR)
    form = CaseForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form, "reference"):
            return redirect(cases.open_case(**form.cleaned_data, by=user))
    return render(request, "cases/new.html", {"form": form})


def authorise(request: HttpRequest, case_id: int) -> HttpResponse:
    case = get_case(request, case_id)
    form = AuthorisationForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            cases.authorise(case, **form.cleaned_data, by=staff(request))
            return redirect(case)
    return render(request, "cases/authorise.html", {"case": case, "form": form})


@require_POST
def withdraw(request: HttpRequest, case_id: int, authorisation_id: int) -> HttpResponse:
    case = get_case(request, case_id)
    cases.withdraw(get_object_or_404(case.authorisations, pk=authorisation_id), by=staff(request))
    return redirect(case)


@require_POST
def assign(request: HttpRequest, case_id: int) -> HttpResponse:
    case = get_case(request, case_id)
    form = AssignmentForm(case, request.POST)
    if form.is_valid():
        cases.assign(case, form.cleaned_data["user"], by=staff(request))
    else:
        messages.error(request, _("Choose a colleague who is not on the case yet."))
    return redirect(case)


@require_POST
def unassign(request: HttpRequest, case_id: int, user_id: int) -> HttpResponse:
    case = get_case(request, case_id)
    user = get_object_or_404(case.assignments, user=user_id).user
    cases.unassign(case, user, by=staff(request))
    return redirect("cases:list") if user == request.user else redirect(case)


@require_POST
def confirm_access(request: HttpRequest, case_id: int, user_id: int) -> HttpResponse:
    user = staff(request)
    assignment = get_object_or_404(confirmations.waiting_for(user), case=case_id, user=user_id)
    confirmations.confirm(assignment, by=user)
    messages.success(request, _("%(user)s can open the case again.") % {"user": assignment.user})
    return redirect(Case.objects.visible_to(user).filter(pk=case_id).first() or "dashboard:home")


@require_POST
def change_state(request: HttpRequest, case_id: int) -> HttpResponse:
    case = get_case(request, case_id)
    action = request.POST.get("action")
    if action in ("close", "reopen"):
        cases.set_open(case, action == "reopen", by=staff(request))
    elif action in ("hold", "release"):
        cases.set_legal_hold(case, action == "hold", by=staff(request))
    else:
        raise CaseError(_("Use one of the buttons on the case's page."))
    return redirect(case)
