"""Erasures in a gallery's upkeep: a sync's removals, a person's own expiry, and deleting the gallery."""

from collections.abc import Collection, Iterator

from django.utils import timezone
from django.utils.translation import gettext as _

from foundation.jobs.registry import Progress
from foundation.locks import alone
from labelling.crowd.models import Study
from oversight.protection import holdings, removal, subjects, traces
from oversight.protection.models import Erasure, Kind
from records.accounts import audit
from records.accounts.models import User
from records.cases.models import Authorisation
from records.gallery import hooks
from records.gallery.models import Gallery, Subject
from retrieval.interviews.models import Interview, ReferenceFace
from retrieval.memory.models import MemoryStudy
from retrieval.searches.models import Candidate
from semface_core.errors import RefusedInputError, SemFaceError

hooks.kept_for_cases.implement(subjects.people_kept)


@hooks.past_of.implement
def _past_of(subject: Subject) -> hooks.Past:
    names = subjects.with_aliases([subject.pk])
    ranked = Candidate.objects.filter(subject__in=names)
    return hooks.Past(
        was_shown_to_a_witness=ReferenceFace.objects.filter(subject__in=names).exists(),
        was_ranked=ranked.exists(),
        was_ranked_in_a_case=ranked.exclude(search__case=None).exists(),
    )


@hooks.erase_unlisted.implement
def _erase_unlisted(
    gallery: Gallery, subject_ids: Collection[int], by: User | None, progress: Progress
) -> int | None:
    receipt = removal.erase_subjects(gallery, subject_ids, kind=Kind.SYNC, by=by, progress=progress)
    return receipt.pk if receipt else None


@hooks.keep_listed.implement
def _keep_listed(gallery: Gallery, subject_ids: Collection[int]) -> None:
    if subject_ids:
        removal.release(gallery, subject_ids, kind=Kind.SYNC)


def erase_expired(progress: Progress) -> Iterator[Erasure | None]:
    """A receipt for each gallery. A second name's date does not count: the person's own record decides."""
    expired = Subject.objects.filter(expires_on__lt=timezone.localdate(), merged_into=None)
    for gallery in Gallery.objects.filter(pk__in=expired.values("gallery")):
        due = list(expired.filter(gallery=gallery).values_list("pk", flat=True))
        try:
            yield removal.erase_subjects(gallery, due, kind=Kind.EXPIRY, progress=progress)
        except SemFaceError:
            # An upload that names one of them is running. The next purge finds them again.
            continue


@hooks.reason_to_keep.implement
def _reason_to_keep(gallery: Gallery) -> str:
    work: dict[type, str] = {
        Authorisation: _("A case was authorised to search this gallery"),
        Study: _("A crowd study has used this gallery"),
        MemoryStudy: _("A memory study has used this gallery"),
        Interview: _("Witnesses have been interviewed for this gallery"),
    }
    advice = _("%s, and that record must stay. To erase its people, give it an expiry in its settings.")
    used = (cause for model, cause in work.items() if model._base_manager.filter(gallery=gallery).exists())  # type: ignore[attr-defined]
    return next((advice % cause for cause in used), "")


@hooks.erase_gallery.implement
def _erase_gallery(gallery: Gallery, by: User | None, progress: Progress) -> int | None:
    _require_unused(gallery)
    receipt = removal.erase_everyone(gallery, kind=Kind.DELETION, by=by, progress=progress)
    with alone():
        _require_unused(gallery)
        if gallery.subjects.exists():
            raise RefusedInputError(_("Someone is still in the gallery, so it was not deleted. Try again."))
        rows = holdings.with_dependants(Gallery.objects.filter(pk=gallery.pk))
        if receipt:
            receipt.refresh_from_db()
            holdings.enter(rows, receipt)
            receipt.erased_at, receipt.completed_at = timezone.now(), None
            receipt.state = Erasure.State.ERASED
            receipt.save()
            traces.request_overwriting()
        Gallery.objects.filter(pk=gallery.pk).delete()
        audit.record(by, "gallery.deleted", gallery, receipt=receipt and receipt.pk)
    return receipt.pk if receipt else None


def _require_unused(gallery: Gallery) -> None:
    if reason := _reason_to_keep(gallery):
        raise RefusedInputError(reason)
