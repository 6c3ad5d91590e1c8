"""The pages on which a record is put right."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from foundation.ui.forms import posted, refusals_shown_on
from foundation.ui.paging import page_of
from records.accounts.access import staff
from records.accounts.models import User
from records.gallery import corrections, duplicates, merging, particulars, strangers
from records.gallery.access import ENROLLERS, audit_browsing, browse_gallery, get_subject
from records.gallery.correction_forms import MergeForm, PhotosForm, RecordForm, RoleForm
from records.gallery.history import first_photos
from records.gallery.models import Subject
from semface_core.errors import RefusedInputError


def _get_person(request: HttpRequest, gallery_id: int, subject_id: int) -> Subject:
    subject = get_subject(request, gallery_id, subject_id, *ENROLLERS)
    if subject.is_restricted:
        raise RefusedInputError(_("This record is restricted, so it cannot be changed."))
    if request.method == "GET":
        audit_browsing(request, subject.gallery, "subject.viewed", subject)
    return subject.merged_into or subject


def edit_subject(request: HttpRequest, gallery_id: int, subject_id: int) -> HttpResponse:
    subject = _get_person(request, gallery_id, subject_id)
    is_merge = "into" in request.POST
    form = RecordForm(subject, None if is_merge else posted(request))
    merge_form = MergeForm(subject, request.POST if is_merge else None)
    if form.is_valid():
        with refusals_shown_on(form):
            particulars.change_record(subject, form.record, key=form.cleaned_data["key"], by=staff(request))
            messages.success(request, _("Saved."))
            return redirect(subject)
    if merge_form.is_valid():
        with refusals_shown_on(merge_form):
            merging.merge(subject, into=(kept := merge_form.cleaned_data["into"]), by=staff(request))
            messages.success(request, _("Merged into one subject."))
            return redirect(kept)
    context = {"gallery": subject.gallery, "subject": subject, "form": form, "merge_form": merge_form}
    return render(request, "gallery/edit.html", context | {"role_form": RoleForm()})


@require_POST
def change_role(request: HttpRequest, gallery_id: int, subject_id: int) -> HttpResponse:
    subject, role = _get_person(request, gallery_id, subject_id), request.POST.get("role", "")
    corrections.change_role(subject, role, by=staff(request))
    messages.success(request, _("Withdrawn.") if role == Subject.Role.WITHDRAWN else _("Back in use."))
    return redirect(subject)


def correct_photos(request: HttpRequest, gallery_id: int, subject_id: int) -> HttpResponse:
    subject = _get_person(request, gallery_id, subject_id)
    form = PhotosForm(
        subject, posted(request), initial={**request.GET.dict(), "photos": request.GET.getlist("photos")}
    )
    if form.is_valid():
        with refusals_shown_on(form):
            shown = _correct(subject, form.cleaned_data, staff(request))
            messages.success(request, _("Done."))
            if "from_held" in request.POST and strangers.held_photos(subject.gallery).exists():
                return redirect("gallery:held", gallery_id)
            return redirect(shown)
    return render(
        request, "gallery/photos.html", {"gallery": subject.gallery, "subject": subject, "form": form}
    )


def _correct(subject: Subject, chosen: dict, by: User) -> Subject:
    """Returns the record to show next."""
    photos = chosen["photos"]
    if chosen["change"] == PhotosForm.SPLIT:
        return corrections.split(photos, key=chosen["key"], name=chosen["name"], by=by)
    if chosen["change"] == PhotosForm.REMOVE:
        corrections.remove_photos(photos, by=by)
    elif chosen["change"] == PhotosForm.ACCEPT:
        corrections.move_photos(photos, subject, by=by)
    elif chosen["to"].merged_into_id == subject.pk:
        merging.unmerge(chosen["to"], photos, by=by)
    else:
        corrections.move_photos(photos, chosen["to"], by=by)
    return subject


@require_POST
def undo_merge(request: HttpRequest, gallery_id: int, subject_id: int) -> HttpResponse:
    alias = get_subject(request, gallery_id, subject_id, *ENROLLERS)
    if alias.merged_into_id and not merging.photos_brought_by(alias).exists():
        messages.info(request, _("Tick the photos that go back to %(subject)s.") % {"subject": alias})
        query = {"change": PhotosForm.MOVE, "key": alias.key}
        return redirect(reverse("gallery:photos", args=[gallery_id, alias.merged_into_id], query=query))
    merging.unmerge(alias, by=staff(request))
    messages.success(request, _("They are two subjects again."))
    return redirect(alias)


def held_list(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = browse_gallery(request, gallery_id, *ENROLLERS)
    page = page_of(request, strangers.held_photos(gallery), 12)
    audit_browsing(request, gallery, "gallery.browsed", gallery, page=page.number)
    own = first_photos({photo.kept_for_id for photo in page})
    pairs = [(photo, own.get(photo.kept_for_id)) for photo in page]
    return render(request, "gallery/held.html", {"gallery": gallery, "page": page, "pairs": pairs})


def duplicate_list(request: HttpRequest, gallery_id: int) -> HttpResponse:
    gallery = browse_gallery(request, gallery_id, *ENROLLERS)
    flags = duplicates.open_flags(gallery).filter(subject__is_restricted=False, other__is_restricted=False)
    page = page_of(request, flags.select_related("subject", "other"), 12)
    photos = duplicates.matching_photos(gallery, page)
    pairs = [(flag, photos.get(flag.pk, ()), merging.may_stay(flag.subject, flag.other)) for flag in page]
    return render(request, "gallery/duplicates.html", {"gallery": gallery, "page": page, "pairs": pairs})


@require_POST
def resolve_duplicate(request: HttpRequest, gallery_id: int, flag_id: int) -> HttpResponse:
    gallery = browse_gallery(request, gallery_id, *ENROLLERS)
    flag = get_object_or_404(duplicates.open_flags(gallery), pk=flag_id)
    same_person = request.POST.get("decision") == "same"
    keep = next((pk for pk in (flag.subject_id, flag.other_id) if str(pk) == request.POST.get("keep")), None)
    merging.resolve(flag, same_person=same_person, keep=keep, by=staff(request))
    messages.success(request, _("Merged into one subject.") if same_person else _("Kept as two people."))
    return redirect("gallery:duplicates", gallery.pk)
