"""A case in a page or two, as plain data: a supervisor signs it off, and the disclosure opens with it."""

import hashlib
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from oversight.disclosure import error_rates
from oversight.disclosure.models import SignOff
from oversight.protection.gaps import gaps_in
from records.accounts import audit
from records.accounts.models import User
from records.cases import cases
from records.cases.access import CaseError
from records.cases.models import Case
from retrieval.reviews.models import Lead, Review
from retrieval.reviews.reviews import Seen
from retrieval.reviews.short_list import Entry, short_list

FEWEST_LISTED = 6
"""Everyone with a review is listed, and then others up to this many in all."""

Data = dict[str, Any]


def summarise(
    case: Case, user: User, describe: Callable[[Seen], Data], *, for_disclosure: bool = False
) -> Data:
    """`describe` gives a candidate's `picture` and review, so that a redacted bundle stays redacted."""
    entries = short_list(case, user, for_disclosure=for_disclosure)
    spare = max(FEWEST_LISTED - sum(map(_is_reviewed, entries)), 0)
    unreviewed = [entry for entry in entries if not _is_reviewed(entry)]
    listed = [entry for entry in entries if _is_reviewed(entry)] + unreviewed[:spare]
    searches = list(case.searches.select_related("gallery").order_by("pk"))
    gaps, state = gaps_in(case), state_of(case)
    return {
        "reference": case.reference,
        "purpose": case.purpose,
        "searches": [
            {
                "id": search.pk,
                "kind": search.kind,
                "source": search.source_label,
                "gallery": search.gallery.name,
                "gallery_size": search.gallery_size,
                "filters": search.filters,
                "at": search.created_at.isoformat(),
                "outcome": search.outcome,
                "no_useful_lead": search.no_useful_lead,
                "is_repeat": bool(search.reason),
            }
            for search in searches
        ],
        "short_list": [_entry(entry, describe) for entry in listed],
        "not_listed": len(entries) - len(listed),
        "erased_searches": sum(gap.rank is None for gap in gaps),
        "erased_reviewed": sum(gap.rank is not None and bool(gap.reviews) for gap in gaps),
        "error_rates": error_rates.in_brief(searches),
        "state": state,
        "sign_offs": [
            {
                "by": str(each.by),
                "at": each.at.isoformat(),
                "decision": each.decision,
                "took_part": each.took_part,
                "is_current": each.state == state,
            }
            for each in case.sign_offs.select_related("by")
        ],
    }


def _is_reviewed(entry: Entry) -> bool:
    return any(place.reviewers for place in entry.places)


def _entry(entry: Entry, describe: Callable[[Seen], Data]) -> Data:
    """Every review of the person is given, so that one which set them aside cannot go unseen."""
    reviewed = [place for place in entry.places if place.reviewers] or [entry.main]
    return {
        "sources": entry.sources,
        "places": [
            {"search": place.search_id, "rank": place.rank, "strength": place.strength}
            for place in entry.places
        ],
        "candidates": [describe(place) | {"search": place.search_id} for place in reviewed],
    }


def state_of(case: Case) -> str:
    """Changes with every search, review and lead that is added or erased."""
    under_case = {"candidate__search__case": case}
    rows = (case.searches, Review.objects.filter(**under_case), Lead.objects.filter(**under_case))
    ids = [sorted(each.values_list("pk", flat=True)) for each in rows]
    return hashlib.sha256(str(ids).encode()).hexdigest()


@transaction.atomic
def sign_off(case: Case, *, decision: str, state: str, by: User) -> SignOff:
    """`state` is that of the summary which the signer read. A closed case can be signed off too."""
    if not Case.objects.visible_to(by).filter(pk=cases.lock(case).pk).exists():
        raise CaseError(_("You are not assigned to this case."))
    if state != state_of(case):
        raise CaseError(_("The case changed while you were reading. Read the report again, then sign it."))
    reviewed = Review.objects.filter(candidate__search__case=case, reviewer=by).exists()
    signed = SignOff.objects.create(
        case=case,
        decision=SignOff.Decision(decision),
        state=state,
        took_part=reviewed or case.searches.filter(created_by=by).exists(),
        by=by,
    )
    audit.record(by, "case.signed_off", signed, case_id=case.pk, decision=decision, state=state)
    return signed
