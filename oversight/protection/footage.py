"""Deleting a video's footage and bystanders once they are no longer needed."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from aggregation.models import Video
from aggregation.videos import purge_bystanders
from foundation.locks import alone
from oversight.protection import erasure, holdings
from oversight.protection.models import Erasure, Kind
from records.accounts.models import User
from semface_core.errors import SemFaceError


def due() -> QuerySet[Video]:
    """An open case may still need its footage, and one under a hold must keep it."""
    cutoff = timezone.now() - timedelta(days=settings.BYSTANDER_DAYS)
    finished = Q(case=None) | Q(case__closed_at__lt=cutoff, case__legal_hold=False)
    return Video.objects.filter(finished, uploaded_at__lt=cutoff, purged_at=None)


def to_confirm() -> QuerySet[Video]:
    """A closed case may yet go to trial or appeal, so only a person deletes its footage."""
    return due().exclude(case=None).select_related("case").order_by("case__closed_at", "pk")


def confirm(video: Video, *, by: User) -> Erasure:
    if receipt := erase_if_due(video, by=by):
        return receipt
    raise SemFaceError(_("This footage is no longer due: it has been deleted, or its case needs it again."))


@alone()
def erase_if_due(video: Video, *, by: User | None = None) -> Erasure | None:
    return erase(video, by=by) if due().filter(pk=video.pk).exists() else None


@alone()
def erase(video: Video, *, by: User | None = None) -> Erasure:
    receipt = Erasure(kind=Kind.VIDEO, target_id=video.pk, requested_by=by)
    files = holdings.stored_files([Video.objects.filter(pk=video.pk)])
    holdings.enter(holdings.with_dependants(video.people.filter(is_kept=False)), receipt)
    receipt.add({"video files": len(files)}, files)
    purge_bystanders(video, by=by)
    erasure.conclude(receipt, by=by)
    return receipt
