"""Two separate reviews of a candidate, and the leads that may follow."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from django.db import transaction
from django.db.models import Prefetch, QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _

from records.accounts import audit
from records.accounts.models import User
from records.cases import cases
from records.cases.access import CaseError, require_authority
from records.cases.blindness import require_ranking_visible
from records.gallery.models import Subject
from retrieval.reviews.models import FEATURES, REVIEWS_NEEDED, Lead, Review, Verdict
from retrieval.searches import identity
from retrieval.searches.models import Candidate, Search


@dataclass(frozen=True)
class Seen:
    """A casework candidate, as far as one user may know them. Pages, the API and bundles read only this."""

    _candidate: Candidate
    user: User
    for_disclosure: bool = False
    """A restricted record is kept for the case's proceedings, so its disclosure still holds it."""

    @property
    def search_id(self) -> int:
        return self._candidate.search_id

    @property
    def search(self) -> Search:
        return self._candidate.search

    @property
    def rank(self) -> int:
        return self._candidate.rank

    @property
    def strength(self) -> identity.Strength | None:
        """For face recognition, how close the likeness is."""
        if self.search.kind != Search.Kind.IDENTITY:
            return None
        return identity.strength(self.search.parameters, self._candidate.subject_id, self._candidate.score)

    @cached_property
    def _reviews(self) -> list[Review]:
        return list(self._candidate.reviews.all())

    @property
    def reviewers(self) -> list[User]:
        return [review.reviewer for review in self._reviews]

    @property
    def is_reviewed(self) -> bool:
        return len(self._reviews) >= REVIEWS_NEEDED

    @property
    def reviews(self) -> list[Review]:
        """Until both are in, only the user's own."""
        if self._is_withheld:
            return []
        return [review for review in self._reviews if self.is_reviewed or review.reviewer == self.user]

    @property
    def subject(self) -> Subject | None:
        return self._candidate.subject if self.is_reviewed and not self._is_withheld else None

    @property
    def outcome(self) -> Verdict | None:
        """Reviewers who differ have reached no conclusion."""
        if not self.is_reviewed:
            return None
        verdicts = {review.verdict for review in self._reviews}
        return Verdict(verdicts.pop()) if len(verdicts) == 1 else Verdict.INCONCLUSIVE

    @property
    def leads(self) -> list[Lead]:
        return [] if self._is_withheld else list(self._candidate.leads.all())

    @property
    def is_restricted(self) -> bool:
        return self._candidate.subject.is_restricted

    @property
    def _is_withheld(self) -> bool:
        """What was written about a restricted person may name them, so it is withheld with their name."""
        return self.is_restricted and not self.for_disclosure

    @property
    def awaits_user(self) -> bool:
        return not (self.is_reviewed or self.is_restricted or self.user in self.reviewers)

    def __str__(self) -> str:
        return str(self.subject or _("Candidate %(rank)s") % {"rank": self.rank})

    def get_absolute_url(self) -> str:
        return reverse("reviews:candidate", args=[self.search_id, self.rank])


def with_reviews(candidates: QuerySet[Candidate]) -> QuerySet[Candidate]:
    """So that `Seen` asks the database nothing more."""
    return candidates.select_related("subject").prefetch_related(
        Prefetch("reviews", Review.objects.select_related("reviewer")),
        Prefetch("leads", Lead.objects.select_related("recorded_by")),
    )


@transaction.atomic
def review(
    candidate: Candidate, *, verdict: str, reasons: str, features: Mapping[str, str] | None = None, by: User
) -> None:
    seen = _for_work(candidate, by)
    if by in seen.reviewers:
        raise CaseError(_("You have reviewed this candidate. The other review must be a colleague's."))
    if seen.is_reviewed:
        raise CaseError(_("Two people have already reviewed this candidate."))
    if not reasons.strip():
        raise CaseError(_("Give your reasons."))
    if unknown := set(features or {}) - set(FEATURES):
        raise CaseError(
            _("%(name)s is not on the checklist: %(known)s.")
            % {"name": min(unknown), "known": ", ".join(FEATURES)}
        )
    Review.objects.create(
        candidate=candidate,
        reviewer=by,
        verdict=Verdict(verdict),
        reasons=reasons,
        features=features or {},
        by_custodian=candidate.search.gallery.custodians.filter(user=by).exists(),
    )
    # The verdict stays out of the audit log, where the second reviewer might read it.
    record(by, "candidate.reviewed", candidate)


@transaction.atomic
def record_lead(candidate: Candidate, *, evidence: str, by: User) -> None:
    if _for_work(candidate, by).outcome != Verdict.FOLLOW_UP:
        raise CaseError(_("A lead needs two reviews that both find the candidate worth following up."))
    if not evidence.strip():
        raise CaseError(_("A lead needs evidence that is independent of the search."))
    Lead.objects.create(candidate=candidate, evidence=evidence, recorded_by=by)
    record(by, "lead.recorded", candidate)


def record(by: User, action: str, candidate: Candidate) -> None:
    audit.record(by, action, candidate.search, case_id=candidate.search.case_id, rank=candidate.rank)


def _for_work(candidate: Candidate, by: User) -> Seen:
    """The candidate as they are now. The case's lock keeps a third review from slipping in."""
    case = candidate.search.case
    if case is None:
        raise CaseError(_("The candidates of a research gallery are not reviewed."))
    require_authority(candidate.search.gallery, cases.lock(case), by)
    require_ranking_visible(case, by)
    current = with_reviews(Candidate.objects.filter(pk=candidate.pk, subject__is_restricted=False)).first()
    if current is None:
        raise CaseError(_("This person's record has been restricted or erased."))
    return Seen(current, by)
