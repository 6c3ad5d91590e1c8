"""How much of a study is answered, set aside for workers, or free."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, F, Q, Sum
from django.db.models.functions import Least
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


def ledger(study: Study, *, releasing: Worker | None = None) -> Ledger:
    """Lock the study first if you will act on it. What is set aside for `releasing` is counted as free."""
    others = ~Q(pk=releasing.pk if releasing else 0)
    live, unanswered = Q(lease_until__gt=timezone.now()), F("quota") - F("answered")
    totals = study.workers.real().aggregate(
        given=Sum("answered", filter=others, default=0),
        leased=Sum(unanswered, filter=others & live, default=0),
        idle=Sum(Least(unanswered, WINDOW), filter=others & ~live & Q(shown_through__gt=0), default=0),
        working=Count("pk", filter=others & live & Q(quota__gt=F("answered"))),
    )
    # The caller may have counted an answer that it has not saved yet.
    answered = totals["given"] + (releasing.answered if releasing else 0)
    return Ledger(study, answered, totals["leased"], totals["idle"], totals["working"])


def locked(study_id: int) -> Study:
    return Study.objects.select_for_update(no_key=True).get(pk=study_id)
