"""A mock witness's way through a trial: join, look, wait, be interviewed."""

import random
from collections import Counter

from django.db import transaction
from django.db.models import Count
from django.utils import timezone
from django.utils.translation import gettext as _

from foundation.locks import alone
from labelling.training import snapshots
from records.accounts import audit
from records.accounts.models import User
from records.gallery.models import Gallery, Photo
from retrieval.interviews import keys, planning
from retrieval.interviews.models import Witness
from retrieval.interviews.showing import data_url
from retrieval.memory.models import Condition, MemoryStudy, Trial
from retrieval.memory.studies import require_research
from semface_core.errors import SemFaceError

DEMO_EXPOSURE_SECONDS = 12
FEWEST_FACES = 2


class TrialError(SemFaceError):
    pass


@transaction.atomic
def join(study: MemoryStudy) -> str:
    """The participant has consented. Returns the key of their own link."""
    study.refresh_from_db(from_queryset=MemoryStudy.objects.select_for_update(no_key=True))
    if not study.is_recruiting:
        raise TrialError(_("This study is not taking new participants."))
    study.places_taken += 1
    study.save(update_fields=["places_taken"])
    return _start(study.gallery, *_assign(study), study=study)


def try_demo(gallery: Gallery, *, form: str, by: User) -> str:
    if not gallery.is_demo:
        raise TrialError(_("Only the demo gallery can be tried this way. Set up a memory study instead."))
    planning.require_references(gallery)
    with transaction.atomic():
        return _start(gallery, Condition(form, DEMO_EXPOSURE_SECONDS, 0), True, tried_by=by)


def _assign(study: MemoryStudy) -> tuple[Condition, bool]:
    """One of the emptiest conditions at random, and whether the target is present, kept near its share."""
    joined: Counter[Condition] = Counter()
    absent: Counter[Condition] = Counter()
    cells = study.trials.values_list("form", "exposure_seconds", "delay_minutes", "target_present")
    for form, exposure, delay, present, count in cells.annotate(count=Count("pk")):
        joined[Condition(form, exposure, delay)] += count
        absent[Condition(form, exposure, delay)] += 0 if present else count
    condition = min(study.conditions, key=lambda condition: (joined[condition], random.random()))
    owed = (joined[condition] + 1) * study.absent_percent / 100 - absent[condition]
    return condition, random.random() >= owed


def _start(gallery: Gallery, condition: Condition, present: bool, **owner: MemoryStudy | User) -> str:
    require_research(gallery)
    rated = snapshots.load(snapshots.published(gallery)).searchable_ids
    # The snapshot may lag behind a restriction, so draw a few and let the database choose among them.
    drawn = rated[random.sample(range(len(rated)), min(len(rated), 20))].tolist()
    targets = list(gallery.subjects.searchable().filter(pk__in=drawn))
    if len(targets) < FEWEST_FACES:
        raise TrialError(_("The gallery has too few searchable faces."))
    key = keys.new_key()
    trial = Trial.objects.create(
        gallery=gallery,
        witness=Witness.objects.create(),
        key_digest=keys.digest_of(key),
        target=random.choice(targets),
        target_present=present,
        **vars(condition),
        **owner,
    )
    audit.record(trial.tried_by, "trial.started", trial, study=trial.study_id)
    return key


@transaction.atomic
def expose(trial: Trial) -> str | None:
    """The target's portrait as a data URL, the first time only."""
    require_research(trial.gallery)
    photos = Photo.objects.filter(subject__in=trial.gallery.subjects.searchable().filter(pk=trial.target_id))
    if (photo := photos.order_by("created_at").first()) is None:
        raise TrialError(_("The face for this trial is no longer available."))
    now = timezone.now()
    if not Trial.objects.filter(pk=trial.pk, exposed_at=None).update(exposed_at=now):
        return None
    trial.exposed_at = now
    return data_url(photo)


@transaction.atomic
def open_interview(trial: Trial, key: str) -> None:
    """Afterwards the participant's key opens the witness's screen too."""
    trial.refresh_from_db(from_queryset=Trial.objects.select_for_update(no_key=True))
    if not trial.exposed_at or (trial.delay_minutes and trial.seconds_to_wait):
        raise TrialError(_("It is not time for the interview yet."))
    if trial.interview is None:
        trial.interview = planning.plan_mock_interview(
            gallery=trial.gallery, form=trial.form, witness=trial.witness, by=trial.tried_by
        )
        trial.save(update_fields=["interview"])
    planning.lock(trial.interview)
    planning.set_link(trial.interview, key)


@alone()
def withdraw(trial: Trial) -> None:
    """Delete the trial and everything that the participant said."""
    reference = audit.reference_to(trial)
    trial.delete()
    audit.record(None, "trial.withdrawn", trial=reference)
