from uuid import UUID

from django.contrib import messages
from django.db.models import Count, Exists, OuterRef, Q
from django.db.models.functions import Coalesce
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from foundation.jobs.models import Job
from foundation.ui.forms import posted, refusals_shown_on
from foundation.ui.paging import page_of
from records.accounts.access import staff
from records.accounts.models import Role
from records.gallery import deletion, duplicates, galleries, hooks, remeasuring, strangers
from records.gallery.access import (
    ENROLLERS,
    audit_browsing,
    get_gallery,
    get_gallery_to_delete,
    get_subject,
    portrait_response,
    subject_portrait_response,
)
from records.gallery.forms import DeletionForm, GalleryForm, NewGalleryForm, PackForm
from records.gallery.models import Gallery, Photo, Subject
from semface_core import arrays


def gallery_list(request: HttpRequest) -> HttpResponse:
    user = staff(request)
    size = Count("subjects", filter=Q(subjects__merged_into=None))
    deletions = Job.objects.filter(kind=deletion.delete_gallery.name, requested_by=user).order_by(
        "created_at"
    )
    context = {
        "page": page_of(request, Gallery.objects.visible_to(user).annotate(size=size).order_by("name")),
        "may_enrol": user.acts_as(*ENROLLERS),
        "job": deletions.last() if "deleting" in request.GET else None,
    }
    return render(request, "gallery/list.html", context)


def waiting_decisions(gallery: Gallery) -> dict[str, int]:
    return {
        "flag_count": duplicates.open_flags(gallery).count(),
        "held_count": strangers.held_photos(gallery).count(),
    }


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
    subjects = Subject.objects.filter(gallery=gallery, merged_into=None).order_by("name", "key")
    role, query = request.GET.get("role", ""), request.GET.get("q", "").replace("\0", "").strip()
    if role in Subject.Role.values:
        subjects = subjects.filter(role=role)
    if query:
        second_names = Subject.objects.filter(gallery=gallery).exclude(merged_into=None).called(query)
        subjects = subjects.called(query) | subjects.filter(pk__in=second_names.values("merged_into"))
    page = page_of(request, subjects, 48)
    audit_browsing(request, gallery, "gallery.browsed", gallery, page=page.number)
    context = {
        "gallery": gallery,
        "page": page,
        "roles": Subject.Role.choices,
        "role": role,
        "query": query,
        **waiting_decisions(gallery),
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


def delete_gallery(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = get_gallery_to_delete(request, gallery_id)
    form = DeletionForm(gallery, posted(request))
    if form.is_valid():
        with refusals_shown_on(form):
            deletion.request_deletion(gallery, by=staff(request))
            return redirect(reverse("gallery:list", query={"deleting": 1}))
    size = gallery.subjects.filter(merged_into=None).count()
    context = {"gallery": gallery, "form": form, "size": size, "reason": hooks.reason_to_keep(gallery)}
    return render(request, "gallery/delete.html", context)


def subject_detail(request: HttpRequest, gallery_id: int, subject_id: int) -> HttpResponse:
    subject = get_subject(request, gallery_id, subject_id)
    if subject.merged_into:
        return redirect(subject.merged_into)
    audit_browsing(request, subject.gallery, "subject.viewed", subject)
    photos = subject.photos.order_by("created_at").values_list("pk", "sha256", "measurement__geometry")
    context = {
        "gallery": subject.gallery,
        "subject": subject,
        "held_count": subject.photos_aside.filter(is_held=True).count(),
        "photos": [] if subject.is_restricted else [_overlay(*photo) for photo in photos[:24]],
        "may_enrol": staff(request).acts_as(*ENROLLERS),
    }
    return render(request, "gallery/subject.html", context)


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
    shown = Subject.objects.filter(gallery__in=visible, is_restricted=False)
    photos = Photo.objects.filter(
        Exists(shown.filter(pk=Coalesce(OuterRef("subject"), OuterRef("kept_for"))))
    )
    return portrait_response(get_object_or_404(photos, pk=photo_id))
