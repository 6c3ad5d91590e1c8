"""Which run's signatures are searched."""

import math
from statistics import fmean

from django.db import transaction
from django.dispatch import Signal

from labelling.training.models import Method, Run
from records.accounts import audit
from records.accounts.models import AuditEvent, User
from records.gallery.models import Gallery
from semface_core.errors import RefusedInputError

TOLERATED_DROP = 0.03
STANDARD_ERRORS = 2
WITHDRAWN = "training_data.withdrawn"

run_published = Signal()
"""Sent with `gallery_id`, inside the transaction that published one of its runs."""


def withdrawals(gallery: Gallery) -> int:
    """How often labels or people were taken out of its training. A fit that spans one must start over."""
    return AuditEvent.objects.filter(target=audit.reference_to(gallery), action=WITHDRAWN).count()


def can_rate(run: Run) -> bool:
    """Whether the run's models can still rate new faces."""
    return not (run.is_retired or run.is_outdated)


@transaction.atomic
def publish(run: Run, *, by: User | None = None) -> None:
    """Also rolls back, given an earlier run. Faces enrolled since that run are rated by its models.

    A roll back holds until someone publishes the newest run.
    """
    Gallery.objects.select_for_update(no_key=True).get(pk=run.gallery_id)
    run.refresh_from_db()
    if not can_rate(run):
        raise RefusedInputError(
            "This run is from an earlier version, or was fitted to data that has since been erased or "
            "withdrawn. Retrain instead."
        )
    Run.objects.filter(gallery=run.gallery_id, is_published=True).update(
        is_published=False, is_rolled_back_to=False
    )
    run.is_published, run.held_back = True, ""
    run.is_rolled_back_to = Run.objects.filter(gallery=run.gallery_id, pk__gt=run.pk).exists()
    run.save(update_fields=["is_published", "is_rolled_back_to", "held_back"])
    run_published.send(Run, gallery_id=run.gallery_id)
    audit.record(by, "run.published", run, gallery=run.gallery_id)


def publish_unless_worse(run: Run, *, by: User | None = None) -> None:
    run.held_back = why_held_back(run)
    if run.held_back:
        run.save(update_fields=["held_back"])
    else:
        publish(run, by=by)


def why_held_back(run: Run) -> str:
    current = Run.objects.filter(gallery=run.gallery_id, is_published=True).first()
    if not (current and can_rate(current)):
        return ""
    if current.is_rolled_back_to:
        return f"The gallery was rolled back to run {current.pk}."
    return why_worse(run, current)


def why_worse(run: Run, current: Run) -> str:
    """Empty unless held-out accuracy fell by more than chance explains, on the attributes that both have."""
    new, old = run.held_out.get(Method.BAYES, {}), current.held_out.get(Method.BAYES, {})
    shared = new.keys() & old.keys()
    if not shared:
        return ""
    new_share, old_share = fmean(new[key] for key in shared), fmean(old[key] for key in shared)
    # A share's variance is at most 1/4 over the number of labels.
    variance = sum(0.25 / one.labels_per_attribute[key] for one in (run, current) for key in shared)
    if old_share - new_share <= max(TOLERATED_DROP, STANDARD_ERRORS * math.sqrt(variance) / len(shared)):
        return ""
    return f"Accuracy on held-out people fell from {old_share:.1%} in run {current.pk} to {new_share:.1%}."
