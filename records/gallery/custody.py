"""Naming the custodians of a casework gallery."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from records.accounts import audit
from records.accounts.models import Role, User
from records.gallery.models import Custodian, Gallery
from semface_core.errors import RefusedInputError


def eligible_users() -> QuerySet[User]:
    return User.objects.filter(is_active=True).exclude(role=Role.RESEARCHER)


def custodians_of(gallery: Gallery) -> QuerySet[Custodian]:
    return Custodian.objects.current().filter(gallery=gallery).select_related("user")


@transaction.atomic
def name_custodian(gallery: Gallery, user: User, *, by: User | None = None) -> Custodian:
    if not gallery.is_casework:
        raise RefusedInputError(_("A research gallery is open to all staff, and has no custodians."))
    if not eligible_users().filter(pk=user.pk).exists():
        raise RefusedInputError(_("A researcher, or someone who may not sign in, cannot be a custodian."))
    if user == by and _others(gallery, user).exists():
        raise RefusedInputError(
            _("This gallery has a custodian, so someone else must name you: a custodian or an officer.")
        )
    custodian, is_new = Custodian.objects.get_or_create(gallery=gallery, user=user, ended_at=None)
    if is_new:
        audit.record(by, "gallery.custodian_named", gallery, user=user.pk)
    return custodian


@transaction.atomic
def end_custody(gallery: Gallery, user: User, *, by: User | None = None) -> None:
    if not _others(gallery, user).exists():
        raise RefusedInputError(_("A casework gallery needs a custodian. Name someone else first."))
    if gallery.custodians.filter(user=user, ended_at=None).update(ended_at=timezone.now()):
        audit.record(by, "gallery.custody_ended", gallery, user=user.pk)


def _others(gallery: Gallery, user: User) -> QuerySet[Custodian]:
    """Locks the gallery, so that two custodians cannot each remove the other."""
    return custodians_of(Gallery.objects.select_for_update(no_key=True).get(pk=gallery.pk)).exclude(user=user)
