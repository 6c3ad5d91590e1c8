from typing import Any

from django.contrib import messages
from django.http import FileResponse, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from foundation.tables import csv_download
from foundation.ui.forms import posted
from foundation.ui.paging import page_of
from labelling.training import snapshots
from records.accounts.access import staff
from records.accounts.models import Role
from records.gallery.access import get_gallery, subject_portrait_response
from retrieval.searches import charts, noise
from retrieval.searches.access import candidates_of, get_search, shown_candidates, visible_searches
from retrieval.searches.explanation import Explanation, phrases_of
from retrieval.searches.forms import NoiseForm
from retrieval.searches.replay import replay

LEADS_PER_PAGE = 20


def search_list(request: HttpRequest) -> HttpResponse:
    page = page_of(request, visible_searches(request).defer("probe", "parameters"))
    return render(request, "searches/list.html", {"page": page})


def detail(request: HttpRequest, search_id: int) -> HttpResponse:
    search = get_search(request, search_id, "search.viewed")
    page = page_of(request, candidates_of(search), LEADS_PER_PAGE)
    leads = shown_candidates(search, page)
    context: dict[str, Any] = {
        "search": search,
        "page": page,
        "phrases": phrases_of(search),
        "interviews": search.interviews.select_related("witness").order_by("pk"),
        "erased": search.candidate_count - page.paginator.count,
        "leads": [(lead, None) for lead in leads],
    }
    if explanation := Explanation.of(search):
        reasons = explanation.in_brief([candidate.subject_id for candidate in page])
        context |= {
            "explanation": explanation,
            "leads": list(zip(leads, reasons, strict=True)),
            "description_chart": charts.description_chart(explanation),
            "witnesses_chart": len(explanation.witnesses) > 1 and charts.witnesses_chart(explanation),
        }
    return render(request, "searches/detail.html", context)


def candidate(request: HttpRequest, search_id: int, rank: int) -> HttpResponse:
    search = get_search(request, search_id, "search.viewed", rank=rank)
    found = get_object_or_404(candidates_of(search), rank=rank, subject__is_restricted=False)
    context: dict[str, Any] = {
        "search": search,
        "lead": shown_candidates(search, [found])[0],
        "previous": search.candidates.filter(rank__lt=rank, subject__is_restricted=False).last(),
        "next": search.candidates.filter(rank__gt=rank, subject__is_restricted=False).first(),
    }
    if explanation := Explanation.of(search):
        context["agreement_chart"] = charts.agreement_chart(explanation, found.subject_id)
        # A face's ratings would let its pseudonym be looked up in the gallery.
        context["comparison_chart"] = (
            charts.comparison_chart(explanation, found.subject_id)
            if context["lead"].subject
            else charts.description_chart(explanation)
        )
    return render(request, "searches/candidate.html", context)


def portrait(request: HttpRequest, search_id: int, rank: int) -> FileResponse:
    """By rank, since a subject's id would undo the pseudonym."""
    search = get_search(request, search_id, None)
    found = get_object_or_404(search.candidates, rank=rank, subject__is_restricted=False)
    return subject_portrait_response(found.subject_id, search.created_at)


def export(request: HttpRequest, search_id: int) -> StreamingHttpResponse:
    search = get_search(request, search_id, "search.exported")
    header = ["search", "rank", "subject", "score", *["strength"] * bool(search.parameters.get("nearest"))]
    rows = [
        (search.pk, lead.rank, lead.name or "", round(lead.score, 5), lead.strength)[: len(header)]
        for lead in shown_candidates(search)
    ]
    return csv_download(f"search-{search.pk}.csv", header, rows)


@require_POST
def check(request: HttpRequest, search_id: int) -> HttpResponse:
    search = get_search(request, search_id, "search.replayed")
    result = replay(search)
    if result.same:
        messages.success(request, _("Computed again from what it pinned, the result is the same."))
    else:
        messages.warning(request, _("The stored result could not be confirmed."))
    if result.gaps:
        messages.warning(request, " ".join(result.gaps))
    return redirect(search)


def noise_settings(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = get_gallery(request, gallery_id, Role.ADMINISTRATOR)
    snapshot, setting = snapshots.latest(gallery), noise.adopted(gallery.pk)
    form = NoiseForm(posted(request), setting, noise.default_noise(snapshot.run if snapshot else None))
    if form.is_valid():
        answer, memory, basis = form.levels("answer"), form.levels("memory"), form.cleaned_data["basis"]
        noise.adopt_noise(gallery, answer=answer, memory=memory, basis=basis, by=staff(request))
        messages.success(request, _("New searches and interviews now use these noise levels."))
        return redirect("searches:noise", gallery.pk)
    return render(request, "searches/noise.html", {"gallery": gallery, "form": form, "setting": setting})
