from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from foundation.ui.paging import page_of
from oversight.protection import erasure, footage, holdings, people
from oversight.protection.access import footage_to_confirm, get_person, officer, receipts
from oversight.protection.export import export_response
from oversight.protection.models import Erasure
from records.accounts import audit
from records.accounts.models import Role
from records.accounts.repeats import only_reads
from records.gallery.models import Gallery

VIDEOS_SHOWN = 50


@only_reads
def home(request: HttpRequest) -> HttpResponse:
    """The name is posted, to keep it out of addresses and so out of logs and the browser's history."""
    user = officer(request)
    query = request.POST.get("name", "").replace("\0", "").strip()
    context = {
        "query": query,
        "found": people.find(query, user),
        "research_only": user.role != Role.DATA_PROTECTION,
        "galleries": Gallery.objects.all(),
        "footage": footage_to_confirm(request)[:VIDEOS_SHOWN],
        "today": timezone.localdate(),
        "page": page_of(request, receipts(request), 20),
    }
    return render(request, "protection/home.html", context)


def person_detail(request: HttpRequest, kind: str, person_id: int) -> HttpResponse:
    person = get_person(request, kind, person_id)
    context = {
        "person": person,
        "held": sorted(holdings.count(person.held()).items()),
        "preview": sorted(person.preview().items()),
        "reason_to_keep": person.reason_to_keep(),
        "cases": person.cases(),
        "waiting": receipts(request)
        .filter(kind=kind, target_id=person.row.pk, state=Erasure.State.RESTRICTED)
        .first(),
    }
    audit.record(officer(request), f"{kind}.looked_up", person.row)
    return render(request, "protection/person.html", context)


@require_POST
def export_person(request: HttpRequest, kind: str, person_id: int) -> FileResponse:
    return export_response(get_person(request, kind, person_id), by=officer(request))


@require_POST
def erase_person(request: HttpRequest, kind: str, person_id: int) -> HttpResponse:
    return redirect(erasure.erase(get_person(request, kind, person_id), by=officer(request)))


@require_POST
def erase_footage(request: HttpRequest, footage_id: int) -> HttpResponse:
    video = get_object_or_404(footage_to_confirm(request), pk=footage_id)
    return redirect(footage.confirm(video, by=officer(request)))


def receipt_detail(request: HttpRequest, receipt_id: int) -> HttpResponse:
    receipt = get_object_or_404(receipts(request), pk=receipt_id)
    context = {
        "receipt": receipt,
        "counts": sorted(receipt.counts.items()),
        "remains": sorted(receipt.remains.items()),
    }
    return render(request, "protection/receipt.html", context)
