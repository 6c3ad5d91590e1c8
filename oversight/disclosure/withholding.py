"""Which people in a case's videos a bundle does not show."""

from collections import defaultdict
from collections.abc import Collection

from aggregation.models import Lookup
from records.cases.models import Case
from retrieval.reviews.models import REVIEWS_NEEDED, Verdict
from retrieval.reviews.reviews import with_reviews
from retrieval.searches.models import Candidate, Search

ERASED, REDACTED = "erased", "redacted"


def frames_withheld(case: Case, kept: Collection[int] | None) -> dict[int, str]:
    """By look-up, why its frames and its probe are left out. `kept` is whom a redacted copy leaves in."""
    by_person = defaultdict(list)
    for lookup in Lookup.objects.filter(video__case=case).exclude(person=None).select_related("search"):
        by_person[lookup.person_id].append(lookup)
    withheld: dict[int, str] = {}
    joint = list(case.searches.filter(probe__has_key="clip"))
    for lookups in by_person.values():
        searches = {lookup.search.pk: lookup.search for lookup in lookups if lookup.search}
        with_witnesses = [search for search in joint if search.probe["clip"] in searches]
        if reason := _why([*searches.values(), *with_witnesses], kept):
            withheld |= dict.fromkeys((lookup.pk for lookup in lookups), reason)
    return withheld


def _why(searches: list[Search], kept: Collection[int] | None) -> str:
    candidates = list(with_reviews(Candidate.objects.filter(search__in=searches)))
    by_identity = {search.pk: search for search in searches if search.kind == Search.Kind.IDENTITY}
    matches = [candidate for candidate in candidates if candidate.search_id in by_identity]
    match_is_erased = len(matches) < sum(search.candidate_count for search in by_identity.values())
    # With a lead on someone else, the frames are the evidence against that person.
    if match_is_erased and not any(candidate.leads.all() for candidate in candidates):
        return ERASED
    if kept is None:
        return ""
    # A ranking by appearance lists a hundred people for anyone, so a place in one ties nobody to the frames.
    tied = [
        each for each in candidates if (each in matches or each.reviews.all()) and not _is_set_aside(each)
    ]
    return "" if any((each.subject.merged_into_id or each.subject_id) in kept for each in tied) else REDACTED


def _is_set_aside(candidate: Candidate) -> bool:
    return sum(review.verdict == Verdict.SET_ASIDE for review in candidate.reviews.all()) >= REVIEWS_NEEDED
