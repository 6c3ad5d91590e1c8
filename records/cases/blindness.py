"""Keeping interviewers from rankings: what every page, route and export of one asks first.

Outside a case, nothing is withheld.
"""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from foundation.hooks import Hook
from records.accounts.models import User
from records.cases import cases
from records.cases.access import CaseError
from records.cases.models import Case, Exposure

STILL_BLIND = gettext_lazy(
    "You still have a witness to interview in this case, and knowing a ranking could sway them. "
    "Searches open to you once that interview is sealed or abandoned."
)


@Hook
def must_stay_blind(case: Case, user: User) -> bool:
    """Whether a witness of the case is still to be interviewed by the user. The interviews app answers."""
    raise NotImplementedError


def require_ranking_visible(case: Case | None, user: User) -> None:
    """Call it only where a ranking is then shown: it notes that the user is no longer blind."""
    if case is None:
        return
    if not Case.objects.visible_to(user).filter(pk=case.pk).exists():
        raise PermissionDenied(_("You are not assigned to this case."))
    if not must_stay_blind(case, user) and Exposure.objects.filter(case=case, user=user).exists():
        return
    with transaction.atomic():
        # Starting an interview takes the same lock, so the two cannot pass each other.
        cases.lock(case)
        if must_stay_blind(case, user):
            raise PermissionDenied(STILL_BLIND)
        Exposure.objects.get_or_create(case=case, user=user)


def require_free_to_search(case: Case | None, user: User) -> None:
    """Before a search is made, so that none is stored whose result its maker may not see."""
    if case and must_stay_blind(case, user):
        raise CaseError(str(STILL_BLIND))


@transaction.atomic
def require_blind(case: Case | None, user: User | None) -> None:
    """Call it in the transaction that makes the user an interviewer."""
    if case and cases.lock(case).exposures.filter(user=user).exists():
        raise CaseError(
            _("%(user)s has seen a ranking in this case. A colleague who has not must do the interview.")
            % {"user": user}
        )
