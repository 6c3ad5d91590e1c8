"""Who may see a search, and how much of its candidates. Pages, the API and exports all come through here."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Case, Exists, OuterRef, Q, QuerySet, When
from django.shortcuts import get_object_or_404

from foundation.hooks import Hook
from records.accounts import audit
from records.accounts.access import AnyRequest, staff
from records.accounts.models import Role
from records.cases import blindness
from records.cases.models import Exposure
from retrieval.searches import identity
from retrieval.searches.models import Candidate, Search

SEARCHERS = (Role.RESEARCHER, Role.INVESTIGATOR)


@dataclass(frozen=True)
class ShownCandidate:
    """A candidate as this search's viewers may know them."""

    rank: int
    score: float
    subject: int | None
    name: str | None
    """Both are None until the candidate's reviews are in, and while the subject is restricted."""
    is_restricted: bool
    strength: identity.Strength | None = None
    """Only face recognition has one."""


@Hook
def fully_reviewed(search: Search) -> set[int]:
    """The ids of the candidates whose reviews are in, so that they may be named. The reviews app answers."""
    raise NotImplementedError


def visible_searches(request: AnyRequest) -> QuerySet[Search]:
    """For lists, which show no ranking. Even an outcome could sway someone who may yet interview."""
    user = staff(request, *SEARCHERS)
    may_know = Q(case=None) | Exists(Exposure.objects.filter(case=OuterRef("case"), user=user))
    searches = Search.objects.visible_to(user).annotate(known_outcome=Case(When(may_know, then="outcome")))
    return searches.select_related("gallery", "case", "created_by").order_by("-pk")


def get_search(request: AnyRequest, search_id: int, action: str | None, **details: int | str) -> Search:
    """For anything that shows its ranking. `action` goes in the audit log."""
    search = get_object_or_404(visible_searches(request), pk=search_id)
    blindness.require_ranking_visible(search.case, staff(request))
    if action:
        audit.record(staff(request), action, search, case_id=search.case_id, **details)
    return search


def candidates_of(search: Search) -> QuerySet[Candidate]:
    return search.candidates.select_related("subject")


def shown_candidates(search: Search, candidates: Iterable[Candidate] | None = None) -> list[ShownCandidate]:
    candidates = list(candidates_of(search) if candidates is None else candidates)
    named = fully_reviewed(search) if search.case_id else {candidate.pk for candidate in candidates}

    def shown(candidate: Candidate) -> ShownCandidate:
        subject, place = candidate.subject, (candidate.rank, candidate.score)
        strength = None
        if search.kind == Search.Kind.IDENTITY:
            strength = identity.strength(search.parameters, subject.pk, candidate.score)
        if candidate.pk in named and not subject.is_restricted:
            return ShownCandidate(*place, subject.pk, str(subject), False, strength)
        return ShownCandidate(*place, None, None, subject.is_restricted, strength)

    return [shown(candidate) for candidate in candidates]
