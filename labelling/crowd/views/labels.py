"""A gallery's labels: their quality, their workers, import and export."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.db.models import Count, Q, QuerySet, Sum
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from foundation.jobs.models import Job
from foundation.tables import MAX_TABLE_BYTES
from foundation.ui.charts import bar_chart
from foundation.ui.forms import posted, refusals_shown_on
from foundation.ui.paging import back, page_of
from foundation.ui.wording import WORDING
from labelling.crowd import exporting, figures, importing, studies
from labelling.crowd.access import get_import, get_worker
from labelling.crowd.forms import ExportForm, ImportForm
from labelling.crowd.jobs import rating_key
from labelling.crowd.models import Worker
from records.accounts.access import staff
from records.accounts.models import Role
from records.gallery.access import browse_gallery
from records.gallery.models import Gallery
from semface_core.errors import RefusedInputError


def quality_context(
    request: HttpRequest, gallery: Gallery, workers: QuerySet[Worker], attributes: Sequence[str] | None = None
) -> dict[str, Any]:
    """What crowd/quality.html shows, on a study's page and a gallery's alike."""
    scales = figures.labelled_scales(gallery, attributes)
    scale = next(
        (each for each in scales if each.attribute == request.GET.get("scale")), next(iter(scales), None)
    )
    job = Job.objects.filter(key=rating_key(gallery.pk)).exclude(state=Job.State.QUEUED, params__live=True)
    return {
        "gallery": gallery,
        "rating_job": job.order_by("created_at").last(),
        "scales": [WORDING[each.attribute] for each in scales],
        "scale": scale and WORDING[scale.attribute],
        "scale_faces": scale and figures.faces_along(scale),
        "attribute_charts": scales and figures.attribute_charts(scales),
        "curve": scales and figures.learning_curve(scales),
        "worker_chart": figures.worker_chart(workers),
        "page": page_of(
            request, workers.select_related("study").order_by("reliability", "-labels", "pk"), 20
        ),
    }


def label_dashboard(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = browse_gallery(request, gallery_id, Role.RESEARCHER)
    workers, simulated = gallery.workers.real(), Q(source=Worker.Source.SIMULATED)
    totals = workers.aggregate(
        human=Sum("labels", filter=~simulated, default=0),
        simulated=Sum("labels", filter=simulated, default=0),
        workers=Count("pk"),
        flagged=Count("pk", filter=~Q(flag="")),
    ) | gallery.scales.aggregate(inferred=Sum("inferred"))
    context = {"totals": totals, "studies": gallery.studies.order_by("-pk")[:10], "export_form": ExportForm()}
    return render(request, "crowd/labels.html", context | quality_context(request, gallery, workers))


def import_labels(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = browse_gallery(request, gallery_id, Role.RESEARCHER)
    form = ImportForm(posted(request), request.FILES or None)
    context: dict[str, Any] = {"gallery": gallery, "form": form}
    if form.is_valid():
        with refusals_shown_on(form):
            context["report"] = report = importing.import_comparisons(
                gallery,
                form.cleaned_data["file"].read(MAX_TABLE_BYTES + 1),
                name=form.cleaned_data["file"].name,
                attribute=form.cleaned_data["attribute"],
                dry_run="dry_run" in request.POST,
                by=staff(request),
            )
            counts = [(WORDING[key].name, count) for key, count in report.by_attribute.items()]
            context["chart"] = counts and bar_chart(_("New comparisons"), counts, value_format="{:,.0f}")
    context["page"] = page_of(request, gallery.label_imports.select_related("created_by").order_by("-pk"))
    return render(request, "crowd/import.html", context)


@require_POST
def undo_import(request: HttpRequest, gallery_id: int, import_id: int) -> HttpResponse:
    importing.undo_import(get_import(request, gallery_id, import_id), by=staff(request))
    messages.success(request, _("The import is undone. The faces are being rated without its labels."))
    return redirect("crowd:import", gallery_id)


def export_labels(request: HttpRequest, gallery_id: int) -> StreamingHttpResponse:
    gallery = browse_gallery(request, gallery_id, Role.RESEARCHER)
    form = ExportForm({"what": "comparisons", **request.GET.dict()})
    if not form.is_valid():
        raise RefusedInputError(" ".join(str(cause) for causes in form.errors.values() for cause in causes))
    return exporting.download(gallery, by=staff(request), **form.cleaned_data)


@require_POST
def set_standing(request: HttpRequest, gallery_id: int, worker_id: int) -> HttpResponse:
    worker = get_worker(request, gallery_id, worker_id)
    studies.set_standing(worker, request.POST.get("standing", ""), by=staff(request))
    return back(request)
