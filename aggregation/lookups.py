"""Asking for a look-up. The refusals come here, at once; a job then runs the models."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from aggregation.jobs import look_up_person, rank_people_by_description
from aggregation.models import Lookup, Person, Video
from aggregation.people import lock_person, pooled_faces
from aggregation.videos import lock_for_work
from foundation.jobs.models import Job
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import JobKind
from labelling.training import snapshots
from labelling.training.models import Method
from records.accounts import audit
from records.accounts.models import User
from records.cases.access import require_authority
from records.cases.blindness import require_free_to_search
from records.gallery.models import Gallery
from retrieval.interviews.access import visible_interviews
from retrieval.interviews.answers import testimony
from retrieval.interviews.models import Interview
from retrieval.searches.identity import NEAREST_NEEDS_A_REASON
from semface_core.errors import RefusedInputError


def galleries_for(video: Video, user: User) -> QuerySet[Gallery]:
    galleries = Gallery.objects.visible_to(user)
    if video.case is None:
        return galleries.filter(purpose=Gallery.Purpose.RESEARCH)
    return galleries.filter(pk__in=video.case.authorisations.in_force().values("gallery"))


def interviews_for(video: Video, user: User) -> QuerySet[Interview]:
    return visible_interviews(user).filter(case=video.case, state=Interview.State.SEALED).order_by("-pk")


@transaction.atomic
def look_up(
    person: Person,
    *,
    gallery: Gallery,
    kind: str,
    method: str = Method.BAYES,
    nearest: bool = False,
    reason: str = "",
    by: User,
) -> Lookup:
    nearest = nearest and kind == Lookup.Kind.IDENTITY
    if nearest and not reason.strip():
        raise RefusedInputError(NEAREST_NEEDS_A_REASON)
    person = lock_person(person, by)
    faces = pooled_faces(person)
    if not faces:
        raise RefusedInputError(f"{person}: {person.get_flaw_display().lower()}.")
    lookup = Lookup(
        video=person.video, person=person, gallery=gallery, kind=kind, method=method, nearest=nearest
    )
    # Splitting frames off must not turn a repeat into a first search.
    earlier = person.video.lookups.filter(gallery=gallery, kind=kind, faces__person=person)
    _start(lookup, earlier, reason, by, look_up_person)
    lookup.faces.set(faces)
    person.video.people.filter(pk=person.pk).update(is_kept=True)
    return _recorded(lookup)


@transaction.atomic
def rank_people(
    video: Video, *, interview: Interview, method: str = Method.BAYES, reason: str = "", by: User
) -> Lookup:
    video = lock_for_work(video, by)
    if interview.case_id != video.case_id:
        raise RefusedInputError(_("The interview and the video must belong to the same case."))
    testimony(interview)
    if not video.people.filter(flaw="").exists():
        raise RefusedInputError(_("Nobody in this video is seen well enough to be ranked."))
    lookup = Lookup(
        video=video,
        interview=interview,
        gallery=interview.gallery,
        kind=Lookup.Kind.DESCRIPTION,
        method=method,
    )
    _start(lookup, video.lookups.filter(interview=interview), reason, by, rank_people_by_description)
    return _recorded(lookup)


def _start(lookup: Lookup, earlier: QuerySet[Lookup], reason: str, by: User, job: JobKind) -> None:
    case = lookup.video.case
    require_authority(lookup.gallery, case, by)
    require_free_to_search(case, by)
    if lookup.kind != Lookup.Kind.IDENTITY:
        snapshots.require_estimates(snapshots.published(lookup.gallery).run, lookup.method)
    earlier = earlier.exclude(job__state__in=[Job.State.FAILED, Job.State.CANCELLED])
    if case and not reason.strip() and earlier.exists():
        raise RefusedInputError(_("This has been done before in the case. Give a reason for repeating it."))
    lookup.reason, lookup.created_by = reason.strip(), by
    lookup.save()
    lookup.job = enqueue(job, key=f"video-lookup-{lookup.pk}", by=by, lookup_id=lookup.pk)
    lookup.save(update_fields=["job"])


def _recorded(lookup: Lookup) -> Lookup:
    details = {
        "video": lookup.video_id,
        "kind": lookup.kind,
        "nearest": lookup.nearest,
        "gallery": lookup.gallery_id,
    }
    audit.record(lookup.created_by, "video.lookup_asked", lookup, case_id=lookup.video.case_id, **details)
    return lookup
