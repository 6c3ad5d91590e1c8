"""What a study's trials add up to. Each participant gives one trial, so trials are taken as independent."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import numpy as np
from django.db.models import Count, Q

from labelling.training.models import Method
from retrieval.interviews.models import Answer, LikenessScreen, ReferenceFace, Reply
from retrieval.interviews.replies import SCREEN_OF
from retrieval.memory.models import Condition, MemoryStudy, Outcome

CURVE_POINTS = 20
TRIAL_COLUMNS = (
    "participant",
    "form",
    "exposure_seconds",
    "delay_minutes",
    "actual_delay_seconds",
    "target",
    "target_present",
    "state",
    "answers",
    "interview_seconds",
    "description",
    "confidence",
    "gallery_size",
    "rank",
    "rank_paper",
    "offered_lead",
    "refusal",
    "snapshot",
)
ANSWER_COLUMNS = ("participant", "target", "attribute", "reference", "answer", "is_correction", "at")
REPLY_COLUMNS = ("participant", "target", "question", "answer", "shown", "is_correction", "at")


@dataclass
class Tally:
    """One condition's trials."""

    condition: Condition
    joined: int = 0
    ranks: list[float] = field(default_factory=list)
    """Of the targets that were present. A description too thin to rank is a miss at every rank."""
    false_leads: list[bool] = field(default_factory=list)
    """For each absent target, whether a lead was offered all the same."""

    def found_by(self, rank: int) -> tuple[float, float, float]:
        return _share([found <= rank for found in self.ranks])

    @property
    def false_lead_rate(self) -> tuple[float, float, float]:
        return _share(self.false_leads)


def _share(trials: list[bool]) -> tuple[float, float, float]:
    # Imported late, because every command loads the site's views and scipy.stats takes a second.
    from semface_core.evaluation.statistics import share

    return share(np.array(trials, dtype=float))


def tallies(study: MemoryStudy, method: str = Method.BAYES) -> list[Tally]:
    by_condition = {condition: Tally(condition) for condition in study.conditions}
    levels = ("form", "exposure_seconds", "delay_minutes")
    for *condition, count in study.trials.usable().values_list(*levels).annotate(count=Count("pk")):
        by_condition[Condition(*condition)].joined = count
    scored = study.trials.usable().filter(outcomes__method=method)
    for *condition, present, rank, offered_lead in scored.values_list(
        *levels, "target_present", "outcomes__rank", "outcomes__offered_lead"
    ):
        tally = by_condition[Condition(*condition)]
        if present:
            tally.ranks.append(rank or np.inf)
        elif offered_lead is not None:
            tally.false_leads.append(offered_lead)
    return list(by_condition.values())


def curve_ranks(study: MemoryStudy) -> list[int]:
    """Where the CMC curves are drawn: to a fifth of the gallery, and at least to rank 20 if it has one."""
    sizes = Outcome.objects.filter(trial__study=study).values_list("gallery_size", flat=True)
    size = sizes.order_by("gallery_size").last() or 1
    last = min(size, max(CURVE_POINTS, size // 5))
    return sorted({round(rank) for rank in np.linspace(1, last, CURVE_POINTS)})


def trial_rows(study: MemoryStudy) -> Iterator[tuple[Any, ...]]:
    outcomes: dict[int, dict[str, Outcome]] = defaultdict(dict)
    for outcome in Outcome.objects.filter(trial__study=study):
        outcomes[outcome.trial_id][outcome.method] = outcome
    compared = Answer.objects.filter(interview__trial__study=study, is_late=False).exclude(face=None)
    answered = Counter(
        row[0] for row in compared.values_list("interview", "attribute", "face").order_by().distinct()
    )
    related = ("witness", "target", "interview__description", "interview__confidence")
    for trial in study.trials.usable().select_related(*related).order_by("pk"):
        interview, default = trial.interview, outcomes[trial.pk].get(Method.BAYES)
        paper = outcomes[trial.pk].get(Method.PAPER)
        begun, ended = (interview.begun_at, interview.ended_at) if interview else (None, None)
        yield (
            trial.witness.pseudonym,
            trial.form,
            trial.exposure_seconds,
            trial.delay_minutes,
            _seconds(trial.hidden_at, begun),
            trial.target.key,
            trial.target_present,
            interview.state if interview else "waiting" if trial.exposed_at else "consented",
            answered[trial.interview_id or 0],
            _seconds(begun, ended),
            *(getattr(getattr(interview, part, None), "words", "") for part in ("description", "confidence")),
            default and default.gallery_size,
            default and default.rank,
            paper and paper.rank,
            default and default.offered_lead,
            default and default.refusal,
            default and default.snapshot_number,
        )


def _seconds(start: datetime | None, end: datetime | None) -> int | None:
    return round((end - start).total_seconds()) if start and end else None


def answer_rows(study: MemoryStudy) -> Iterator[tuple[Any, ...]]:
    """Every entry that counted, in order. The reference is empty for a skip, and for an erased face."""
    answers = Answer.objects.filter(interview__trial__in=study.trials.usable(), is_late=False).exclude(
        face__subject__is_restricted=True
    )
    for *row, at in answers.values_list(
        "interview__witness__pseudonym",
        "interview__trial__target__name",
        "attribute",
        "face__subject__key",
        "value",
        "is_correction",
        "at",
    ).iterator():
        yield *row, at.isoformat()


def reply_rows(study: MemoryStudy) -> Iterator[tuple[Any, ...]]:
    """Plain answers and picks. Lists are joined by semicolons, and a face that has gone is left empty."""
    of_study = Q(interview__trial__in=study.trials.usable())
    faces = ReferenceFace.objects.filter(of_study, subject__is_restricted=False)
    keys = {(row[0], row[1]): row[2] for row in faces.values_list("interview", "number", "subject__key")}
    screens = LikenessScreen.objects.filter(of_study).reverse().values_list("interview", "number", "faces")
    layouts = {(interview, number): shown for interview, number, shown in screens}
    replies = Reply.objects.filter(of_study, is_late=False).values_list(
        "interview",
        "interview__witness__pseudonym",
        "interview__trial__target__name",
        "question",
        "value",
        "is_correction",
        "at",
    )
    for interview, participant, target, question, value, is_correction, at in replies.iterator():
        shown = ""
        if question in SCREEN_OF:
            shown = ";".join(
                keys.get((interview, face), "") for face in layouts[interview, SCREEN_OF[question]]
            )
            value = [keys.get((interview, face), "") for face in value]
        answer = ";".join(value) if isinstance(value, list) else value
        yield participant, target, question, answer, shown, is_correction, at.isoformat()
