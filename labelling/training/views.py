from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from foundation.jobs.models import Job
from foundation.tables import chunks_download
from foundation.ui.paging import page_of
from labelling.training import charts, publishing, snapshots
from labelling.training.export import signatures_csv
from labelling.training.jobs import request_training, training_jobs
from labelling.training.models import Method
from records.accounts import audit
from records.accounts.access import staff
from records.accounts.models import Role
from records.gallery.access import browse_gallery, get_gallery


def run_list(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = get_gallery(request, gallery_id, Role.RESEARCHER)
    jobs = training_jobs(gallery)
    due = jobs.filter(run_after__lte=timezone.now()).order_by("run_after")
    last = due.filter(state__in=Job.UNFINISHED).first() or due.last()
    snapshot = snapshots.latest(gallery)
    page = page_of(request, gallery.runs.select_related("requested_by").order_by("-pk"), 25)
    context = {
        "gallery": gallery,
        "job": last if last and last.state != Job.State.DONE else None,
        "planned": jobs.filter(state=Job.State.QUEUED, run_after__gt=timezone.now()).first(),
        "snapshot": snapshot,
        "is_rolled_back": snapshot and snapshot.run.is_rolled_back_to and publishing.can_rate(snapshot.run),
        "newest": gallery.runs.order_by("pk").last(),
        "page": page,
        "runs": [(run, publishing.can_rate(run)) for run in page],
        "accuracy_chart": snapshot and charts.accuracy_by_attribute(snapshot.run),
        "history_chart": charts.accuracy_by_run(list(page)),
    }
    return render(request, "training/runs.html", context)


@require_POST
def retrain(request: HttpRequest, gallery_id: int) -> HttpResponse:
    request_training(get_gallery(request, gallery_id, Role.RESEARCHER), by=staff(request))
    return redirect("training:runs", gallery_id)


@require_POST
def publish(request: HttpRequest, gallery_id: int, run_id: int) -> HttpResponse:
    run = get_object_or_404(get_gallery(request, gallery_id, Role.RESEARCHER).runs, pk=run_id)
    publishing.publish(run, by=staff(request))
    messages.success(request, _("New searches now use run %(run)s.") % {"run": run.pk})
    return redirect("training:runs", gallery_id)


def export_signatures(request: HttpRequest, gallery_id: int) -> StreamingHttpResponse:
    snapshot = snapshots.published(browse_gallery(request, gallery_id, Role.RESEARCHER))
    method = Method.PAPER if request.GET.get("method") == Method.PAPER else Method.BAYES
    snapshots.require_estimates(snapshot.run, method)
    audit.record(staff(request), "signatures.exported", snapshot, method=method)
    return chunks_download(f"signatures-{snapshot.pk}-{method}.csv", signatures_csv(snapshot, method))
