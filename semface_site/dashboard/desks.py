"""What waits for an investigator, and for a data-protection officer."""

from typing import Any

from django.db.models import Count, Exists, OuterRef, Q

from oversight.protection.models import Erasure
from records.accounts.models import User
from records.cases.models import Assignment, Authorisation, Case
from records.gallery.models import Custodian, Gallery
from retrieval.interviews.access import visible_interviews
from retrieval.interviews.models import Interview
from retrieval.reviews.models import REVIEWS_NEEDED, Review
from retrieval.searches.models import Search
from semface_site.dashboard.overview import ROWS_SHOWN


def investigators(user: User) -> dict[str, Any]:
    """It tells nothing of a ranking, so it leaves the user free to interview."""
    mine = Case.objects.visible_to(user).open()
    to_hold = (
        visible_interviews(user)
        .unfinished()
        .filter(interviewer=user, is_mock=False, case__closed_at=None, witness__is_restricted=False)
    )
    its = {"case": OuterRef("pk")}
    cases = mine.annotate(
        is_authorised=Exists(Authorisation.objects.in_force().filter(**its)),
        has_witness_waiting=Exists(Interview.objects.unfinished().filter(**its)),
        has_searches=Exists(Search.objects.filter(**its)),
    )
    return {
        "cases": cases[:ROWS_SHOWN],
        "case_count": mine.count(),
        "interviews": to_hold.order_by("pk")[: 2 * ROWS_SHOWN],
        "reviews": _reviews_waiting(user),
        "suspended": Assignment.objects.filter(user=user).exclude(suspended_by=None).count(),
    }


def _reviews_waiting(user: User) -> list[Any]:
    """Each case in which a colleague has reviewed candidates that the user has not, with their number."""
    blind_in = Interview.objects.unfinished().filter(interviewer=user).exclude(case=None).values("case")
    cases = Case.objects.visible_to(user).open().exclude(pk__in=blind_in)
    reviews = Review.objects.filter(
        candidate__search__case__in=cases, candidate__subject__is_restricted=False
    )
    begun = reviews.values("candidate").annotate(count=Count("pk"), own=Count("pk", filter=Q(reviewer=user)))
    waiting = begun.filter(count__lt=REVIEWS_NEEDED, own=0).values("candidate")
    counted = cases.filter(searches__candidates__in=waiting).annotate(count=Count("searches__candidates"))
    return list(counted.values("pk", "reference", "count").order_by("pk"))


def officers() -> dict[str, Any]:
    has_custodian = Exists(Custodian.objects.current().filter(gallery=OuterRef("pk")))
    galleries = Gallery.objects.filter(is_demo=False).annotate(has_custodian=has_custodian)
    lacking = (
        Q(legal_basis="") | Q(expires_on=None) | Q(purpose=Gallery.Purpose.CASEWORK, has_custodian=False)
    )
    return {
        "untended": galleries.filter(lacking)[: 2 * ROWS_SHOWN],
        "receipts": Erasure.objects.filter(state__in=[*Erasure.WAITING, Erasure.State.ERASED]).order_by("pk")[
            : 2 * ROWS_SHOWN
        ],
    }
