"""Who may see a case's records, and who may search under it."""

from django.db.models import Q
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from records.accounts.access import AnyRequest, staff
from records.accounts.models import Role, User
from records.cases.models import Authorisation, Case
from records.gallery.expiry import require_unexpired
from records.gallery.models import Gallery
from semface_core.errors import SemFaceError


class CaseError(SemFaceError):
    pass


def get_case(request: AnyRequest, case_id: int) -> Case:
    return get_object_or_404(Case.objects.visible_to(staff(request, Role.INVESTIGATOR)), pk=case_id)


def outside_cases_or_assigned(user: User, field: str = "case") -> Q:
    """A filter for rows with a nullable case: those with none, and those of the user's own cases."""
    return Q(**{field: None}) | Q(**{f"{field}__in": Case.objects.visible_to(user).values("pk")})


def require_open_case(case: Case, user: User | None) -> None:
    """Before anything is added to a case. It asks the database, since the caller's copy may be stale."""
    cases = Case.objects.visible_to(user) if user else Case.objects.none()
    current = cases.filter(pk=case.pk).first()
    if current is None:
        raise CaseError(_("You are not assigned to this case."))
    if not current.is_open:
        raise CaseError(_("Case %(case)s is closed. Reopen it first.") % {"case": case})


def require_authority(gallery: Gallery, case: Case | None, user: User | None) -> Authorisation | None:
    """Refuse unless the user may search the gallery, or interview for it, under this case.

    Returns the authorisation relied on. A research gallery needs none, and takes no case.
    """
    require_unexpired(gallery)
    if not gallery.is_casework:
        if case:
            raise CaseError(_("A case can search only casework galleries, and this is a research gallery."))
        return None
    if case is None:
        raise CaseError(_("%(gallery)s is a casework gallery. Choose a case.") % {"gallery": gallery})
    require_open_case(case, user)
    authorisation = case.authorisations.in_force().filter(gallery=gallery).last()
    if authorisation is None:
        raise CaseError(
            _("Case %(case)s has no authorisation in force for %(gallery)s. Record one on the case's page.")
            % {"case": case, "gallery": gallery}
        )
    return authorisation
