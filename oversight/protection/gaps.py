"""What erasures took out of a case, and when. It is kept in the audit log, by id and rank only."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from oversight.protection.models import Erasure
from records.accounts import audit
from records.accounts.models import AuditEvent
from records.cases.models import Case
from retrieval.interviews.models import Interview, ReferenceFace, Witness
from retrieval.searches.models import Candidate, Search

CANDIDATES, SEARCH = "candidates.erased", "search.erased"
MADE, REVIEWED, LEAD = "search.made", "candidate.reviewed", "lead.recorded"


@dataclass
class Gap:
    search: int
    rank: int | None
    """None if the whole search went, with its witness."""
    reviews: int = 0
    leads: int = 0
    erased_at: datetime | None = None
    receipt: int | None = None
    """Both are None for an erasure that an earlier version made."""


def note_subjects(subject_ids: Collection[int], receipt: Erasure) -> None:
    """Call it before their rows go."""
    ranked = Candidate.objects.filter(subject__in=subject_ids, search__case__isnull=False)
    for (search, case), ranks in _grouped(ranked.values_list("search", "search__case", "rank")).items():
        _note(receipt, CANDIDATES, Search(pk=search), case, ranks=ranks)
    shown = ReferenceFace.objects.filter(subject__in=subject_ids, interview__case__isnull=False)
    for (pk, case), faces in _grouped(shown.values_list("interview", "interview__case", "number")).items():
        _note(receipt, "reference_faces.erased", Interview(pk=pk), case, faces=faces)


def note_witness(witness: Witness, searches: QuerySet[Search], receipt: Erasure) -> None:
    for pk, case in witness.interviews.exclude(case=None).values_list("pk", "case"):
        _note(receipt, "interview.erased", Interview(pk=pk), case)
    for pk, case in searches.exclude(case=None).values_list("pk", "case"):
        _note(receipt, SEARCH, Search(pk=pk), case)


def _grouped(rows: QuerySet) -> dict[tuple[int, int], list[int]]:
    groups = defaultdict(list)
    for pk, case, number in sorted(rows):
        groups[pk, case].append(number)
    return groups


def _note(receipt: Erasure, action: str, target: Search | Interview, case: int, **details: list[int]) -> None:
    audit.record(receipt.requested_by, action, target, case_id=case, receipt=receipt.pk, **details)


def gaps_in(case: Case) -> list[Gap]:
    """Its searches that are gone, and the candidates who are gone from the rest."""
    searches = set(case.searches.values_list("pk", flat=True))
    present = set(Candidate.objects.filter(search__case=case).values_list("search", "rank"))
    found: dict[tuple[int, int], Gap] = {}
    actions = (MADE, REVIEWED, LEAD, CANDIDATES, SEARCH)
    for event in AuditEvent.objects.filter(case_id=case.pk, action__in=actions):
        search, details = int(event.target.partition(":")[2]), json.loads(event.details)
        ranks = details.get("ranks") or ([details["rank"]] if "rank" in details else [])
        for rank in [each for each in ranks if (search, each) not in present] if search in searches else [0]:
            gap = found.setdefault((search, rank), Gap(search, rank or None))
            gap.reviews += event.action == REVIEWED
            gap.leads += event.action == LEAD
            if event.action == (CANDIDATES if rank else SEARCH):
                gap.erased_at, gap.receipt = event.at, details["receipt"]
    return [found[place] for place in sorted(found)]
