from typing import Any

from django.contrib import messages
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from foundation.ui.forms import posted, refusals_shown_on
from foundation.ui.paging import page_of
from labelling.crowd import figures, joining, pay, studies
from labelling.crowd.access import get_payout, get_study, visible_studies
from labelling.crowd.dealing import BLOCK
from labelling.crowd.forms import StudyForm
from labelling.crowd.models import Worker
from labelling.crowd.views.labels import quality_context
from records.accounts.access import staff
from records.accounts.models import Role
from records.gallery.access import get_gallery
from records.gallery.models import Gallery


def study_list(request: HttpRequest) -> HttpResponse:
    answered = Sum("workers__answered", filter=Q(workers__source=Worker.Source.STUDY), default=0)
    page = page_of(request, visible_studies(request).annotate(answered=answered))
    galleries = Gallery.objects.visible_to(staff(request))
    return render(request, "crowd/studies.html", {"page": page, "galleries": galleries})


def new_study(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = get_gallery(request, gallery_id, Role.RESEARCHER)
    form = StudyForm(posted(request), gallery=gallery)
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(studies.create_study(gallery, by=staff(request), **form.cleaned_data))
    return render(request, "crowd/study_form.html", {"gallery": gallery, "form": form})


def edit_study(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id)
    form = StudyForm(posted(request), instance=study, gallery=study.gallery)
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(studies.change_study(study, by=staff(request), **form.cleaned_data))
    return render(request, "crowd/study_form.html", {"gallery": study.gallery, "study": study, "form": form})


def study_detail(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id)
    due, listed = pay.amounts_due(study), Q(payments__is_left_out=False)
    context: dict[str, Any] = quality_context(
        request, study.gallery, study.workers.real(), study.attributes
    ) | {
        "study": study,
        "link": joining.study_link(request, study),
        "figures": figures.study_figures(study),
        "pace_charts": figures.pace_charts(study),
        "due": sum(amount for _worker, amount in due),
        "workers_due": len(due),
        "payouts": study.payouts.annotate(
            count=Count("payments", filter=listed),
            total=Sum("payments__amount", filter=listed, default=0),
            left_out=Count("payments", filter=~listed),
        ).order_by("-pk"),
    }
    if curve := context["curve"]:
        curve["cost"] = study.pay_for(round(curve["labels"] * BLOCK / (BLOCK - 1)))
    return render(request, "crowd/study.html", context)


@require_POST
def move_study(request: HttpRequest, study_id: int) -> HttpResponse:
    return redirect(
        studies.move_study(get_study(request, study_id), request.POST.get("state", ""), by=staff(request))
    )


@require_POST
def preview(request: HttpRequest, study_id: int) -> HttpResponse:
    worker = studies.preview(get_study(request, study_id), by=staff(request))
    return render(request, "crowd/consent.html", {"study": worker.study, "worker": worker})


@require_POST
def make_payout(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_study(request, study_id)
    payout = pay.make_payout(study, by=staff(request))
    messages.success(request, _("Payment file %s is ready under Pay. Pay it only once.") % payout.pk)
    return redirect(study)


@require_POST
def leave_out(request: HttpRequest, study_id: int, payout_id: int) -> HttpResponse:
    payout = get_payout(request, study_id, payout_id)
    left_out = "put_back" not in request.POST
    pay.set_left_out(payout, request.POST.get("platform_id", ""), left_out=left_out, by=staff(request))
    messages.success(request, _("Payment file %s has changed. Download it again.") % payout.pk)
    return redirect(payout.study)


def payment_file(request: HttpRequest, study_id: int, payout_id: int) -> HttpResponse:
    return pay.payment_file(get_payout(request, study_id, payout_id), by=staff(request))
