"""A worker's batches and answers. Each function locks the worker, so their requests run one by one."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from labelling.crowd import dealing, leases
from labelling.crowd.jobs import request_ratings
from labelling.crowd.models import BURST, Assignment, Comparison, Pace, Study, Worker
from semface_core.attributes import COLUMN

ANSWERS_PER_SECOND = 4
LONGEST_ANSWER_SECONDS = 60
"""A longer gap is a break, and counts as only this much work."""
LEASE_MARGIN = timedelta(minutes=1)
"""A lease this near its end is renewed under the study's lock, since another worker may see it as over."""
_PROGRESS = (
    "answered",
    "goal",
    "quota",
    "lease_until",
    "shown_through",
    "seconds",
    "active_at",
    "allowance",
    "completion_code",
)


class TooFastError(Exception):
    """Answers are coming faster than a person can look. The page sends this one again."""


class Stage(StrEnum):
    TUTORIAL = "tutorial"
    WORKING = "working"
    BREAK = "break"
    """A batch is done, and another may be taken."""
    WAITING = "waiting"
    """All that is left is leased to others, and may yet come back."""
    PAUSED = "paused"
    FINISHED = "finished"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class Position:
    worker: Worker
    study: Study
    stage: Stage
    pairs: Sequence[Assignment] = ()


@transaction.atomic
def resume(key: str) -> Position:
    worker, study = _locked(key)
    return _advance(worker, study, _unanswered(worker))


@transaction.atomic
def answer(key: str, assignment_id: int, outcome: int) -> Position:
    """Store an answer to a pair that the worker's page holds. Any other, such as a repeat, is ignored."""
    worker, study = _locked(key)
    unanswered = _unanswered(worker)
    pair = next((each for each in unanswered if each.pk == assignment_id <= worker.shown_through), None)
    if pair is None or worker.answered == worker.quota:
        return _advance(worker, study, unanswered)
    _record(worker, study, pair, outcome)
    position = _advance(worker, study, [each for each in unanswered if each is not pair], just_answered=1)
    if worker.source != Worker.Source.PREVIEW:
        # Last, because all workers share these rows, and because the study is always locked before them.
        _count(study, worker.active_at)
        request_ratings(worker.gallery_id, live=True)
    return position


@transaction.atomic
def start_batch(key: str) -> Position:
    worker, study = _locked(key)
    if worker.answered == worker.goal and _may_take_more(worker, study):
        worker.goal = (worker.answered // study.batch_size + 1) * study.batch_size
        worker.active_at = timezone.now()
    return _advance(worker, study, _unanswered(worker))


@transaction.atomic
def stop(key: str) -> None:
    """Give back the rest of the batch."""
    worker, _study = _locked(key)
    worker.goal = worker.quota = worker.answered
    worker.save(update_fields=_PROGRESS)


def _locked(key: str) -> tuple[Worker, Study]:
    workers = Worker.objects.select_for_update(no_key=True, of=["self"]).select_related("study")
    worker = workers.get(key=key, study__isnull=False)
    assert worker.study
    return worker, worker.study


def _unanswered(worker: Worker) -> list[Assignment]:
    return list(Assignment.objects.filter(worker=worker.pk, outcome=None).order_by("pk"))


def _record(worker: Worker, study: Study, pair: Assignment, outcome: int) -> None:
    now = timezone.now()
    elapsed = max((now - worker.active_at).total_seconds(), 0)
    worker.allowance = min(BURST, worker.allowance + elapsed * ANSWERS_PER_SECOND) - 1
    if worker.allowance < 0:
        raise TooFastError
    worker.answered, worker.active_at = worker.answered + 1, now
    worker.seconds += min(elapsed, LONGEST_ANSWER_SECONDS)

    if worker.answered == study.batch_size and worker.source != Worker.Source.PREVIEW:
        worker.completion_code = study.completion_code

    pair.outcome = outcome
    if pair.kind == Assignment.Kind.REPEAT:
        mirrored = worker.assignments.filter(attribute=pair.attribute, left=pair.right_id, right=pair.left_id)
        first = mirrored.order_by("pk").values_list("outcome", flat=True).last()
        pair.expected = -first if first else None
    pair.save(update_fields=["outcome", "expected"])
    is_label = pair.kind == Assignment.Kind.PAIR and worker.source != Worker.Source.PREVIEW
    if is_label and pair.left_id and pair.right_id:
        Comparison.objects.create(
            gallery_id=worker.gallery_id,
            worker=worker,
            attribute=COLUMN[pair.attribute],
            left_id=pair.left_id,
            right_id=pair.right_id,
            outcome=outcome,
        )


def _count(study: Study, now: datetime) -> None:
    minute = now.replace(second=0, microsecond=0)
    while not Pace.objects.filter(study=study, minute=minute).update(answers=F("answers") + 1):
        Pace.objects.get_or_create(study=study, minute=minute)


def _advance(worker: Worker, study: Study, unanswered: list[Assignment], just_answered: int = 0) -> Position:
    stage = _stage(worker, study, unanswered, just_answered)
    pairs: list[Assignment] = []
    if stage == Stage.WORKING:
        remaining = worker.quota - worker.answered
        if len(unanswered) < min(remaining, leases.WINDOW):
            unanswered += dealing.deal(worker, study, min(dealing.BLOCK, remaining - len(unanswered)))
        pairs = unanswered[: min(remaining, leases.WINDOW)]
        if pairs:
            worker.shown_through = max(worker.shown_through, pairs[-1].pk)
            worker.lease_until = timezone.now() + leases.LEASE
        else:
            stage = Stage.PAUSED
    worker.save(update_fields=_PROGRESS)
    return Position(worker, study, stage, pairs)


def _stage(worker: Worker, study: Study, unanswered: list[Assignment], just_answered: int) -> Stage:
    """Where the worker stands. It sets aside the rest of their batch if they have no lease on it."""
    if worker.withdrawn_at:
        return Stage.WITHDRAWN
    is_preview = worker.source == Worker.Source.PREVIEW
    if study.state == Study.State.CLOSED:
        return Stage.FINISHED
    if worker.answered == worker.goal and not _may_take_more(worker, study):
        return Stage.FINISHED
    if study.state != Study.State.OPEN and not is_preview:
        return Stage.PAUSED
    if worker.answered == worker.goal:
        if not worker.answered:
            return Stage.TUTORIAL
        ledger = leases.ledger(study, releasing=worker, uncounted=just_answered)
        return Stage.BREAK if is_preview or ledger.room(1) or ledger.leased else Stage.FINISHED
    if is_preview:
        worker.quota = worker.goal
    elif worker.answered == worker.quota or worker.lease_until < timezone.now() + LEASE_MARGIN:
        ledger = leases.ledger(leases.locked(study.pk), releasing=worker, uncounted=just_answered)
        whole = study.on_prolific and not worker.has_whole_batch
        on_page = sum(pair.pk <= worker.shown_through for pair in unanswered)
        room = ledger.room(worker.goal - worker.answered, whole=whole)
        worker.quota = worker.answered + max(room, min(on_page, worker.quota - worker.answered))
        if worker.quota == worker.answered:
            return Stage.WAITING if ledger.leased else Stage.FINISHED
    return Stage.WORKING


def _may_take_more(worker: Worker, study: Study) -> bool:
    return (
        worker.answered < study.batch_size * study.batches_per_worker
        and worker.weight > 0
        and not worker.withdrawn_at
    )
