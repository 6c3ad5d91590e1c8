"""An upload's report. Every file has a line from the start, so a cancelled batch shows what it left."""

from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from django.db import transaction
from django.db.models import Count

from records.gallery.galleries import clean_name
from records.gallery.models import Enrolment, FileReport, Subject
from records.gallery.roll import Outcome, Result
from records.gallery.sources import Entry
from records.gallery.vectors import BATCH

PLANNED = (Outcome.TO_ADD, Outcome.TO_CHANGE, Outcome.TO_ERASE)
MOST_URGENT_FIRST = (
    *(Outcome.TO_ERASE, Outcome.REFUSED, Outcome.HELD, Outcome.WAITING, Outcome.TO_CHANGE, Outcome.TO_ADD),
    *(Outcome.CHANGED, Outcome.ENROLLED, Outcome.SKIPPED, Outcome.KNOWN),
)


def counts(enrolment: Enrolment) -> dict[str, int]:
    found = dict(enrolment.reports.order_by().values_list("outcome").annotate(Count("pk")))
    return {outcome.value: found[outcome] for outcome in MOST_URGENT_FIRST if outcome in found}


def list_uploads(enrolment: Enrolment) -> None:
    """Until a job has looked inside them."""
    names = enrolment.uploads.order_by("pk").values_list("name", flat=True)
    _add_waiting(enrolment, ((name, clean_name(PurePosixPath(name).stem)) for name in names))


@transaction.atomic
def list_entries(enrolment: Enrolment, entries: Sequence[Entry]) -> None:
    """After a restart, the first attempt's "enrolled" stands over this one's "already enrolled"."""
    enrolment.reports.filter(outcome=Outcome.WAITING).delete()
    _add_waiting(enrolment, ((entry.name, entry.subject) for entry in entries))


def _add_waiting(enrolment: Enrolment, files: Iterable[tuple[str, str]]) -> None:
    lines = (
        FileReport(
            enrolment=enrolment, position=position, name=_text(name), key=_text(key), outcome=Outcome.WAITING
        )
        for position, (name, key) in enumerate(files)
    )
    FileReport.objects.bulk_create(lines, BATCH, ignore_conflicts=True)


@transaction.atomic
def record(enrolment: Enrolment, results: Sequence[Result]) -> None:
    for start in range(0, len(results), BATCH):
        batch = results[start : start + BATCH]
        changed = [result.position for result in batch if result.outcome == Outcome.CHANGED]
        enrolment.reports.filter(position__in=changed, outcome=Outcome.KNOWN).delete()
        enrolment.reports.filter(
            position__in=[each.position for each in batch], outcome=Outcome.WAITING
        ).delete()
        present = Subject.objects.filter(pk__in=[each.subject.pk for each in batch if each.subject])
        alive = {None, *present.values_list("pk", flat=True)}
        lines = (_line(enrolment, result) for result in batch)
        FileReport.objects.bulk_create(
            [line for line in lines if line.subject_id in alive], ignore_conflicts=True
        )


@transaction.atomic
def replace_all(enrolment: Enrolment, results: Sequence[Result]) -> None:
    enrolment.reports.all().delete()
    record(enrolment, results)


@transaction.atomic
def refuse_all(enrolment: Enrolment, cause: str) -> None:
    enrolment.reports.update(outcome=Outcome.REFUSED, cause=_text(cause))


def _line(enrolment: Enrolment, result: Result) -> FileReport:
    return FileReport(
        enrolment=enrolment,
        position=result.position,
        name=_text(result.entry.name),
        key=_text(result.entry.subject),
        outcome=result.outcome,
        cause=_text(result.cause),
        subject_id=result.subject.pk if result.subject else None,
    )


def _text(text: str) -> str:
    return text.replace("\0", "")
