from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from foundation.ui.forms import posted, refusals_shown_on
from records.accounts.access import staff
from records.cases import blindness, confirmations
from records.cases.access import get_case
from records.cases.forms import AssignmentForm
from retrieval.reviews import reviews
from retrieval.reviews.access import get_candidate, view_reviewed
from retrieval.reviews.models import Lead, Review, Verdict
from retrieval.reviews.reviews import Seen


class ReviewForm(forms.ModelForm):
    verdict = forms.ChoiceField(
        label=Review.verdict.field.verbose_name, choices=Verdict, widget=forms.RadioSelect
    )

    class Meta:
        model = Review
        fields = ["verdict", "reasons"]
        widgets = {"reasons": forms.Textarea({"rows": 4})}


class LeadForm(forms.ModelForm):
    class Meta:
        model = Lead
        fields = ["evidence"]
        widgets = {"evidence": forms.Textarea({"rows": 4})}


def case_detail(request: HttpRequest, case_id: int) -> HttpResponse:
    case, user = get_case(request, case_id), staff(request)
    exposed = set(case.exposures.values_list("user", flat=True))
    is_blind = blindness.must_stay_blind(case, user)
    authorisations = case.authorisations.select_related("gallery", "recorded_by", "withdrawal")
    searches = case.searches.select_related("gallery", "created_by").defer("probe", "parameters")
    context = {
        "case": case,
        "assignments": case.assignments.select_related("user"),
        "exposed": exposed,
        "confirmations": confirmations.waiting_for(user).filter(case=case),
        "assignment_form": AssignmentForm(case),
        "authorisations": authorisations,
        "is_authorised": authorisations.in_force().exists(),
        "interviews": case.interviews.select_related("witness", "interviewer").order_by("pk"),
        "searches": searches.order_by("pk"),
        "is_blind": is_blind,
        "has_reviews": Review.objects.filter(candidate__search__case=case).exists(),
        # Merely opening a case must leave the user free to interview its witnesses.
        "candidates": view_reviewed(case, user) if user.pk in exposed and not is_blind else [],
    }
    return render(request, "reviews/case.html", context)


def review_list(request: HttpRequest, case_id: int) -> HttpResponse:
    case = get_case(request, case_id)
    candidates = view_reviewed(case, staff(request))
    return render(request, "reviews/list.html", {"case": case, "candidates": candidates})


def candidate_detail(request: HttpRequest, search_id: int, rank: int) -> HttpResponse:
    candidate, user = get_candidate(request, search_id, rank), staff(request)
    search, seen = candidate.search, Seen(candidate, user)
    is_lead = "evidence" in request.POST
    review_form = ReviewForm(None if is_lead else posted(request))
    lead_form = LeadForm(request.POST if is_lead else None)
    if review_form.is_valid():
        with refusals_shown_on(review_form):
            reviews.review(candidate, **review_form.cleaned_data, by=user)
            messages.success(request, _("Your review is recorded."))
            return redirect(seen)
    if lead_form.is_valid():
        with refusals_shown_on(lead_form):
            reviews.record_lead(candidate, **lead_form.cleaned_data, by=user)
            return redirect(seen)
    context = {
        "case": search.case,
        "search": search,
        "candidate": seen,
        "interviews": search.interviews.filter(witness__is_restricted=False).select_related(
            "witness", "description", "confidence"
        ),
        "previous": search.candidates.filter(rank__lt=rank).values_list("rank", flat=True).last(),
        "next": search.candidates.filter(rank__gt=rank).values_list("rank", flat=True).first(),
        "review_form": review_form,
        "lead_form": lead_form,
    }
    reviews.record(user, "candidate.viewed", candidate)
    return render(request, "reviews/candidate.html", context)
