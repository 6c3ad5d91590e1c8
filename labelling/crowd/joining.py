"""A person joins a study, or withdraws from it."""

import re
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Min
from django.http import QueryDict
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from foundation.locks import alone
from labelling.crowd import leases
from labelling.crowd.jobs import request_ratings
from labelling.crowd.models import Study, Worker
from labelling.training.erasure import forget_labels
from records.accounts import audit
from records.accounts.access import AnyRequest
from records.gallery.expiry import require_unexpired
from semface_core.errors import RefusedInputError

PROLIFIC_QUERY = "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
_ID = re.compile(r"[A-Za-z0-9]{1,64}")
_QUALITY = (
    "reliability",
    "flag",
    "labels",
    "agreement",
    "side_bias",
    "gold",
    "gold_right",
    "repeats",
    "repeats_same",
)


@dataclass(frozen=True)
class Visitor:
    address: str
    platform_id: str = ""
    platform_study: str = ""
    platform_session: str = ""

    @classmethod
    def from_prolific(cls, address: str, query: QueryDict) -> "Visitor":
        ids = [query.get(name, "").strip() for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")]
        if not ids[0] or not all(_ID.fullmatch(each) for each in ids if each):
            raise RefusedInputError(
                _("This link lacks your Prolific ID. Open the study from Prolific again.")
            )
        return cls(address, *ids)

    def place_in(self, study: Study) -> Worker | None:
        """Someone who took part in a pilot on Prolific starts afresh in its copy, which pays again."""
        if not self.platform_id:
            return None
        return study.workers.filter(platform_id=self.platform_id, platform_study=self.platform_study).first()


def study_link(request: AnyRequest, study: Study) -> str:
    link = request.build_absolute_uri(reverse("crowd:join", args=[study.key]))
    return f"{link}?{PROLIFIC_QUERY}" if study.on_prolific else link


@transaction.atomic
def join(study: Study, visitor: Visitor) -> Worker:
    """Record consent and lease a first batch. A participant who is already known gets their place back."""
    study = leases.locked(study.pk)
    if known := visitor.place_in(study):
        return known
    require_unexpired(study.gallery)
    room = leases.ledger(study).room_for_newcomer
    if study.state != Study.State.OPEN or not room:
        raise RefusedInputError(_("This study has no place free just now."))
    digest = salted_hmac(f"crowd.address.{study.key}", visitor.address, algorithm="sha256").hexdigest()
    if study.workers.filter(address_digest=digest).count() >= study.workers_per_address:
        raise RefusedInputError(
            _("This study takes at most %s workers from one network address. The researcher can raise that.")
            % study.workers_per_address
        )
    return study.workers.create(
        gallery_id=study.gallery_id,
        source=Worker.Source.STUDY,
        quota=room,
        lease_until=timezone.now() + leases.LEASE,
        address_digest=digest,
        platform_id=visitor.platform_id,
        platform_study=visitor.platform_study,
        platform_session=visitor.platform_session,
    )


def withdrawal_proof(worker: Worker) -> str:
    """A Prolific ID is enough to resume, but other researchers know it, so withdrawing takes this as well."""
    return salted_hmac("crowd.withdrawal", worker.key, algorithm="sha256").hexdigest()[:32]


def delete_labels(worker: Worker) -> None:
    """And retire the models fitted to them. Call it in a transaction that runs alone."""
    if first := worker.comparisons.aggregate(at=Min("created_at"))["at"]:
        worker.comparisons.all().delete()
        forget_labels(worker.gallery, given_from=first)


@alone()
def withdraw(worker: Worker) -> None:
    """Delete every answer, and all that was concluded about the worker. What is needed to pay them stays."""
    worker = Worker.objects.get(pk=worker.pk)
    if worker.withdrawn_at:
        return
    delete_labels(worker)
    worker.assignments.all().delete()
    vars(worker).update({name: getattr(Worker(), name) for name in _QUALITY})
    worker.withdrawn_at = timezone.now()
    worker.goal = worker.quota = worker.answered
    worker.save()
    request_ratings(worker.gallery_id)
    audit.record(None, "worker.withdrew", worker)
