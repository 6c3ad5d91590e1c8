"""The three kinds of person that SemFace holds data on, behind one interface."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection
from functools import cached_property
from typing import Any, ClassVar

from django.db import models
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from aggregation.models import Lookup
from labelling.crowd import joining, pay
from labelling.crowd.jobs import request_ratings
from labelling.crowd.models import Assignment, Worker, new_key, new_pseudonym
from oversight.protection import gaps, holdings, subjects
from oversight.protection.holdings import Rows, with_dependants
from oversight.protection.models import Erasure, Kind
from records.accounts import audit
from records.accounts.models import Role, User
from records.cases.models import Case
from records.gallery.duplicates import open_flags
from records.gallery.galleries import clean_name
from records.gallery.models import Embedding, Gallery, Measurement, Photo, Subject
from retrieval.interviews.erasure import RECORDS, erase_witness
from retrieval.interviews.models import (
    Interview,
    ReferenceFace,
    Witness,
)
from retrieval.memory.models import Trial
from retrieval.searches.models import Search

MATCHES = 25


def galleries_open_to(user: User) -> QuerySet[Gallery]:
    """A look-up shows in which cases a person was ranked, so standing in for the officer is not enough."""
    everything = Gallery.objects.all()
    return everything if user.role == Role.DATA_PROTECTION else everything.filter(purpose="research")


class Person(ABC):
    kind: ClassVar[Kind]
    model: ClassVar[type[models.Model]]
    row: Any

    def __init__(self, row: Any) -> None:
        self.row = row

    def __str__(self) -> str:
        return str(self.row)

    def get_absolute_url(self) -> str:
        return reverse("protection:person", args=[self.kind.value, self.row.pk])

    @property
    def own_row(self) -> Rows:
        return self.model._base_manager.filter(pk=self.row.pk)

    @classmethod
    @abstractmethod
    def among(cls, galleries: QuerySet[Gallery]) -> Rows: ...

    @classmethod
    @abstractmethod
    def named(cls, text: str) -> tuple[Q, Q]:
        """Filters for those called exactly this, and for those whose name contains it."""

    @property
    @abstractmethod
    def place(self) -> str:
        """Tells apart two people of one name."""

    @abstractmethod
    def held(self) -> list[Rows]:
        """Every row about them."""

    def their_own(self) -> list[Rows]:
        """Those of the rows that may be given to them."""
        return self.held()

    def own_ids(self) -> Collection[int]:
        return [self.row.pk]

    @abstractmethod
    def doomed(self) -> list[Rows]:
        """The rows that erasure deletes."""

    def preview(self) -> Counter[str]:
        return holdings.count(self.doomed())

    def cases(self) -> QuerySet[Case]:
        return Case.objects.none()

    def cases_keeping(self) -> QuerySet[Case]:
        return Case.objects.none()

    def warnings(self) -> list[str]:
        """What the officer should know before erasing them."""
        return []

    def reason_to_keep(self) -> str:
        holds = set(self.cases_keeping().values_list("legal_hold", flat=True))
        if True in holds:
            return _(
                "A case under a legal hold relies on this record. It is erased once the hold is lifted and "
                "no open case needs it."
            )
        return _("An open case relies on this record. It is erased once the case is closed.") if holds else ""

    def enter(self, receipt: Erasure) -> None:  # noqa: B027
        """Called once, with a new receipt."""

    @abstractmethod
    def restrict(self, receipt: Erasure) -> None: ...

    @abstractmethod
    def delete(self, receipt: Erasure) -> None: ...


class SubjectPerson(Person):
    kind, model = Kind.SUBJECT, Subject

    def __init__(self, row: Subject) -> None:
        super().__init__(row.merged_into or row)

    @classmethod
    def among(cls, galleries: QuerySet[Gallery]) -> Rows:
        return Subject.objects.filter(gallery__in=galleries).select_related("gallery", "merged_into__gallery")

    @classmethod
    def named(cls, text: str) -> tuple[Q, Q]:
        return Q(name=text) | Q(key=text), Q(name__icontains=text) | Q(key__icontains=text)

    @property
    def place(self) -> str:
        return str(self.row.gallery)

    @cached_property
    def names(self) -> dict[int, str]:
        return dict(subjects.with_aliases([self.row.pk]).values_list("pk", "key"))

    @cached_property
    def _rows(self) -> list[Rows]:
        uploads = subjects.uploads_of(self.row.gallery, set(self.names.values()))
        return with_dependants(*subjects.with_likenesses(self.names), *uploads)

    def held(self) -> list[Rows]:
        return [*self._rows, ReferenceFace.objects.filter(subject__in=self.names)]

    def their_own(self) -> list[Rows]:
        # A mock witness's search ranks other people, a waiting zip shows them, and a match may be one.
        records = with_dependants(Subject.objects.filter(pk__in=self.names))
        # So may a photo that was held back from their record.
        held = {Photo: "is_held", Measurement: "photo__is_held", Embedding: "photo__is_held"}
        records = [
            rows.exclude(**{held[rows.model]: True}) if rows.model in held else rows for rows in records
        ]
        return [*records, ReferenceFace.objects.filter(subject__in=self.names)]

    def own_ids(self) -> Collection[int]:
        return self.names.keys()

    def doomed(self) -> list[Rows]:
        return self._rows

    def preview(self) -> Counter[str]:
        return super().preview() + subjects.in_training(self.row.gallery, list(self.names))

    def cases(self) -> QuerySet[Case]:
        return subjects.cases_relying_on(Subject.objects.filter(pk__in=self.names))

    def cases_keeping(self) -> QuerySet[Case]:
        return subjects.cases_keeping(self.names)

    def warnings(self) -> list[str]:
        warnings = []
        if ranked_in := 0 if self.reason_to_keep() else self.cases().filter(closed_at=None).count():
            message = ngettext(
                "%(count)s open case ranked this person and has not reviewed them. It will show a gap.",
                "%(count)s open cases ranked this person and have not reviewed them. They will show a gap.",
                ranked_in,
            )
            warnings.append(message % {"count": ranked_in})
        if subjects.matched_in_cases(self.names):
            warnings.append(
                _(
                    "Face recognition matched someone in a case's video to this record. Those frames are the "
                    "case's evidence and are not erased, but later bundles leave them out."
                )
            )
        flags = open_flags(self.row.gallery).filter(Q(subject=self.row) | Q(other=self.row))
        others = {pk for pair in flags.values_list("subject", "other") for pk in pair} - {self.row.pk}
        message = _("%s may be the same person under another name, and is not erased with this one.")
        return warnings + [message % other for other in Subject.objects.filter(pk__in=others)]

    def enter(self, receipt: Erasure) -> None:
        subjects.enter(receipt, self.names)

    def restrict(self, receipt: Erasure) -> None:
        subjects.restrict(self.row.gallery, receipt)

    def delete(self, receipt: Erasure) -> None:
        subjects.delete_uploads(self.row.gallery, set(self.names.values()), receipt)
        subjects.delete(self.row.gallery, self.names, receipt)
        receipt.add(*subjects.forget(self.row.gallery, list(self.names)))


class WorkerPerson(Person):
    kind, model = Kind.WORKER, Worker

    @classmethod
    def among(cls, galleries: QuerySet[Gallery]) -> Rows:
        # A worker never sees a searchable face of a casework gallery, so no case is at stake.
        return Worker.objects.real().select_related("gallery", "study")

    @classmethod
    def named(cls, text: str) -> tuple[Q, Q]:
        return Q(name=text) | Q(platform_id=text), Q(name__icontains=text) | Q(platform_id__iexact=text)

    @property
    def place(self) -> str:
        return str(self.row.study or self.row.gallery)

    def held(self) -> list[Rows]:
        return with_dependants(self.own_row)

    def doomed(self) -> list[Rows]:
        if self.row.study is None:
            return self.held()
        return [self.row.comparisons.all(), Assignment.objects.filter(worker=self.row)]

    def preview(self) -> Counter[str]:
        return super().preview() + self._identifiers()

    def _identifiers(self) -> Counter[str]:
        return Counter(["sets of identifiers"] if self.row.study else [])

    def reason_to_keep(self) -> str:
        study = self.row.study
        if study is None:
            return ""
        # Part of a batch on Prolific falls due only when the worker leaves, as erasure makes them do.
        falls_due = not self.row.has_whole_batch and not self.row.payments.exists()
        if (falls_due and study.pay_for(self.row.answered)) or self.row in dict(pay.amounts_due(study)):
            return _("The worker is owed pay. Their answers go now, and their id once a payment file has it.")
        return ""

    def restrict(self, receipt: Erasure) -> None:
        holdings.enter(self.doomed(), receipt)
        joining.withdraw(self.row)
        receipt.erased_at = timezone.now()

    def delete(self, receipt: Erasure) -> None:
        doomed = holdings.enter(self.doomed(), receipt)
        joining.delete_labels(self.row)
        for rows in doomed:
            rows.delete()
        request_ratings(self.row.gallery_id)
        if self.row.study:
            # The study's budget still has to count what was paid, so a row stays that names nobody.
            joining.withdraw(self.row)
            blank = dict.fromkeys(("platform_id", "platform_study", "platform_session", "address_digest"), "")
            self.own_row.update(name=new_pseudonym(), key=new_key(), **blank)
            receipt.add(self._identifiers(), tables=[Worker._meta.db_table])


class WitnessPerson(Person):
    kind, model = Kind.WITNESS, Witness

    @classmethod
    def among(cls, galleries: QuerySet[Gallery]) -> Rows:
        elsewhere = Gallery.objects.exclude(pk__in=galleries)
        return Witness.objects.filter(erased_at=None).exclude(interviews__gallery__in=elsewhere)

    @classmethod
    def named(cls, text: str) -> tuple[Q, Q]:
        return Q(pseudonym=text), Q(pseudonym__icontains=text)

    @property
    def place(self) -> str:
        return ""

    def _searches(self) -> Rows:
        """One that joined several witnesses goes too, since it holds this one's answers."""
        return Search.objects.filter(pk__in=self.row.interviews.values("searches"))

    def held(self) -> list[Rows]:
        # The rankings are about other people, and a joint search holds other witnesses' answers.
        return with_dependants(self.own_row, self.row.interviews.all())

    def doomed(self) -> list[Rows]:
        said = [model.objects.filter(interview__witness=self.row) for model in RECORDS.values()]
        derived = Lookup.objects.filter(interview__witness=self.row), Trial.objects.filter(witness=self.row)
        return with_dependants(*said, self._searches(), *derived)

    def cases(self) -> QuerySet[Case]:
        return Case.objects.filter(pk__in=self.row.interviews.values("case"))

    def cases_keeping(self) -> QuerySet[Case]:
        return self.cases().filter(Q(legal_hold=True) | Q(closed_at=None))

    def restrict(self, receipt: Erasure) -> None:
        self.own_row.update(is_restricted=True)

    def delete(self, receipt: Erasure) -> None:
        gaps.note_witness(self.row, self._searches(), receipt)
        doomed = holdings.enter(self.doomed(), receipt)
        receipt.add(tables=[model._meta.db_table for model in (Witness, Interview, ReferenceFace)])
        erase_witness(self.row)
        for rows in doomed:
            rows.delete()


PEOPLE: dict[str, type[Person]] = {each.kind: each for each in (SubjectPerson, WorkerPerson, WitnessPerson)}


def find(text: str, user: User) -> list[Person]:
    """Exact names first, so that a common fragment never crowds one out."""
    text, galleries = clean_name(text), galleries_open_to(user)
    found: dict[tuple[str, int], Person] = {}
    for kind in PEOPLE.values() if text else ():
        for condition in kind.named(text):
            for person in map(kind, kind.among(galleries).filter(condition)[:MATCHES]):
                found.setdefault((person.kind, person.row.pk), person)
    if text:
        audit.record(user, "people.searched", found=[f"{kind}:{pk}" for kind, pk in found])
    return list(found.values())
