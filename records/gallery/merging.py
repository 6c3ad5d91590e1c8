"""Making two records one person's, and undoing that."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from foundation.jobs.queue import enqueue
from records.accounts import audit
from records.accounts.models import User
from records.gallery import duplicates, particulars
from records.gallery.galleries import lock, mark_changed
from records.gallery.history import reassign
from records.gallery.models import DuplicateFlag, FormerPhoto, Photo, Subject
from semface_core.errors import RefusedInputError


def may_stay(first: Subject, second: Subject) -> list[Subject]:
    """Whose name the two may keep, the earlier first. A person who can be found stays findable."""
    role = min(first.role, second.role, key=Subject.Role.values.index)
    return sorted((each for each in (first, second) if each.role == role), key=lambda each: each.pk)


@transaction.atomic
def resolve(
    flag: DuplicateFlag, *, same_person: bool, keep: int | None = None, by: User | None = None
) -> None:
    """`keep` is the id of the one whose name and fields stay."""
    lock(flag.subject.gallery_id)
    if not DuplicateFlag.objects.filter(pk=flag.pk, resolved_at=None).update(resolved_at=timezone.now()):
        raise RefusedInputError(_("Someone has already decided about these two."))
    if same_person:
        pair = {each.pk: each for each in (flag.subject, flag.other)}
        if keep is not None and keep not in pair:
            raise RefusedInputError(_("The subject to keep must be one of the two."))
        kept = pair.pop(keep or may_stay(flag.subject, flag.other)[0].pk)
        _merge(kept, *pair.values())
    else:
        for subject in (flag.subject, flag.other):
            if subject.resembles_searchable:
                enqueue(duplicates.look_for_duplicates, subject_id=subject.pk)
    audit.record(by, "duplicate.resolved", flag.subject, other=flag.other_id, same_person=same_person)


@transaction.atomic
def merge(alias: Subject, *, into: Subject, by: User | None = None) -> None:
    """For two that nothing has flagged."""
    _merge(into, alias)
    audit.record(by, "subject.merged", into, other=alias.pk)


def _merge(kept: Subject, alias: Subject) -> None:
    kept, alias = particulars.locked(kept), particulars.locked(alias)
    if kept == alias or kept.merged_into_id or alias.merged_into_id or kept.gallery_id != alias.gallery_id:
        raise RefusedInputError(_("Choose two separate subjects of one gallery."))
    if kept not in may_stay(kept, alias):
        raise RefusedInputError(
            _("%(subject)s has the role that must stay. Merge them the other way, and rename if need be.")
            % {"subject": alias}
        )
    twice = alias.photos.filter(sha256__in=kept.photos.values("sha256"))
    reassign(list(twice), aside_for=alias, by_hand=False)
    reassign(list(alias.photos.order_by("created_at")), to=kept, by_hand=False)
    alias.photos_aside.filter(is_held=True).update(kept_for=kept)
    alias.aliases.update(merged_into=kept)
    inherited = DuplicateFlag.objects.filter(Q(subject=alias) | Q(other=alias), resolved_at=None)
    others = {pk for pair in inherited.values_list("subject", "other") for pk in pair} - {alias.pk, kept.pk}
    inherited.delete()
    duplicates.flag_pairs([(kept.pk, pk) for pk in others])
    mark_changed(kept.gallery_id, [alias.pk], merged_into=kept)
    withheld = kept.role != Subject.Role.SEARCH and (kept.resembles_searchable or alias.resembles_searchable)
    mark_changed(kept.gallery_id, [kept.pk], resembles_searchable=withheld)
    # Each may have been the other's closest match, in front of a third name.
    enqueue(duplicates.look_for_duplicates, subject_id=kept.pk)


def photos_brought_by(alias: Subject) -> QuerySet[Photo]:
    """Those that came with this name and not, before that, with another. An old merge has no such note."""
    merged = FormerPhoto.objects.filter(subject__merged_into=alias.merged_into_id, by_hand=False)
    bringers = dict(merged.exclude(photo=None).order_by("-left_at").values_list("photo", "subject"))
    brought = [photo for photo, bringer in bringers.items() if bringer == alias.pk]
    return Photo.objects.filter(Q(subject=alias.merged_into_id) | Q(kept_for=alias), pk__in=brought)


@transaction.atomic
def unmerge(alias: Subject, photos: Collection[Photo] = (), *, by: User | None = None) -> None:
    """The second name gets these photos back, or by default those that it brought."""
    alias = particulars.locked(alias)
    if alias.merged_into is None:
        raise RefusedInputError(_("This subject is not merged into another."))
    kept = particulars.locked(alias.merged_into)
    chosen = kept.photos.filter(pk__in=[photo.pk for photo in photos])
    going = list((chosen if photos else photos_brought_by(alias)).order_by("created_at"))
    if not going or not kept.photos.exclude(pk__in=[photo.pk for photo in going]).exists():
        raise RefusedInputError(_("Choose which photos go back. Each of the two needs at least one."))
    reassign(going, to=alias, by_hand=False)
    mark_changed(alias.gallery_id, [alias.pk, kept.pk], merged_into=None)
    duplicates.keep_apart(alias, kept)
    duplicates.flag_duplicates(alias.gallery, [alias.pk, kept.pk])
    audit.record(by, "subject.unmerged", alias, other=kept.pk, photos=[photo.pk for photo in going])
