"""What every page, route and export of a ranking asks first. Outside a case, nothing is withheld."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Count
from django.utils.translation import gettext as _

from records.accounts.models import User
from records.cases import cases
from records.cases.access import CaseError
from records.cases.models import Case
from retrieval.interviews.models import Interview
from retrieval.reviews.models import REVIEWS_NEEDED, Exposure, Review

if TYPE_CHECKING:
    from retrieval.searches.models import Candidate, Search


def must_stay_blind(case: Case | None, user: User) -> bool:
    """Whether a witness of the case is still to be interviewed by the user. It records nothing."""
    return case is not None and Interview.objects.unfinished().filter(case=case, interviewer=user).exists()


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
            raise PermissionDenied(
                _(
                    "You still have a witness to interview in this case, and knowing the ranking could "
                    "sway them. It opens to you once that interview is sealed or abandoned."
                )
            )
        Exposure.objects.get_or_create(case=case, user=user)


@transaction.atomic
def require_blind(case: Case | None, user: User | None) -> None:
    """Call it in the transaction that makes the user an interviewer."""
    if case and cases.lock(case).exposures.filter(user=user).exists():
        raise CaseError(
            _("%(user)s has seen a ranking in this case. A colleague who has not must do the interview.")
            % {"user": user}
        )


def named(search: "Search", candidates: Iterable["Candidate"]) -> set[int]:
    """The ids of those among these candidates whose name and subject id may be shown."""
    ids = {candidate.pk for candidate in candidates}
    if search.case_id is None:
        return ids
    reviews = Review.objects.filter(candidate__search=search).values("candidate").annotate(count=Count("pk"))
    return ids.intersection(reviews.filter(count__gte=REVIEWS_NEEDED).values_list("candidate", flat=True))
