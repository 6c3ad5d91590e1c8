"""Erasing many of a gallery's subjects under one receipt.

It works in short transactions, so call it outside any. After a crash, `purge` carries on.
"""

from collections.abc import Collection
from dataclasses import dataclass

from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.utils.translation import ngettext

from foundation.jobs import queue
from foundation.jobs.models import Job
from foundation.jobs.registry import Progress, no_progress
from foundation.locks import alone
from oversight.protection import erasure, holdings, subjects
from oversight.protection.models import Entry, Erasure, Kind
from records.accounts import audit
from records.accounts.models import User
from records.gallery.models import Gallery, Subject
from records.gallery.vectors import batches

RELEASED = "people put back in use, because the cause had gone"


@dataclass(frozen=True)
class Preview:
    erased: int
    kept: set[int]
    """Those whom a case that is open or under a legal hold relies on. They would be restricted."""


def preview(gallery: Gallery, subject_ids: Collection[int]) -> Preview:
    kept = subjects.people_kept(gallery).intersection(subject_ids)
    return Preview(len(set(subject_ids)) - len(kept), kept)


def erase_subjects(
    gallery: Gallery,
    subject_ids: Collection[int],
    *,
    kind: Kind,
    by: User | None = None,
    progress: Progress = no_progress,
) -> Erasure | None:
    """Under all their names. None if each is gone already, or waits on a receipt of this kind."""
    with alone():
        names = _with_all_names(gallery, subject_ids)
        if not (new := names.keys() - _waiting_ids(gallery, kind)):
            return None
        receipt = _begin(gallery, new, kind, by)
        subjects.delete_uploads(gallery, {names[pk] for pk in new}, receipt)
        receipt.save()
    return carry_out(receipt, progress)


def erase_everyone(
    gallery: Gallery, *, kind: Kind, by: User | None = None, progress: Progress = no_progress
) -> Erasure | None:
    """With the gallery's uploads. None if nothing is left but those who wait on a receipt of this kind."""
    with alone():
        new = set(gallery.subjects.values_list("pk", flat=True)) - _waiting_ids(gallery, kind)
        if not (new or gallery.enrolments.exists()):
            return None
        receipt = _begin(gallery, new, kind, by)
        for job in Job.objects.filter(pk__in=gallery.enrolments.values("job"), state__in=Job.UNFINISHED):
            queue.cancel(job)
        holdings.delete(holdings.with_dependants(gallery.enrolments.all()), receipt)
        receipt.save()
    return carry_out(receipt, progress)


def carry_out(receipt: Erasure, progress: Progress = no_progress) -> Erasure | None:
    """Erase those on the receipt whom no case needs. None if that changes nothing."""
    gallery = Gallery(pk=receipt.target_id)
    waiting = _people_on(receipt)
    due = sorted(set(waiting.values_list("pk", flat=True)) - subjects.people_kept(gallery))
    if receipt.state == Erasure.State.RESTRICTED and not due and waiting.exists():
        return None
    for name in receipt.files:
        default_storage.delete(name)
    done = 0
    for batch in batches(due):
        progress(done, len(due), "Erasing")
        with alone():
            _reload(receipt)
            # A case may have come to need someone since the list was made, or the cause may have gone.
            entered = receipt.entries.filter(subject_id__in=batch).values_list("subject_id", flat=True)
            people = set(entered) - subjects.people_kept(gallery)
            subjects.delete(
                gallery, list(subjects.with_aliases(people).values_list("pk", flat=True)), receipt
            )
            receipt.state = Erasure.State.DELETING
            receipt.save()
        done += len(batch)
    with alone():
        _reload(receipt)
        if Gallery.objects.filter(pk=gallery.pk).exists():
            receipt.add(*subjects.forget(gallery, subjects.remembered_but_gone(gallery)))
        receipt.caveat = _why_some_wait(receipt)
        state = Erasure.State.RESTRICTED if receipt.caveat else Erasure.State.ERASED
        erasure.conclude(receipt, by=receipt.requested_by, state=state)
    return receipt


def release(gallery: Gallery, subject_ids: Collection[int] | None, *, kind: Kind) -> None:
    """The cause for erasing these (None: all) has gone. Whoever no other receipt lists is used again."""
    listed = Entry.objects.filter(receipt__state__in=Erasure.WAITING).values("subject_id")
    unlisted = gallery.subjects.filter(is_restricted=True).exclude(pk__in=listed)
    if not (_waiting(gallery, kind).exists() or unlisted.exists()):
        return
    with alone():
        wanted = None if subject_ids is None else _with_all_names(gallery, subject_ids).keys()
        for receipt in _waiting(gallery, kind):
            present = Subject.objects.filter(pk__in=receipt.entries.values("subject_id"))
            freed = [pk for pk in present.values_list("pk", flat=True) if wanted is None or pk in wanted]
            if not freed:
                continue
            before = _people_on(receipt).count()
            for batch in batches(freed):
                receipt.entries.filter(subject_id__in=batch).delete()
            receipt.leave({RELEASED: before - _people_on(receipt).count()})
            if receipt.state == Erasure.State.RESTRICTED:
                receipt.caveat = _why_some_wait(receipt)
                receipt.state = receipt.state if receipt.caveat else _state_once_none_waits(receipt)
            receipt.save()
        if count := unlisted.count():
            subjects.set_restricted(gallery, unlisted, False)
            audit.record(None, "subjects.released", gallery, subjects=count)


def _begin(gallery: Gallery, subject_ids: Collection[int], kind: Kind, by: User | None) -> Erasure:
    receipt = Erasure.objects.create(
        kind=kind, target_id=gallery.pk, state=Erasure.State.DELETING, requested_by=by
    )
    subjects.enter(receipt, sorted(subject_ids))
    subjects.restrict(gallery, receipt)
    audit.record(by, "subjects.restricted", gallery, receipt=receipt.pk, subjects=len(subject_ids))
    return receipt


def _reload(receipt: Erasure) -> None:
    """Its files went with the last commit. Had the process died first, the stored list would be used."""
    deleted = set(receipt.files)
    receipt.refresh_from_db()
    receipt.files = [name for name in receipt.files if name not in deleted]


def _why_some_wait(receipt: Erasure) -> str:
    count = _people_on(receipt).count()
    reason = ngettext(
        "%(count)s person is restricted, because a case that is open or under a legal hold relies on them. "
        "They are erased once no such case does.",
        "%(count)s people are restricted, because a case that is open or under a legal hold relies on them. "
        "Each is erased once no such case does.",
        count,
    )
    return reason % {"count": f"{count:,}"} if count else ""


def _state_once_none_waits(receipt: Erasure) -> Erasure.State:
    if not receipt.entries.exists():
        return Erasure.State.RELEASED
    return Erasure.State.COMPLETE if receipt.completed_at else Erasure.State.ERASED


def _people_on(receipt: Erasure) -> QuerySet[Subject]:
    return Subject.objects.filter(pk__in=receipt.entries.values("subject_id"), merged_into=None)


def _waiting(gallery: Gallery, kind: Kind) -> QuerySet[Erasure]:
    return Erasure.objects.filter(kind=kind, target_id=gallery.pk, state__in=Erasure.WAITING)


def _waiting_ids(gallery: Gallery, kind: Kind) -> set[int]:
    return set(Entry.objects.filter(receipt__in=_waiting(gallery, kind)).values_list("subject_id", flat=True))


def _with_all_names(gallery: Gallery, subject_ids: Collection[int]) -> dict[int, str]:
    names: dict[int, str] = {}
    for batch in batches(sorted(subject_ids)):
        given = gallery.subjects.filter(pk__in=batch).values_list("pk", "merged_into")
        names.update(subjects.with_aliases([person or pk for pk, person in given]).values_list("pk", "key"))
    return names
