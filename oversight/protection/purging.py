"""What is erased without anyone asking: expired galleries, bystanders, and records no longer held."""

import logging
from collections.abc import Iterator
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from aggregation.models import Video
from aggregation.videos import purge_bystanders
from foundation.jobs import queue
from foundation.jobs.models import Job
from foundation.jobs.registry import Progress, no_progress
from oversight.protection import erasure, holdings, subjects, traces
from oversight.protection.models import Erasure, Kind
from oversight.protection.people import PEOPLE
from records.cases.models import Case
from records.gallery.galleries import next_revision
from records.gallery.models import Gallery
from records.gallery.signals import subjects_changed
from records.gallery.vectors import batches
from semface_core.errors import SemFaceError

logger = logging.getLogger(__name__)


def purge(progress: Progress = no_progress) -> list[Erasure]:
    """Safe to repeat, and to resume after a crash. Returns the receipts of what it erased."""
    begun = Erasure.objects.filter(kind=Kind.GALLERY, state=Erasure.State.DELETING).values("target_id")
    galleries = Gallery.objects.filter(Q(expires_on__lt=timezone.localdate()) | Q(pk__in=begun))
    receipts = [
        *_erase_released(),
        *(_erase_bystanders(video) for video in videos_due()),
        *(erase_everyone(gallery, progress) for gallery in galleries),
    ]
    return [receipt for receipt in receipts if receipt]


def _erase_released() -> Iterator[Erasure]:
    for receipt in Erasure.objects.filter(state=Erasure.State.RESTRICTED):
        kind = PEOPLE[receipt.kind]
        row = kind.model._base_manager.filter(pk=receipt.target_id).first()
        if row is None:
            # It went with its gallery.
            receipt.caveat = ""
            erasure.conclude(receipt)
        elif not kind(row).reason_to_keep():
            try:
                yield erasure.erase(kind(row))
            except SemFaceError:
                logger.warning("Erasure %s has to wait for an upload", receipt.pk)


def videos_due() -> QuerySet[Video]:
    """An open case may still need its footage, and one under a hold must keep it."""
    cutoff = timezone.now() - timedelta(days=settings.BYSTANDER_DAYS)
    finished = Q(case=None) | Q(case__closed_at__lt=cutoff, case__legal_hold=False)
    return Video.objects.filter(finished, uploaded_at__lt=cutoff, purged_at=None)


@transaction.atomic
def _erase_bystanders(video: Video) -> Erasure | None:
    list(Case.objects.select_for_update(no_key=True).filter(pk=video.case_id or 0))
    if not videos_due().filter(pk=video.pk).exists():
        return None
    receipt = Erasure(kind=Kind.VIDEO, target_id=video.pk)
    doomed = holdings.with_dependants(video.people.filter(is_kept=False))
    footage = holdings.stored_files([Video.objects.filter(pk=video.pk)])
    holdings.enter(doomed, receipt)
    receipt.add({"video files": len(footage)}, footage)
    purge_bystanders(video)
    erasure.conclude(receipt)
    return receipt


def erase_everyone(gallery: Gallery, progress: Progress = no_progress) -> Erasure | None:
    """In short transactions, so that other work goes on. Those under a hold stay, restricted."""
    begun = _take_out_of_use(gallery)
    if begun is None:
        return None
    receipt, subject_ids = begun
    traces.delete_files(receipt)
    done = 0
    for batch in batches(subject_ids):
        progress(done, len(subject_ids), "Erasing an expired gallery")
        with transaction.atomic():
            next_revision(gallery.pk)
            # A hold may have been placed since the list was made.
            people = set(batch) - subjects.people_under_hold(gallery)
            named = list(subjects.with_aliases(people).values_list("pk", flat=True))
            holdings.delete(holdings.with_dependants(*subjects.with_mock_descriptions(named)), receipt)
            receipt.save()
        # The commit deleted them. Had the process died first, the stored list would be used on resuming.
        receipt.files = []
        done += len(batch)
    with transaction.atomic():
        receipt.add(*subjects.forget(gallery, subjects.remembered_but_gone(gallery)))
        erasure.conclude(receipt)
    return receipt


@transaction.atomic
def _take_out_of_use(gallery: Gallery) -> tuple[Erasure, list[int]] | None:
    """The receipt and whom to erase, or None if there is nothing to do."""
    unfinished = Erasure.objects.filter(kind=Kind.GALLERY, target_id=gallery.pk, state=Erasure.State.DELETING)
    in_use = gallery.subjects.filter(is_restricted=False)
    if in_use.exists():
        in_use.update(is_restricted=True, revision=next_revision(gallery.pk))
        subjects_changed.send(Gallery, gallery_id=gallery.pk)
    people = gallery.subjects.filter(merged_into=None).values_list("pk", flat=True)
    subject_ids = sorted(set(people) - subjects.people_under_hold(gallery))
    if not (subject_ids or gallery.enrolments.exists() or unfinished.exists()):
        return None
    receipt = unfinished.first() or Erasure(
        kind=Kind.GALLERY, target_id=gallery.pk, state=Erasure.State.DELETING
    )
    for job in Job.objects.filter(pk__in=gallery.enrolments.values("job"), state__in=Job.UNFINISHED):
        queue.cancel(job)
    holdings.delete(holdings.with_dependants(gallery.enrolments.all()), receipt)
    receipt.save()
    return receipt, subject_ids
