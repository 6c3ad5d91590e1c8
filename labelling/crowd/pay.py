"""What workers have earned, and the files that pay them. Quality and exclusion play no part."""

import re
from decimal import Decimal

from django.db import transaction
from django.db.models import Sum
from django.http import HttpResponse
from django.utils.translation import gettext as _

from labelling.crowd import leases
from labelling.crowd.models import CENT, Assignment, Payment, Payout, Study, Worker
from records.accounts import audit
from records.accounts.models import User
from semface_core.errors import RefusedInputError

PAYMENTS_PER_FILE = 200
"""The most participants that Prolific pays in one request."""
_PROLIFIC_ID = re.compile(r"[0-9a-fA-F]{24}")


def amounts_due(study: Study) -> list[tuple[Worker, Decimal]]:
    """What no payment file holds yet. On Prolific that is the bonus: all but the study's own reward."""
    due: list[tuple[Worker, Decimal]] = []
    for worker in study.workers.real().annotate(paid=Sum("payments__amount", default=0)).order_by("pk"):
        amount = study.pay_for(worker.answered) - worker.paid
        if study.on_prolific and not _PROLIFIC_ID.fullmatch(worker.platform_id):
            # Someone trying the link out. Prolific would refuse the whole file for their id.
            continue
        if study.on_prolific and worker.has_whole_batch:
            amount -= study.batch_pay
        elif study.on_prolific and study.state != Study.State.CLOSED and not worker.withdrawn_at:
            # They may yet complete the batch and get the reward for it.
            continue
        if amount > 0:
            due.append((worker, amount.quantize(CENT)))
    return due


@transaction.atomic
def make_payout(study: Study, *, by: User | None = None) -> Payout:
    """One file, for one of Prolific's studies. Whatever it leaves stays due."""
    study = leases.locked(study.pk)
    due = amounts_due(study)
    if not due:
        raise RefusedInputError(_("Nothing is due that is not already in a payment file."))
    payout = study.payouts.create(platform_study=due[0][0].platform_study)
    due = [each for each in due if each[0].platform_study == payout.platform_study][:PAYMENTS_PER_FILE]
    Payment.objects.bulk_create(
        Payment(payout=payout, worker=worker, amount=amount) for worker, amount in due
    )
    if study.on_prolific:
        # A late answer could complete a batch that has just been paid for, and earn the reward as well.
        unfinished = [worker for worker, _amount in due if not worker.has_whole_batch]
        Assignment.objects.filter(worker__in=unfinished, outcome=None).delete()
    audit.record(by, "payout.made", payout, workers=len(due), total=sum(amount for _worker, amount in due))
    return payout


@transaction.atomic
def set_left_out(payout: Payout, platform_id: str, *, left_out: bool = True, by: User | None = None) -> None:
    """Take an id that Prolific does not know out of the file, or put it back."""
    payments = payout.payments.filter(worker__platform_id__iexact=platform_id.strip())
    if not (platform_id.strip() and payments.update(is_left_out=left_out)):
        raise RefusedInputError(_("That Prolific ID is not in this payment file."))
    audit.record(by, "payout.changed", payout, left_out=left_out)


def payment_file(payout: Payout, *, by: User | None = None) -> HttpResponse:
    """`id,amount` with no header. The id is Prolific's, or else the code on the worker's last page."""
    payments = payout.payments.filter(is_left_out=False).select_related("worker").order_by("pk")
    lines = [f"{each.worker.platform_id or each.worker.name},{each.amount:.2f}\n" for each in payments]
    audit.record(by, "payout.exported", payout)
    headers = {"Content-Disposition": f'attachment; filename="{payout.file_name}"'}
    return HttpResponse("".join(lines), content_type="text/csv; charset=utf-8", headers=headers)
