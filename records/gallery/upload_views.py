"""The pages for uploading photos, previewing an import and reading its report."""

from django.contrib import messages
from django.db.models import Case, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from foundation.ui.forms import posted, refusals_shown_on
from foundation.ui.paging import page_of
from records.accounts.access import staff
from records.gallery import reports, uploads
from records.gallery.access import ENROLLERS, browse_gallery
from records.gallery.forms import LayoutForm, UploadForm
from records.gallery.models import Enrolment
from records.gallery.roll import Outcome
from records.gallery.views import waiting_decisions


def _get_enrolment(request: HttpRequest, gallery_id: int, enrolment_id: int) -> Enrolment:
    return get_object_or_404(browse_gallery(request, gallery_id, *ENROLLERS).enrolments, pk=enrolment_id)


def enrol(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = browse_gallery(request, gallery_id, *ENROLLERS)
    form = UploadForm(posted(request), request.FILES or None, initial=request.GET.dict())
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(
                uploads.start_enrolment(gallery, **form.cleaned_data, preview=None, by=staff(request))
            )
    recent = gallery.enrolments.select_related("job", "created_by").order_by("-pk")[:10]
    return render(request, "gallery/enrol.html", {"gallery": gallery, "form": form, "recent": recent})


def enrolment_report(request: HttpRequest, gallery_id: int, enrolment_id: int) -> HttpResponse:
    enrolment = _get_enrolment(request, gallery_id, enrolment_id)
    counts = reports.counts(enrolment)
    urgency = Case(*(When(outcome=each, then=place) for place, each in enumerate(reports.MOST_URGENT_FIRST)))
    lines = enrolment.reports.select_related("subject").order_by(urgency, "position")
    if (chosen := request.GET.get("outcome")) in counts:
        lines = lines.filter(outcome=chosen)
    layout = {} if enrolment.is_confirmed else enrolment.layout
    context = {
        "gallery": enrolment.gallery,
        "enrolment": enrolment,
        "job": enrolment.job,
        "counts": [(outcome, Outcome(outcome).label, count) for outcome, count in counts.items()],
        "chosen": chosen,
        "to_erase": counts.get(Outcome.TO_ERASE, 0),
        "may_apply": uploads.may_be_applied(enrolment),
        "has_files": enrolment.uploads.exists(),
        "layout_form": LayoutForm(layout) if layout.get("headings") else None,
        "is_asking": layout.get("headings") and (not layout["id_column"] or layout.get("lacks_date_order")),
        "page": page_of(request, lines, 100),
        **waiting_decisions(enrolment.gallery),
    }
    return render(request, "gallery/enrolment.html", context)


@require_POST
def change_layout(request: HttpRequest, gallery_id: int, enrolment_id: int) -> HttpResponse:
    enrolment = _get_enrolment(request, gallery_id, enrolment_id)
    form = LayoutForm(enrolment.layout, request.POST)
    if form.is_valid():
        uploads.change_layout(enrolment, form.chosen_layout(), by=staff(request))
    else:
        messages.error(request, _("Choose the column that tells one person from another."))
    return redirect(enrolment)


@require_POST
def apply_enrolment(request: HttpRequest, gallery_id: int, enrolment_id: int) -> HttpResponse:
    return redirect(uploads.apply(_get_enrolment(request, gallery_id, enrolment_id), by=staff(request)))


@require_POST
def discard_enrolment(request: HttpRequest, gallery_id: int, enrolment_id: int) -> HttpResponse:
    uploads.discard(_get_enrolment(request, gallery_id, enrolment_id), by=staff(request))
    messages.success(request, _("The upload was discarded."))
    return redirect("gallery:enrol", gallery_id)
