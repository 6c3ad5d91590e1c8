"""Adding and deleting videos."""

import hashlib
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from aggregation.jobs import analyse_video
from aggregation.models import NAME_LENGTH, Video
from foundation.files import delete_after_commit
from foundation.jobs import queue
from records.accounts import audit
from records.accounts.models import User
from records.cases.access import require_open_case
from records.cases.models import Case
from retrieval.searches.models import Search
from semface_core.errors import MissingModelError, SemFaceError
from semface_core.vision import packs


def add_video(file: Any, *, case: Case | None = None, pack: str = packs.DEFAULT_PACK, by: User) -> Video:
    """Store an uploaded file and queue its analysis. A file that is no video is refused at once."""
    from semface_core.video.decoding import Clip

    if case:
        require_open_case(case, by)
    if not packs.is_pulled(pack):
        raise MissingModelError(f"The {pack} models are missing. Run `semface pull_models {pack}`.")
    with Clip(file.file) as clip:
        video = Video(case=case, uploaded_by=by, pack=pack, width=clip.width, height=clip.height)
    video.name = file.name[-NAME_LENGTH:]
    file.seek(0)
    video.sha256 = hashlib.file_digest(file.file, "sha256").hexdigest()
    # Copying a large file must not hold the database's write lock.
    video.original.save("video", file, save=False)
    with transaction.atomic():
        video.save()
        video.job = queue.enqueue(analyse_video, key=f"video-{video.pk}", by=by, video_id=video.pk)
        video.save(update_fields=["job"])
        audit.record(by, "video.uploaded", video, case_id=video.case_id, sha256=video.sha256)
    return video


def lock(video: Video) -> Video:
    """The video as it is now. Changes to its people run one at a time, until the transaction ends."""
    current = Video.objects.select_for_update(no_key=True).filter(pk=video.pk).first()
    if current is None:
        raise SemFaceError(_("This video has been deleted."))
    return current


def lock_for_work(video: Video, by: User) -> Video:
    video = lock(video)
    if video.case:
        require_open_case(video.case, by)
    if not video.analysed_at:
        raise SemFaceError(_("This video has not been analysed yet."))
    return video


def record_view(video: Video, by: User, **details: int | None) -> None:
    audit.record(by, "video.viewed", video, case_id=video.case_id, **details)


@transaction.atomic
def withdraw_video(video: Video, *, by: User) -> None:
    """Delete a video at a user's wish, unless it has become evidence."""
    video = lock(video)
    if video.case:
        require_open_case(video.case, by)
        if video.case.legal_hold:
            raise SemFaceError(_("The case is under a legal hold, so its videos cannot be deleted."))
        if video.lookups.exists():
            raise SemFaceError(_("This video has been searched with, so it stays in the case's record."))
    delete_video(video, by=by)


@transaction.atomic
def delete_video(video: Video, *, by: User | None = None) -> None:
    """Delete the footage, its people and their pictures. Only a case keeps the searches made from it."""
    video, target = lock(video), Video(pk=video.pk)
    if video.job:
        queue.cancel(video.job)
    if not video.case:
        Search.objects.filter(video_lookup__video=video).delete()
    video.delete()
    audit.record(by, "video.deleted", target, case_id=video.case_id)


@transaction.atomic
def purge_bystanders(video: Video, *, by: User | None = None) -> int:
    """Delete everyone who was neither looked up nor kept, and the footage, which shows them too."""
    video = lock(video)
    if video.job:
        queue.cancel(video.job)
    bystanders = video.people.filter(is_kept=False)
    count = bystanders.count()
    bystanders.delete()
    delete_after_commit(video.original)
    delete_after_commit(video.preview)
    Video.objects.filter(pk=video.pk).update(original="", preview="", purged_at=timezone.now())
    audit.record(by, "video.bystanders_purged", video, case_id=video.case_id, people=count)
    return count
