"""After an administrator resets a password, someone else confirms that the account is in the right hands."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.dispatch import receiver
from django.utils.translation import gettext as _

from records.accounts import audit
from records.accounts.models import Role, User
from records.accounts.users import password_reset
from records.cases.access import CaseError
from records.cases.models import Assignment, Case


@receiver(password_reset)
def _suspend(user: User, by: User | None, **_signal: Any) -> None:
    """Whoever runs the command can read the database, so it suspends nothing, and is the last resort."""
    if by != user:
        changed = Assignment.objects.filter(user=user).exclude(suspended_by=by)
        case_ids = list(changed.values_list("case", flat=True))
        changed.update(suspended_by=by)
        for case_id in case_ids:
            audit.record(
                by, "case.access_suspended" if by else "case.access_confirmed", user, case_id=case_id
            )


def waiting_for(user: User) -> QuerySet[Assignment]:
    """Those in the user's own cases. An officer stands in where nobody on the case can confirm."""
    may_confirm = Q(case__in=Case.objects.visible_to(user).values("pk"))
    if user.acts_as(Role.DATA_PROTECTION):
        colleagues = Assignment.objects.filter(
            case=OuterRef("case"),
            suspended_by=None,
            user__is_active=True,
            user__role__in=[Role.INVESTIGATOR, Role.ADMINISTRATOR],
        )
        may_confirm |= ~Q(Exists(colleagues.exclude(user=OuterRef("suspended_by"))))
    suspended = Assignment.objects.exclude(suspended_by=None).exclude(suspended_by=user).exclude(user=user)
    return suspended.filter(may_confirm).select_related("user", "suspended_by")


@transaction.atomic
def confirm(assignment: Assignment, *, by: User) -> None:
    if not waiting_for(by).filter(pk=assignment.pk).update(suspended_by=None):
        raise CaseError(_("This needs no confirmation, or needs someone else's."))
    audit.record(by, "case.access_confirmed", assignment.user, case_id=assignment.case_id)
