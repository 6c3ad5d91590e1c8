"""Correcting the grouping: merging and splitting people, and dropping frames."""

from collections.abc import Callable, Collection
from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from aggregation.jobs import weigh_frames
from aggregation.models import Face, Flaw, LikelyMerge, Person, Placing, Video
from aggregation.videos import lock_for_work
from foundation.jobs.queue import enqueue
from records.accounts import audit
from records.accounts.models import User
from semface_core.errors import RefusedInputError
from semface_core.saan.aggregator import MOST_FRAMES
from semface_core.video.people import appearances, best_frames, clock, common_flaw, first_overlap


def pooled_faces(person: Person) -> list[Face]:
    usable = person.faces.filter(is_dropped=False, flaw="")
    return best_frames(usable.order_by("-quality", "time")[:MOST_FRAMES])


def refresh(person: Person) -> None:
    """Work out a person's appearances, and whether they can be searched, from their faces."""
    faces = list(person.faces.values_list("start", "end", "flaw", "is_dropped"))
    flaws = [flaw for _start, _end, flaw, is_dropped in faces if not is_dropped]
    person.appearances = appearances(face[:2] for face in faces)
    person.first_seen = person.appearances[0][0] if faces else 0
    person.flaw = common_flaw(flaws) if flaws else Flaw.DROPPED
    person.save(update_fields=["appearances", "first_seen", "flaw"])


def _edited(person: Person, by: User) -> None:
    person.faces.update(weight=None)
    refresh(person)
    person.job = enqueue(weigh_frames, key=f"video-person-{person.pk}", by=by, person_id=person.pk)
    person.save(update_fields=["job"])


def lock_person(person: Person, by: User) -> Person:
    """The person as they are now, with their video locked."""
    current = lock_for_work(person.video, by).people.filter(pk=person.pk).first()
    if current is None:
        raise RefusedInputError(_("This person has just been merged with another, or deleted."))
    return current


def _chosen(person: Person, face_ids: Collection[UUID]) -> QuerySet[Face]:
    faces = person.faces.filter(pk__in=face_ids)
    if not face_ids:
        raise RefusedInputError(_("Choose at least one frame."))
    if faces.count() != len(set(face_ids)):
        raise RefusedInputError(_("Some of those frames are not this person's. Reload the page."))
    return faces


@transaction.atomic
def merge(video: Video, numbers: Collection[int], *, by: User) -> Person:
    """The one with the lowest number takes the others' frames and look-ups."""
    video = lock_for_work(video, by)
    chosen = list(video.people.filter(number__in=numbers).order_by("number"))
    if len(chosen) < 2 or len(chosen) != len(set(numbers)):
        raise RefusedInputError(_("Choose two or more of this video's people to merge."))
    together = first_overlap((start, end) for person in chosen for start, end in person.appearances)
    if together is not None:
        raise RefusedInputError(
            _("They are in the picture together at %(time)s, so they are not one person.")
            % {"time": clock(together)}
        )
    kept, *absorbed = chosen
    Face.objects.filter(person__in=absorbed).update(person=kept)
    video.lookups.filter(person__in=absorbed).update(person=kept)
    Placing.objects.filter(person__in=absorbed).update(person=kept)
    for side in ("person", "other"):
        LikelyMerge.objects.filter(**{f"{side}__in": absorbed}).update(**{side: kept})
    LikelyMerge.objects.filter(person=kept, other=kept).delete()
    video.people.filter(pk=kept.pk).update(is_kept=any(person.is_kept for person in chosen))
    video.people.filter(pk__in=[person.pk for person in absorbed]).delete()
    kept.refresh_from_db()
    _edited(kept, by)
    audit.record(by, "video.people_merged", video, case_id=video.case_id, people=sorted(set(numbers)))
    return kept


def likely_merges(video: Video) -> list[tuple[Person, Person]]:
    """The most alike first. Merges since the analysis may have repeated a pair, or shown it together."""
    suggested = LikelyMerge.objects.filter(person__video=video).exclude(person__number=None)
    pairs = (
        sorted([each.person, each.other], key=lambda person: person.number or 0)
        for each in suggested.select_related("person", "other")
    )
    return [
        (first, second)
        for first, second in dict.fromkeys(map(tuple, pairs))
        if first_overlap(first.appearances + second.appearances) is None
    ]


@transaction.atomic
def keep_apart(video: Video, numbers: Collection[int], *, by: User) -> None:
    """Stop suggesting a merge of these people. They can still be merged."""
    chosen = lock_for_work(video, by).people.filter(number__in=numbers)
    if LikelyMerge.objects.filter(person__in=chosen, other__in=chosen).delete()[0]:
        audit.record(by, "video.people_kept_apart", video, case_id=video.case_id, people=sorted(set(numbers)))


@transaction.atomic
def split(person: Person, face_ids: Collection[UUID], *, by: User) -> Person:
    """Make these frames a new person."""
    person = lock_person(person, by)
    video, faces = person.video, _chosen(person, face_ids)
    if faces.count() == person.faces.count():
        raise RefusedInputError(_("Leave at least one frame with this person."))
    video.numbers_used += 1
    video.save(update_fields=["numbers_used"])
    # Frames that a search was made from stay on record, whoever they now belong to.
    new = video.people.create(number=video.numbers_used, is_kept=faces.exclude(lookups=None).exists())
    faces.update(person=new)
    _edited(person, by)
    _edited(new, by)
    details = {"person": person.number, "new_person": new.number, "faces": list(face_ids)}
    audit.record(by, "video.person_split", video, case_id=video.case_id, **details)
    return new


@transaction.atomic
def set_dropped(person: Person, face_ids: Collection[UUID], dropped: bool, *, by: User) -> Person:
    person = lock_person(person, by)
    _chosen(person, face_ids).update(is_dropped=dropped)
    _edited(person, by)
    action = "video.frames_dropped" if dropped else "video.frames_restored"
    video = person.video
    audit.record(by, action, video, case_id=video.case_id, person=person.number, faces=list(face_ids))
    return person


@transaction.atomic
def set_kept(person: Person, kept: bool, *, by: User) -> Person:
    """Whether the person outlasts the purge of bystanders."""
    person = lock_person(person, by)
    if not kept and person.faces.exclude(lookups=None).exists():
        raise RefusedInputError(_("A search was made from this person's frames, so they stay on record."))
    if not kept and person.video.purged_at:
        raise RefusedInputError(_("The bystanders are already purged. Delete the video to remove the rest."))
    person.is_kept = kept
    person.save(update_fields=["is_kept"])
    video = person.video
    audit.record(by, "video.person_kept", video, case_id=video.case_id, person=person.number, kept=kept)
    return person


FRAME_EDITS: dict[str, Callable[..., Person]] = {
    "drop": partial(set_dropped, dropped=True),
    "restore": partial(set_dropped, dropped=False),
    "split": split,
}
