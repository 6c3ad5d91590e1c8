"""Designing a study, opening, pausing and closing it, and deciding whose labels count."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from foundation.jobs.queue import enqueue
from labelling.crowd import leases
from labelling.crowd.jobs import draw_gold_pairs, request_ratings
from labelling.crowd.models import Study, Worker
from records.accounts import audit
from records.accounts.models import User
from records.gallery.expiry import require_unexpired
from records.gallery.models import Gallery, Subject
from semface_core.errors import RefusedInputError

DESIGN = (
    "title", "information", "attributes", "answers_wanted", "batch_size", "batches_per_worker", "batch_pay",
    "budget", "currency", "completion_code", "face_limit", "workers_per_address",
)  # fmt: skip
FIXED_ONCE_OPEN = ("attributes", "batch_size", "batch_pay", "currency", "face_limit")
"""Workers have agreed to these, and what they are owed is worked out from them."""
PROLIFIC_CURRENCIES = ("GBP", "USD")
MOVES: dict[str, tuple[str, ...]] = {
    Study.State.OPEN: (Study.State.DRAFT, Study.State.PAUSED),
    Study.State.PAUSED: (Study.State.OPEN,),
    Study.State.CLOSED: (Study.State.DRAFT, Study.State.OPEN, Study.State.PAUSED),
}
"""Each state, and those from which it can be reached."""


@transaction.atomic
def create_study(gallery: Gallery, *, by: User | None = None, **design: Any) -> Study:
    require_unexpired(gallery)
    study = Study(gallery=gallery, created_by=by, **{"attributes": list(gallery.attribute_keys), **design})
    _validate(study)
    study.save()
    audit.record(by, "study.created", study)
    return study


@transaction.atomic
def change_study(study: Study, *, by: User | None = None, **design: Any) -> Study:
    study = leases.locked(study.pk)
    was_on_prolific = study.on_prolific
    changes = {name: value for name, value in design.items() if value != getattr(study, name)}
    vars(study).update(changes)
    if study.state != Study.State.DRAFT:
        if fixed := [
            str(field.verbose_name)
            for field in Study._meta.fields
            if field.name in changes.keys() & FIXED_ONCE_OPEN
        ]:
            raise RefusedInputError(_("Once a study has opened, these cannot change: %s.") % ", ".join(fixed))
        if study.on_prolific != was_on_prolific:
            raise RefusedInputError(_("Once a study has opened, it cannot move to or from Prolific."))
    _validate(study)
    committed, affordable = leases.ledger(study).committed, study.answers_affordable
    if "budget" in changes and affordable is not None and affordable < committed:
        raise RefusedInputError(
            _("Workers have already earned or been promised %s. The budget cannot be less.")
            % study.pay_for(committed)
        )
    study.save(update_fields=list(changes))
    audit.record(by, "study.changed", study, fields=sorted(changes))
    return study


def move_study(study: Study, state: str, *, by: User | None = None) -> Study:
    """Open, pause or close it. A closed study stays closed, because unfinished batches are then paid."""
    with transaction.atomic():
        study = leases.locked(study.pk)
        if study.state == state:
            return study
        if study.state not in MOVES.get(state, ()):
            raise RefusedInputError(
                _("A study cannot go from %(old)s to %(new)s.") % {"old": study.state, "new": state}
            )
        if state == Study.State.OPEN:
            require_unexpired(study.gallery)
        if study.state == Study.State.DRAFT and state == Study.State.OPEN:
            _validate(study)
            _prepare(study)
        study.state = state
        study.save(update_fields=["state"])
        request_ratings(study.gallery_id)
        audit.record(by, f"study.{'opened' if state == Study.State.OPEN else state}", study)
    if state == Study.State.CLOSED:
        # After the commit: an answer locks its worker first and the study second.
        study.workers.update(address_digest="")
    return study


@transaction.atomic
def preview(study: Study, *, by: User | None = None) -> Worker:
    """A worker whose answers are never labels and cost nothing."""
    study = leases.locked(study.pk)
    if study.state == Study.State.DRAFT:
        _prepare(study)
    study.workers.filter(source=Worker.Source.PREVIEW).delete()
    worker = study.workers.create(gallery_id=study.gallery_id, source=Worker.Source.PREVIEW)
    audit.record(by, "study.previewed", study)
    return worker


@transaction.atomic
def set_standing(worker: Worker, standing: str, *, by: User | None = None) -> None:
    """Exclude a worker, give them full weight, or undo either. No label is deleted and no pay changes."""
    if standing not in Worker.Standing.values:
        raise RefusedInputError(_("A worker's standing is one of: %s.") % ", ".join(Worker.Standing.values))
    worker.standing = standing
    worker.save(update_fields=["standing"])
    request_ratings(worker.gallery_id)
    audit.record(by, f"worker.{standing}", worker)


def _prepare(study: Study) -> None:
    """Fix the faces that the link can show: references, crowd-only faces, then a sample of the others."""
    allowed = study.gallery.subjects.for_crowd().order_by("?").values_list("pk", flat=True)
    faces: list[int] = []
    for role in (Subject.Role.REFERENCE, Subject.Role.STUDY, Subject.Role.SEARCH):
        faces += allowed.filter(role=role)[: study.face_limit - len(faces)]
    if len(faces) < 2:
        raise RefusedInputError(_("The gallery needs at least two faces that the crowd may see."))
    study.faces.set(faces)
    enqueue(draw_gold_pairs, attributes=study.attributes)


def _validate(study: Study) -> None:
    asked = study.gallery.attribute_keys
    if not study.attributes:
        raise RefusedInputError(_("Choose at least one attribute."))
    if unknown := [str(key) for key in study.attributes if key not in asked]:
        raise RefusedInputError(_("This gallery does not ask about %s.") % ", ".join(unknown))
    study.attributes = [key for key in asked if key in study.attributes]
    try:
        study.full_clean()
    except ValidationError as error:
        causes = [f"{name}: {' '.join(messages)}" for name, messages in error.message_dict.items()]
        raise RefusedInputError(" ".join(causes)) from error
    if study.budget < study.batch_pay:
        raise RefusedInputError(_("The budget cap must cover at least one batch."))
    if study.on_prolific and study.state == Study.State.DRAFT and study.currency not in PROLIFIC_CURRENCIES:
        raise RefusedInputError(_("Prolific pays in GBP or USD. Choose the currency of your study there."))
    if study.on_prolific and not study.batch_pay:
        raise RefusedInputError(
            _("A study on Prolific is paid. Set the pay for a batch to its reward there.")
        )
