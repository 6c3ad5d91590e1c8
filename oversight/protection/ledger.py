"""The ids of all who have been erased, kept outside the database so that a restore can erase them again."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Max, Min, QuerySet
from django.utils import timezone

from aggregation.models import Video
from aggregation.videos import delete_video
from foundation.jobs import queue
from foundation.jobs.models import Job
from foundation.jobs.registry import Progress, no_progress
from labelling.crowd import joining
from labelling.crowd.models import Worker
from oversight.protection import erasure, footage, removal
from oversight.protection.models import WITHOUT_RECEIPT, Entry, Erasure, Kind
from oversight.protection.people import PEOPLE, WitnessPerson, WorkerPerson
from records.accounts import audit
from records.accounts.models import AuditEvent
from records.gallery.models import Enrolment, Gallery, Subject
from records.gallery.vectors import batches
from retrieval.interviews.models import Witness
from retrieval.memory import trials
from retrieval.memory.models import Trial
from semface_core.errors import RefusedInputError

FILE = "erasures.json"


@dataclass(frozen=True)
class Line:
    kind: str
    at: datetime
    """A restored database gives out ids again, so only a row that is older than this is meant."""
    ids: list[int]


@dataclass(frozen=True)
class Ledger:
    installation: str
    made_at: datetime
    erased: list[Line]
    waiting: list[Line]
    """Requests that a case or unpaid work was holding up."""

    def as_json(self) -> str:
        return json.dumps(asdict(self), default=datetime.isoformat)


def current() -> Ledger:
    made_at, receipts = timezone.now(), Erasure.objects.order_by("pk")
    gone = defaultdict(list)
    entries = Entry.objects.exclude(subject_id__in=Subject.objects.values("pk"))
    for at, subject_id in entries.values_list("receipt__requested_at", "subject_id").iterator(5000):
        gone[at].append(subject_id)
    waiting = receipts.filter(kind__in=PEOPLE, state=Erasure.State.RESTRICTED)
    others = receipts.filter(kind__in=(Kind.WORKER, Kind.WITNESS, Kind.VIDEO)).exclude(pk__in=waiting)
    erased = [Line(Kind.SUBJECT, at, ids) for at, ids in gone.items()] + _lines(others)
    for event in AuditEvent.objects.filter(action__in=WITHOUT_RECEIPT):
        reference = event.target or json.loads(event.details)["trial"]
        erased.append(Line(event.action, event.at, [int(reference.partition(":")[2])]))
    return Ledger(installation_of(), made_at, erased, _lines(waiting))


def _lines(receipts: QuerySet[Erasure]) -> list[Line]:
    return [
        Line(kind, at, [pk]) for kind, at, pk in receipts.values_list("kind", "requested_at", "target_id")
    ]


def installation_of(database: str = DEFAULT_DB_ALIAS) -> str:
    """The first link of the audit chain, which an installation shares only with its own backups."""
    return AuditEvent.objects.using(database).values_list("digest", flat=True).first() or ""


def read(path: Path) -> Ledger:
    """From its file, or from the backup that holds it."""
    path = path / FILE if path.is_dir() else path
    try:
        stored = json.loads(path.read_bytes())
        erased, waiting = (list(map(_parsed, stored[part])) for part in ("erased", "waiting"))
        return Ledger(stored["installation"], _moment(stored["made_at"]), erased, waiting)
    except OSError as error:
        raise RefusedInputError(f"The ledger {path} cannot be read: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise RefusedInputError(f"{path} is not a ledger of erasures, or it is damaged.") from error


def _parsed(line: dict[str, Any]) -> Line:
    if line["kind"] not in (Kind.SUBJECT, *REPEATS):
        raise ValueError
    return Line(line["kind"], _moment(line["at"]), list(map(int, line["ids"])))


def _moment(text: str) -> datetime:
    return datetime.fromisoformat(text).astimezone()


def require_own(ledger: Ledger, database: str = DEFAULT_DB_ALIAS) -> None:
    if installation_of(database) not in ("", ledger.installation):
        raise RefusedInputError("That ledger is another installation's, whose ids mean other people.")


def apply(ledger: Ledger, progress: Progress = no_progress) -> list[str]:
    """Erase again whoever is back. Safe to repeat. Returns what an administrator should be told."""
    notes = [*_stop_enrolments(ledger), *_erase_subjects(ledger, progress)]
    repeated: Counter[str] = Counter()
    for line in ledger.erased:
        if line.kind in REPEATS:
            name, rows, repeat = REPEATS[line.kind]
            for row in rows(line.at).filter(pk__in=line.ids):
                repeat(row)
                repeated[name] += 1
    notes += [f"{name}: {count:,}." for name, count in repeated.items()]
    known = set(Erasure.objects.filter(kind__in=PEOPLE).values_list("kind", "target_id"))
    notes += [
        f"A request to erase {line.kind} {pk} was waiting, and this backup is older. Place any later legal "
        f"hold again, and then repeat the request at /protection/people/{line.kind}/{pk}/."
        for line in ledger.waiting
        for pk in line.ids
        if (line.kind, pk) not in known
    ]
    audit.record(None, "ledger.applied", made_at=ledger.made_at)
    return notes


def _stop_enrolments(ledger: Ledger) -> Iterator[str]:
    """Someone in a waiting upload had no id yet, so the ledger cannot say whether they were erased."""
    newest = max(
        rows.aggregate(id=Max(column, default=0))["id"]
        for rows, column in ((Subject.objects, "pk"), (Entry.objects, "subject_id"))
    )
    if any(max(line.ids) > newest for line in ledger.erased if line.kind == Kind.SUBJECT):
        for enrolment in Enrolment.objects.filter(job__state__in=Job.UNFINISHED).select_related("job"):
            assert enrolment.job
            queue.cancel(enrolment.job)
            yield (
                f"The upload at {enrolment.get_absolute_url()} was stopped, since it may hold someone who "
                "was erased later. Check that before you retry it."
            )


def _erase_subjects(ledger: Ledger, progress: Progress) -> Iterator[str]:
    back = defaultdict(set)
    for line in ledger.erased:
        for batch in batches(line.ids if line.kind == Kind.SUBJECT else []):
            found = Subject.objects.filter(pk__in=batch, created_at__lte=line.at)
            for gallery_id, pk in found.values_list("gallery", "pk"):
                back[gallery_id].add(pk)
    for gallery in Gallery.objects.filter(pk__in=back):
        subject_ids = back[gallery.pk]
        families: defaultdict[int, set[int]] = defaultdict(set)
        for alias, person in gallery.subjects.exclude(merged_into=None).values_list("pk", "merged_into"):
            families[person] |= {alias, person}
        for family in families.values():
            if (erased := family & subject_ids) and erased != family:
                subject_ids -= erased
                yield (
                    f"Subject {min(erased)} was erased, but in this backup is merged with someone who was "
                    "not. Undo the merge, and erase them again."
                )
        if receipt := removal.erase_subjects(gallery, subject_ids, kind=Kind.RESTORE, progress=progress):
            count = receipt.counts.get("subjects", 0)
            yield f"Subjects of {gallery} erased again: {count:,} ({receipt}). {receipt.caveat}".strip()


def _workers(before: datetime) -> QuerySet[Worker]:
    erased = Erasure.objects.filter(kind=Kind.WORKER).values("target_id")
    return Worker.objects.filter(created_at__lte=before).exclude(pk__in=erased)


def _witnesses(before: datetime) -> QuerySet[Witness]:
    present = Witness.objects.filter(erased_at=None, is_restricted=False)
    return present.alias(since=Min("interviews__created_at")).filter(since__lte=before)


def _videos(before: datetime) -> QuerySet[Video]:
    return Video.objects.filter(uploaded_at__lte=before)


REPEATS: dict[str, tuple[str, Callable[[datetime], QuerySet[Any]], Callable[[Any], object]]] = {
    Kind.WORKER: ("Workers erased again", _workers, lambda row: erasure.erase(WorkerPerson(row))),
    Kind.WITNESS: (
        "Witnesses erased again, or restricted if their case is open or held",
        _witnesses,
        lambda row: erasure.erase(WitnessPerson(row)),
    ),
    Kind.VIDEO: ("Footage deleted again", lambda at: _videos(at).filter(purged_at=None), footage.erase),
    "worker.withdrew": (
        "Workers withdrawn again",
        lambda at: _workers(at).filter(withdrawn_at=None),
        joining.withdraw,
    ),
    "trial.withdrawn": (
        "Mock witnesses withdrawn again",
        lambda at: Trial.objects.filter(consented_at__lte=at),
        trials.withdraw,
    ),
    "video.deleted": ("Videos deleted again", _videos, delete_video),
}
"""By kind of line: what to call it, the rows older than a moment that still need it, and how to repeat it."""
