"""Pages for researchers."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from foundation.tables import csv_download
from foundation.ui.forms import posted, refusals_shown_on
from foundation.ui.paging import page_of
from labelling.training.models import Method
from records.accounts import audit
from records.accounts.access import AnyRequest, staff
from records.accounts.models import Role
from records.gallery.access import get_gallery
from retrieval.memory import charts, noise, results, studies
from retrieval.memory.forms import StudyForm
from retrieval.memory.models import MemoryStudy


def get_study(
    request: AnyRequest, gallery_id: int, study_id: int, role: Role = Role.RESEARCHER
) -> MemoryStudy:
    return get_object_or_404(get_gallery(request, gallery_id, role).memory_studies, pk=study_id)


def study_list(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = get_gallery(request, gallery_id, Role.RESEARCHER)
    page = page_of(request, gallery.memory_studies.order_by("-pk"))
    return render(request, "memory/list.html", {"gallery": gallery, "page": page})


def new_study(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = get_gallery(request, gallery_id, Role.RESEARCHER)
    form = StudyForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(studies.create_study(gallery, **form.cleaned_data, by=staff(request)))
    return render(request, "memory/new.html", {"gallery": gallery, "form": form})


def study_detail(request: HttpRequest, gallery_id: int, study_id: int) -> HttpResponse:
    study = get_study(request, gallery_id, study_id)
    method = Method.PAPER if request.GET.get("method") == Method.PAPER else Method.BAYES
    tallies = results.tallies(study, method)
    context = {
        "gallery": study.gallery,
        "study": study,
        "link": request.build_absolute_uri(reverse("memory:join", args=[study.key])),
        "method": method,
        "methods": Method.choices,
        "rows": charts.table_rows(tallies),
        "curves": charts.cmc_charts(tallies, results.curve_ranks(study)),
        "noise_chart": study.noise and charts.noise_chart(study.noise),
        "fewest_witnesses": noise.FEWEST_WITNESSES,
    }
    return render(request, "memory/study.html", context)


@require_POST
def set_open(request: HttpRequest, gallery_id: int, study_id: int) -> HttpResponse:
    study = get_study(request, gallery_id, study_id)
    studies.set_open(study, request.POST.get("open") == "yes", by=staff(request))
    return redirect(study)


@require_POST
def adopt_noise(request: HttpRequest, gallery_id: int, study_id: int) -> HttpResponse:
    study = get_study(request, gallery_id, study_id, Role.ADMINISTRATOR)
    noise.adopt(study, by=staff(request))
    messages.success(request, _("New searches and interviews now use these noise levels."))
    return redirect(study)


def export(request: HttpRequest, gallery_id: int, study_id: int, table: str) -> StreamingHttpResponse:
    study = get_study(request, gallery_id, study_id)
    audit.record(staff(request), "memory_study.exported", study, table=table)
    filename = f"memory-study-{study.pk}-{table}.csv"
    if table == "trials":
        return csv_download(filename, results.TRIAL_COLUMNS, results.trial_rows(study))
    if table == "replies":
        return csv_download(filename, results.REPLY_COLUMNS, results.reply_rows(study))
    return csv_download(filename, results.ANSWER_COLUMNS, results.answer_rows(study))
