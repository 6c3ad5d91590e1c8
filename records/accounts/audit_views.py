"""Reading, filtering and exporting the audit log."""

import json
from dataclasses import dataclass
from datetime import date, datetime, time

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from foundation.hooks import Hook
from foundation.tables import csv_download
from foundation.ui.forms import DateInput
from foundation.ui.paging import page_of
from records.accounts import audit
from records.accounts.access import staff
from records.accounts.models import AuditEvent, Role, User
from semface_core.errors import RefusedInputError

OF_SUBJECTS = ("gallery.subject:", "gallery.photo:")
SUBJECT_DETAILS = {"subject", "subjects", "other"}


@Hook
def case_called(reference: str) -> int | None:
    """The id of the case with this reference. The cases app answers."""
    raise NotImplementedError


class AuditFilter(forms.Form):
    case = forms.CharField(label=_("Case reference or number"), required=False, max_length=100)
    person = forms.ModelChoiceField(
        User.objects.all(),
        label=_("Person"),
        required=False,
        to_field_name="username",
        empty_label=_("Anyone"),
    )
    action = forms.CharField(label=_("Action contains"), required=False, max_length=60)
    since = forms.DateField(label=_("From"), required=False, widget=DateInput)
    until = forms.DateField(label=_("To"), required=False, widget=DateInput)

    def clean_case(self) -> int | None:
        if not (typed := " ".join(self.cleaned_data["case"].split())):
            return None
        if number := case_called(typed) or (typed.isdecimal() and len(typed) < 19 and int(typed)):
            return number
        raise forms.ValidationError(_("No case has this reference."))

    def events(self) -> QuerySet[AuditEvent]:
        if not self.is_valid():
            return AuditEvent.objects.none()
        chosen, events = self.cleaned_data, AuditEvent.objects.all()
        if chosen["case"]:
            events = events.filter(case_id=chosen["case"])
        if person := chosen["person"]:
            events = events.filter(Q(actor=person.username) | Q(target=audit.reference_to(person)))
        if chosen["action"]:
            events = events.filter(action__icontains=chosen["action"])
        if chosen["since"]:
            events = events.filter(at__gte=_moment(chosen["since"], time.min))
        if chosen["until"]:
            events = events.filter(at__lte=_moment(chosen["until"], time.max))
        return events


def _moment(day: date, at: time) -> datetime:
    # The ends of the calendar would overflow on their way to UTC.
    return timezone.make_aware(datetime.combine(min(max(day, date(1970, 1, 1)), date(9000, 1, 1)), at))


@dataclass(frozen=True)
class ShownEvent:
    """What a reader may know of an event, who need not be on its case."""

    event: AuditEvent
    reader: User

    @property
    def _hides_subjects(self) -> bool:
        """A subject who is opened straight after a review is that candidate. Only an officer may know who."""
        return self.reader.role != Role.DATA_PROTECTION

    @property
    def target(self) -> str:
        target = self.event.target
        return target.partition(":")[0] if self._hides_subjects and target.startswith(OF_SUBJECTS) else target

    @property
    def details(self) -> str:
        details = {} if self.event.case_id else json.loads(self.event.details)
        if self._hides_subjects:
            details = {key: value for key, value in details.items() if key not in SUBJECT_DETAILS}
        return json.dumps(details) if details else ""


def audit_log(request: HttpRequest) -> HttpResponse:
    reader, form = staff(request, Role.DATA_PROTECTION), AuditFilter(request.GET, label_suffix="")
    page = page_of(request, form.events().order_by("-sequence"))
    context = {"form": form, "page": page, "rows": [ShownEvent(event, reader) for event in page]}
    return render(request, "accounts/audit.html", context)


def export_audit_log(request: HttpRequest) -> StreamingHttpResponse:
    """It has no digests, from which a hidden id could be found by trying each."""
    reader, form = staff(request, Role.DATA_PROTECTION), AuditFilter(request.GET, label_suffix="")
    if not form.is_valid():
        raise RefusedInputError(" ".join(str(cause) for causes in form.errors.values() for cause in causes))
    last = audit.record(reader, "audit.exported", filters=form.changed_data)
    events = form.events().filter(sequence__lte=last.sequence).iterator(chunk_size=2000)
    rows = (_row(ShownEvent(event, reader)) for event in events)
    return csv_download("audit-log.csv", ("number", "at", "who", "action", "on", "case", "details"), rows)


def _row(shown: ShownEvent) -> tuple[object, ...]:
    event = shown.event
    at = timezone.localtime(event.at).isoformat(timespec="seconds")
    return event.sequence, at, event.actor, event.action, shown.target, event.case_id or "", shown.details
