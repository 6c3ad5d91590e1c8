"""Opening, staffing, authorising, holding and closing cases."""

from datetime import date

from django.db import IntegrityError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from records.accounts import audit
from records.accounts.models import Role, User
from records.cases.access import CaseError, require_open_case
from records.cases.models import Assignment, Authorisation, Case, Withdrawal
from records.gallery.models import Gallery


@transaction.atomic
def open_case(*, reference: str, purpose: str, by: User) -> Case:
    reference = " ".join(reference.split())
    if not reference or not purpose.strip():
        raise CaseError(_("A case needs a reference and a purpose."))
    taken = CaseError(_("That reference is in use. Ask someone on that case to assign you."))
    if Case.objects.filter(reference__iexact=reference).exists():
        raise taken
    try:
        case = Case.objects.create(reference=reference, purpose=purpose.strip(), opened_by=by)
    except IntegrityError as error:
        raise taken from error
    Assignment.objects.create(case=case, user=by)
    audit.record(by, "case.opened", case, case_id=case.pk)
    return case


def lock(case: Case) -> Case:
    """The case as it is now. Changes to one case run one at a time, until the transaction ends."""
    return Case.objects.select_for_update(no_key=True).get(pk=case.pk)


@transaction.atomic
def assign(case: Case, user: User, *, by: User) -> None:
    """A closed case can be staffed too: its disclosure may fall to someone new."""
    if not (user.is_active and user.acts_as(Role.INVESTIGATOR)):
        raise CaseError(_("Only an active investigator or administrator can be assigned."))
    if Assignment.objects.get_or_create(case=case, user=user)[1]:
        audit.record(by, "case.assigned", user, case_id=case.pk)


@transaction.atomic
def unassign(case: Case, user: User, *, by: User) -> None:
    assignments = lock(case).assignments
    if not assignments.exclude(user=user).filter(user__is_active=True, suspended_by=None).exists():
        raise CaseError(_("A case needs at least one person. Assign someone else first."))
    if assignments.filter(user=user).delete()[0]:
        audit.record(by, "case.unassigned", user, case_id=case.pk)


@transaction.atomic
def authorise(
    case: Case, *, gallery: Gallery, granted_by: str, basis: str, valid_until: date | None = None, by: User
) -> Authorisation:
    require_open_case(lock(case), by)
    if not gallery.is_casework:
        raise CaseError(_("A research gallery needs no authorisation."))
    if not granted_by.strip() or not basis.strip():
        raise CaseError(_("Say who granted the authorisation, and on what basis."))
    authorisation = Authorisation(
        case=case,
        gallery=gallery,
        granted_by=granted_by,
        basis=basis,
        valid_until=valid_until,
        recorded_by=by,
    )
    if authorisation.has_expired:
        raise CaseError(_("That authorisation has already expired."))
    authorisation.save()
    audit.record(by, "case.authorised", authorisation, case_id=case.pk, gallery=gallery.pk)
    return authorisation


@transaction.atomic
def withdraw(authorisation: Authorisation, *, by: User) -> None:
    if Withdrawal.objects.get_or_create(authorisation=authorisation, defaults={"recorded_by": by})[1]:
        audit.record(by, "case.authorisation_withdrawn", authorisation, case_id=authorisation.case_id)


@transaction.atomic
def set_open(case: Case, is_open: bool, *, by: User) -> None:
    if lock(case).is_open != is_open:
        case.closed_at = None if is_open else timezone.now()
        case.save(update_fields=["closed_at"])
        audit.record(by, "case.reopened" if is_open else "case.closed", case, case_id=case.pk)


@transaction.atomic
def set_legal_hold(case: Case, legal_hold: bool, *, by: User) -> None:
    if lock(case).legal_hold != legal_hold:
        case.legal_hold = legal_hold
        case.save(update_fields=["legal_hold"])
        audit.record(by, "case.hold_placed" if legal_hold else "case.hold_lifted", case, case_id=case.pk)
