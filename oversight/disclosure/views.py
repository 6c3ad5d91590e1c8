from django import forms
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from foundation.ui.forms import posted, refusals_shown_on
from oversight.disclosure import bundles
from oversight.disclosure.replaying import replay_bundle
from records.accounts.access import staff
from records.cases import blindness
from records.cases.access import CaseError, get_case
from retrieval.reviews.models import REVIEWS_NEEDED


class BundleForm(forms.Form):
    redacted = forms.BooleanField(required=False)
    keep = forms.IntegerField(required=False)


class ReplayForm(forms.Form):
    bundle = forms.FileField(label=_("Bundle"), widget=forms.FileInput({"accept": ".zip"}))


def bundle_list(request: HttpRequest, case_id: int) -> HttpResponse:
    case, user = get_case(request, case_id), staff(request)
    form, findings = ReplayForm(posted(request), request.FILES or None), None
    if form.is_valid():
        with refusals_shown_on(form, "bundle"):
            findings = replay_bundle(form.cleaned_data["bundle"], case=case, by=user)[1]
    has_rankings, is_exposed = bundles.has_rankings(case), case.exposures.filter(user=user).exists()
    context = {
        "case": case,
        "is_blind": has_rankings and blindness.must_stay_blind(case, user),
        "would_unblind": has_rankings and not is_exposed,
        # The names come from rankings, and opening this page must not cost anyone their blindness.
        "named": bundles.named_subjects(case) if is_exposed else [],
        "half_reviewed": sum(count < REVIEWS_NEEDED for _subject, count in bundles.review_counts(case)),
        "unfinished": case.interviews.unfinished().count(),
        "bundles": case.bundles.select_related("made_by"),
        "form": form,
        "findings": findings,
    }
    return render(request, "disclosure/bundles.html", context)


@require_POST
def download(request: HttpRequest, case_id: int) -> FileResponse:
    case, form = get_case(request, case_id), BundleForm(request.POST)
    if not form.is_valid():
        raise CaseError(_("Choose whom to keep from the list."))
    return bundles.bundle_response(case, **form.cleaned_data, by=staff(request))
