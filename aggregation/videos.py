"""Adding, correcting and deleting videos."""

import hashlib
import tempfile
from datetime import UTC, datetime
from typing import IO, Any

from django.core.files import File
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
from semface_core.video.recordings import Recording
from semface_core.video.shapes import Corrections
from semface_core.vision import packs


def add_video(
    file: Any,
    *more_stills: Any,
    case: Case | None = None,
    pack: str = packs.DEFAULT_PACK,
    shows_one_person: bool = False,
    by: User,
) -> Video:
    """Store an upload and queue its analysis. A file that cannot be read is refused at once."""
    from semface_core.video import stills

    if case:
        require_open_case(case, by)
    if not packs.is_pulled(pack):
        raise MissingModelError(f"The {pack} models are missing. Run `semface pull_models {pack}`.")
    video = Video(case=case, uploaded_by=by, pack=pack, shows_one_person=shows_one_person, shape="")
    video.name = file.name[-NAME_LENGTH:]
    if not more_stills:
        return _store(video, file, by)
    files = [(each.name, each.file) for each in (file, *more_stills)]
    video.name = (_("%(name)s and %(count)s more") % {"name": file.name, "count": len(more_stills)})[
        -NAME_LENGTH:
    ]
    with tempfile.TemporaryFile() as bundle:
        stills.bundle(files, bundle)
        video.files = [{"name": name, "sha256": _digest(each)} for name, each in files]
        return _store(video, File(bundle), by)


def _digest(file: Any) -> str:
    file.seek(0)
    return hashlib.file_digest(file, "sha256").hexdigest()


def open_footage(video: Video, file: IO[bytes]) -> Recording:
    from semface_core.video.opening import open_recording

    return open_recording(file, Corrections(video.shape, video.deinterlace))


def _store(video: Video, file: Any, by: User) -> Video:
    with open_footage(video, file.file) as footage:
        video.width, video.height, video.shape = footage.width, footage.height, footage.shape
        video.stills = footage.stills
        if footage.clock and not video.started_at:
            # A recorder keeps local time, which FFmpeg reports as if it were UTC.
            local = datetime.fromtimestamp(footage.clock, UTC).replace(tzinfo=None)
            video.started_at = timezone.make_aware(local)
    video.sha256 = _digest(file.file)
    # Copying a large file must not hold the database's write lock.
    video.original.save("video", file, save=False)
    with transaction.atomic():
        video.save()
        _queue_analysis(video, by)
        audit.record(by, "video.uploaded", video, case_id=video.case_id, sha256=video.sha256)
    return video


def _queue_analysis(video: Video, by: User) -> None:
    video.job = queue.enqueue(analyse_video, key=f"video-{video.pk}", by=by, video_id=video.pk)
    video.save(update_fields=["job"])


def correct_picture(video: Video, *, shape: str, deinterlace: bool, by: User) -> Video:
    """Analyse it again. If its people have become evidence they stay, and the answer is a corrected copy."""
    with transaction.atomic():
        video = lock_for_work(video, by)
        if video.purged_at:
            raise SemFaceError(_("The footage has been deleted, so it cannot be analysed again."))
        if (shape, deinterlace) == (video.shape, video.deinterlace):
            return video
        details = {"shape": shape, "deinterlace": deinterlace}
        audit.record(by, "video.picture_corrected", video, case_id=video.case_id, **details)
        if not (video.lookups.exists() or (video.case and video.case.legal_hold)):
            video.people.all().delete()
            delete_after_commit(video.preview)
            Video.objects.filter(pk=video.pk).update(preview="", analysed_at=None, **details)
            _queue_analysis(video, by)
            return lock(video)
    kept = {
        name: getattr(video, name) for name in ("case", "pack", "files", "shows_one_person", "started_at")
    }
    name = (_("%(name)s, corrected") % {"name": video.name})[-NAME_LENGTH:]
    with video.original.open() as original:
        return _store(Video(name=name, uploaded_by=by, **kept, **details), File(original.file), by)


@transaction.atomic
def set_clock(video: Video, started_at: datetime | None, *, by: User) -> Video:
    video = lock_for_work(video, by)
    video.started_at = started_at
    video.save(update_fields=["started_at"])
    shown = started_at and started_at.isoformat()
    audit.record(by, "video.clock_set", video, case_id=video.case_id, started_at=shown)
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
