from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Model, Q
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from foundation.jobs.models import Job
from foundation.ui.forms import posted, refusals_shown_on
from foundation.ui.paging import page_of
from records.accounts import audit
from records.accounts.access import staff
from records.accounts.models import Role
from records.gallery import duplicates, galleries, remeasuring, uploads
from records.gallery.access import (
    ENROLLERS,
    browse_gallery,
    get_gallery,
    get_subject,
    portrait_response,
    subject_portrait_response,
)
from records.gallery.forms import GalleryForm, NewGalleryForm, PackForm, UploadForm
from records.gallery.models import FileReport, Gallery, Photo, Subject
from semface_core import arrays


def gallery_list(request: HttpRequest) -> HttpResponse:
    user = staff(request)
    page = page_of(
        request, Gallery.objects.visible_to(user).annotate(size=Count("subjects")).order_by("name")
    )
    return render(request, "gallery/list.html", {"page": page, "may_enrol": user.acts_as(*ENROLLERS)})


def new_gallery(request: HttpRequest) -> HttpResponse:
    user = staff(request, *ENROLLERS)
    form = NewGalleryForm(posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect("gallery:enrol", galleries.create_gallery(**form.cleaned_data, by=user).pk)
    return render(request, "gallery/new.html", {"form": form})


def gallery_detail(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = get_gallery(request, gallery_id)
    if not gallery.is_browsable_by(staff(request)):
        return redirect("gallery:custodians", gallery.pk)
    subjects = Subject.objects.filter(gallery=gallery, merged_into=None).order_by("name")
    role, query = request.GET.get("role", ""), request.GET.get("q", "").replace("\0", "").strip()
    if role in Subject.Role.values:
        subjects = subjects.filter(role=role)
    if query:
        subjects = subjects.filter(name__icontains=query)
    page = page_of(request, subjects, 48)
    _audit_browsing(request, gallery, "gallery.browsed", gallery, page=page.number)
    context = {
        "gallery": gallery,
        "page": page,
        "roles": Subject.Role.choices,
        "role": role,
        "query": query,
        "flag_count": duplicates.open_flags(gallery).count(),
        "may_enrol": staff(request).acts_as(*ENROLLERS),
    }
    return render(request, "gallery/detail.html", context)


def gallery_settings(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = get_gallery(request, gallery_id, Role.DATA_PROTECTION)
    form = GalleryForm(posted(request), instance=Gallery.objects.get(pk=gallery.pk))
    if form.is_valid():
        with refusals_shown_on(form):
            galleries.change_gallery(gallery, **form.cleaned_data, by=staff(request))
            messages.success(request, _("Saved."))
            return redirect("gallery:settings", gallery.pk)
    context = {
        "gallery": gallery,
        "form": form,
        "pack_form": PackForm(initial={"pack": gallery.pack}),
        "job": Job.objects.filter(key=remeasuring.pack_job_key(gallery)).order_by("created_at").last(),
    }
    return render(request, "gallery/settings.html", context)


@require_POST
def choose_pack(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = get_gallery(request, gallery_id, Role.ADMINISTRATOR)
    form = PackForm(request.POST)
    if form.is_valid():
        remeasuring.start_pack_switch(gallery, form.cleaned_data["pack"], by=staff(request))
    return redirect("gallery:settings", gallery.pk)


def enrol(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = browse_gallery(request, gallery_id, *ENROLLERS)
    form = UploadForm(posted(request), request.FILES or None, initial=request.GET.dict())
    if form.is_valid():
        return redirect(uploads.start_enrolment(gallery, **form.cleaned_data, by=staff(request)))
    recent = gallery.enrolments.select_related("job", "created_by").order_by("-pk")[:10]
    return render(request, "gallery/enrol.html", {"gallery": gallery, "form": form, "recent": recent})


def enrolment_report(request: HttpRequest, gallery_id: int, enrolment_id: int) -> HttpResponse:
    gallery = browse_gallery(request, gallery_id, *ENROLLERS)
    enrolment = get_object_or_404(gallery.enrolments, pk=enrolment_id)
    counts = {outcome: Count("pk", filter=Q(outcome=outcome)) for outcome in FileReport.Outcome.values}
    # Descending order puts "refused" first, which is what the user has to act on.
    reports = enrolment.reports.select_related("subject").order_by("-outcome", "position")
    context = {
        "gallery": gallery,
        "job": enrolment.job,
        "counts": enrolment.reports.aggregate(**counts),
        "page": page_of(request, reports, 100),
        "flag_count": duplicates.open_flags(gallery).count(),
    }
    return render(request, "gallery/enrolment.html", context)


def duplicate_list(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = browse_gallery(request, gallery_id, *ENROLLERS)
    page = page_of(request, duplicates.open_flags(gallery).select_related("subject", "other"), 12)
    return render(request, "gallery/duplicates.html", {"gallery": gallery, "page": page})


@require_POST
def resolve_duplicate(request: HttpRequest, gallery_id: int, flag_id: int) -> HttpResponse:
    gallery = browse_gallery(request, gallery_id, *ENROLLERS)
    flag = get_object_or_404(duplicates.open_flags(gallery), pk=flag_id)
    same_person = request.POST.get("decision") == "same"
    duplicates.resolve(flag, same_person=same_person, by=staff(request))
    messages.success(request, _("Merged into one subject.") if same_person else _("Kept as two people."))
    return redirect("gallery:duplicates", gallery.pk)


def subject_detail(request: HttpRequest, gallery_id: int, subject_id: int) -> HttpResponse:
    subject = get_subject(request, gallery_id, subject_id)
    if subject.merged_into:
        return redirect(subject.merged_into)
    _audit_browsing(request, subject.gallery, "subject.viewed", subject)
    photos = subject.photos.order_by("created_at").values_list("pk", "sha256", "measurement__geometry")
    context = {
        "gallery": subject.gallery,
        "subject": subject,
        "photos": [] if subject.is_restricted else [_overlay(*photo) for photo in photos[:24]],
        "may_enrol": staff(request).acts_as(*ENROLLERS),
    }
    return render(request, "gallery/subject.html", context)


def _audit_browsing(
    request: HttpRequest, gallery: Gallery, action: str, target: Model, **details: int
) -> None:
    """Browsing a casework gallery could put a name to a pseudonymous candidate, so it leaves a trace."""
    if gallery.is_casework:
        audit.record(staff(request), action, target, **details)


def _overlay(photo_id: UUID, sha256: str, geometry: bytes | memoryview) -> dict[str, object]:
    regions = dict(arrays.load(geometry))
    landmarks = regions.pop("landmarks")
    return {
        "id": photo_id,
        "sha256": sha256,
        "dots": "".join(f"M{x:.0f} {y:.0f}h0" for x, y in landmarks[:, :2]),
        "boxes": "".join(
            f"M{left:.0f} {top:.0f}H{right:.0f}V{bottom:.0f}H{left:.0f}Z"
            for left, top, right, bottom in regions.values()
        ),
    }


def subject_portrait(request: HttpRequest, gallery_id: int, subject_id: int) -> FileResponse:
    gallery = get_gallery(request, gallery_id)
    subjects = gallery.subjects.filter(is_restricted=False)
    if not gallery.is_browsable_by(staff(request)):
        # An interview's record shows the faces that its witness saw.
        subjects = subjects.exclude(role=Subject.Role.SEARCH).exclude(merged_into__role=Subject.Role.SEARCH)
    return subject_portrait_response(get_object_or_404(subjects, pk=subject_id).pk)


def photo_portrait(request: HttpRequest, photo_id: UUID) -> FileResponse:
    visible = Gallery.objects.browsable_by(staff(request))
    photos = Photo.objects.filter(subject__gallery__in=visible, subject__is_restricted=False)
    return portrait_response(get_object_or_404(photos, pk=photo_id))
