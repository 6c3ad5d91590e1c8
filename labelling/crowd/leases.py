"""How much of a study is answered, set aside for workers, or free."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Aggregate, Count, F, IntegerField, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce, Least
from django.utils import timezone

from labelling.crowd.models import Study, Worker

LEASE = timedelta(minutes=20)
"""After this long without an answer, the rest of a batch may go to someone else."""
WINDOW = 4
"""How many pairs a page holds. Answers to them are taken however late, so the budget always covers them."""


@dataclass(frozen=True)
class Ledger:
    study: Study
    answered: int
    leased: int
    on_idle_pages: int
    working: int
    """How many workers hold a lease."""

    @property
    def committed(self) -> int:
        """The most answers that may have to be paid for if no further batch is given out."""
        return self.answered + self.leased + self.on_idle_pages

    def room(self, wanted: int, *, whole: bool = False) -> int:
        """How many of the answers wanted can be set aside. With `whole`, all of them or none."""
        affordable = self.study.answers_affordable
        paid_for = wanted if affordable is None else min(wanted, affordable - self.committed)
        needed = self.study.answers_wanted - self.answered - self.leased
        if whole:
            return wanted if paid_for == wanted and needed > 0 else 0
        return max(0, min(paid_for, needed))

    @property
    def room_for_newcomer(self) -> int:
        # Prolific pays its whole reward to whoever completes, so there a first batch is never cut short.
        return self.room(self.study.batch_size, whole=self.study.on_prolific)


def ledger(study: Study, *, releasing: Worker | None = None, uncounted: int = 0) -> Ledger:
    """Lock the study first if you will act on it. What is set aside for `releasing` is counted as free.

    `uncounted` answers have been given in this transaction, and are not in the pace yet.
    """
    others = Worker.objects.real().filter(study=study).exclude(pk=releasing.pk if releasing else 0)
    live, unanswered = Q(lease_until__gt=timezone.now()), F("quota") - F("answered")
    holding = others.filter(live, quota__gt=F("answered"))
    # One statement sees one moment. Answers are counted from the pace, which outlives an erased worker.
    totals = [
        _total(study.pace.all(), Sum("answers")),
        _total(holding, Sum(unanswered)),
        _total(others.filter(~live, shown_through__gt=0), Sum(Least(unanswered, WINDOW))),
        _total(holding, Count("pk")),
    ]
    answered, *others_hold = Study.objects.filter(pk=study.pk).values_list(*totals).get()
    return Ledger(study, answered + uncounted, *others_hold)


def _total(rows: QuerySet[Any], aggregate: Aggregate) -> Coalesce:
    return Coalesce(
        Subquery(rows.values("study").annotate(total=aggregate).values("total")),
        0,
        output_field=IntegerField(),
    )


def locked(study_id: int) -> Study:
    return Study.objects.select_for_update(no_key=True).get(pk=study_id)
