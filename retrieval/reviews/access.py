from django.shortcuts import get_object_or_404

from records.accounts import audit
from records.accounts.access import AnyRequest, staff
from records.accounts.models import Role, User
from records.cases.blindness import require_ranking_visible
from records.cases.models import Case
from retrieval.reviews.reviews import Seen, with_reviews
from retrieval.reviews.short_list import Entry, short_list
from retrieval.searches.models import Candidate, Search


def get_candidate(request: AnyRequest, search_id: int, rank: int) -> Candidate:
    user = staff(request, Role.INVESTIGATOR)
    search = get_object_or_404(Search.objects.filter(case__in=Case.objects.visible_to(user)), pk=search_id)
    require_ranking_visible(search.case, user)
    return get_object_or_404(with_reviews(search.candidates.all()), rank=rank)


def view_reviewed(case: Case, user: User) -> list[Seen]:
    """The candidates of a case that have at least one review."""
    reviewed = Candidate.objects.filter(search__case=case, reviews__isnull=False).distinct()
    candidates = [Seen(candidate, user) for candidate in with_reviews(reviewed).order_by("search_id", "rank")]
    if candidates:
        require_ranking_visible(case, user)
        audit.record(user, "reviews.viewed", case, case_id=case.pk)
    return candidates


def view_short_list(case: Case, user: User) -> list[Entry]:
    """Even an empty list tells how the searches ended."""
    if case.searches.exists():
        require_ranking_visible(case, user)
        audit.record(user, "short_list.viewed", case, case_id=case.pk)
    return short_list(case, user)
