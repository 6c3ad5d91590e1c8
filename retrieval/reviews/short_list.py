"""One list of the people whom a case's searches have put forward."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Exists, OuterRef, Q

from records.accounts.models import User
from records.cases.models import Case
from records.gallery.models import Subject
from retrieval.reviews.models import Review, Verdict
from retrieval.reviews.reviews import Seen, with_reviews
from retrieval.searches.models import Candidate

TOP = 5
"""These are listed from every search."""
NEAR_TOP = 20
"""Someone who is this high in searches from unrelated evidence is listed too."""
NEAR_TOP_SHARE = 0.1
"""In a small gallery, most people would be that high by chance."""


@dataclass(frozen=True)
class Entry:
    places: list[Seen]
    """The furthest in review first, and then the highest."""
    sources: int
    """How many searches list them that share no witness and no clip."""

    @property
    def main(self) -> Seen:
        return self.places[0]

    @property
    def subject(self) -> Subject | None:
        return next(filter(None, (place.subject for place in self.places)), None)

    @cached_property
    def to_review(self) -> Seen | None:
        """A colleague's review comes first. One review of a person is all that the list asks of the user."""
        waiting = [place for place in self.places if place.awaits_user]
        begun = [place for place in waiting if place.reviewers]
        return begun[0] if begun else self.main if len(waiting) == len(self.places) else None

    def __str__(self) -> str:
        return str(self.subject or self.main)


def short_list(case: Case, user: User, *, for_disclosure: bool = False) -> list[Entry]:
    """Leads first, then those whom most searches share, and last those who were set aside."""
    searches = case.searches.defer("probe").in_bulk()
    evidence = _evidence_of(case)
    listed = Q(rank__lte=NEAR_TOP) | Exists(Review.objects.filter(candidate=OuterRef("pk")))
    by_person: dict[int, list[Seen]] = defaultdict(list)
    for candidate in with_reviews(Candidate.objects.filter(listed, search__in=list(searches))):
        candidate.search = searches[candidate.search_id]
        person = candidate.subject.merged_into_id or candidate.subject_id
        by_person[person].append(Seen(candidate, user, for_disclosure))
    entries = []
    for places in by_person.values():
        places.sort(key=lambda place: (_stage(place), not place.reviewers, place.rank, -place.search_id))
        near = [evidence[place.search_id] for place in places if _is_near_top(place)]
        entry = Entry(places, _unrelated(near))
        if entry.sources > 1 or any(place.reviewers or place.rank <= TOP for place in places):
            entries.append(entry)
    return sorted(entries, key=_priority)


def next_to_review(case: Case, user: User, after: Seen) -> Seen | None:
    """The next that waits for the user, going down the list and then round from its top."""
    entries = short_list(case, user)
    here = (after.search_id, after.rank)
    positions = (
        position
        for position, entry in enumerate(entries)
        if any((place.search_id, place.rank) == here for place in entry.places)
    )
    start = next(positions, 0)
    waiting = [entry.to_review for entry in (*entries[start:], *entries[:start]) if entry.to_review]
    return min(waiting, key=lambda place: not place.reviewers, default=None)


def _is_near_top(place: Seen) -> bool:
    return place.rank <= min(NEAR_TOP, max(1, NEAR_TOP_SHARE * place.search.gallery_size))


def _evidence_of(case: Case) -> dict[int, set[object]]:
    """For each search, its witnesses and its video. Ranking by one of them again is no second opinion."""
    evidence: dict[int, set[object]] = defaultdict(set)
    used = case.searches.values_list(
        "pk", "interviews__witness", "video_lookup__video", "source_key", "probe__clip"
    )
    # In order, so that a clip's search comes before any that adds it to a witness's.
    for pk, witness, video, source, clip in used.order_by("pk"):
        known = {each for each in (("witness", witness), ("video", video)) if each[1]}
        evidence[pk] |= known or {source}
        evidence[pk] |= evidence.get(clip, set())
    return evidence


def _unrelated(evidence: list[set[object]]) -> int:
    count, used = 0, set[object]()
    for sources in sorted(evidence, key=len):
        if used.isdisjoint(sources):
            count, used = count + 1, used | sources
    return count


def _stage(place: Seen) -> int:
    if place.leads:
        return 0
    return 1 if place.outcome == Verdict.FOLLOW_UP else 2 if place.outcome else 3


def _priority(entry: Entry) -> tuple[int, ...]:
    main = entry.main
    is_out = main.is_restricted or main.outcome == Verdict.SET_ASIDE
    best = min((place.rank, -place.search_id) for place in entry.places)
    return is_out, min(_stage(main), 2), -entry.sources, *best
