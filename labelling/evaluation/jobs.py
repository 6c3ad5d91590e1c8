"""Starting an evaluation, and the job that does it."""

from datetime import timedelta

import numpy as np
from django.db import transaction
from django.utils import timezone

from foundation.jobs.models import Job, Queue
from foundation.jobs.queue import cancel, enqueue
from foundation.jobs.registry import Progress, job
from labelling.crowd.labels import load, training_labels
from labelling.crowd.models import Worker
from labelling.evaluation.groups import Groups, read_groups
from labelling.evaluation.models import Evaluation, Membership
from records.accounts import audit
from records.accounts.models import User
from records.gallery.models import Gallery
from records.gallery.remeasuring import renew_outdated_measurements
from records.gallery.vectors import subject_features
from semface_core.errors import RefusedInputError, SemFaceError
from semface_core.evaluation.protocol import Protocol, require_labels

SEED = 2017
RETRY_WITHIN = timedelta(days=7)


def start_evaluation(
    gallery: Gallery, protocol: Protocol, *, groups_file: bytes | None = None, by: User | None = None
) -> Evaluation:
    if gallery.is_casework:
        raise RefusedInputError("Only a research gallery can be evaluated.")
    stored = load(gallery, only_counting=True)
    require_labels(len(stored.subject_pks), len(stored.by_attribute))
    groups = Groups([], {}, 0) if groups_file is None else read_groups(gallery, groups_file)
    with transaction.atomic():
        evaluation = Evaluation.objects.create(
            gallery=gallery,
            requested_by=by,
            method=protocol.method,
            folds=protocol.folds,
            trials=protocol.trials,
            groupings=groups.groupings,
            unknown_names=groups.unknown_names,
        )
        Membership.objects.bulk_create(
            (
                Membership(evaluation=evaluation, subject_id=pk, groups=own)
                for pk, own in groups.by_subject.items()
            ),
            batch_size=2000,
        )
        evaluation.job = enqueue(evaluate_gallery, by=by, evaluation_id=evaluation.pk)
        evaluation.save(update_fields=["job"])
        audit.record(
            by, "evaluation.started", evaluation, gallery_id=gallery.pk, grouped=len(groups.by_subject)
        )
    return evaluation


@transaction.atomic
def delete_evaluation(evaluation: Evaluation, *, by: User) -> None:
    if evaluation.job:
        cancel(evaluation.job)
    Evaluation.objects.filter(pk=evaluation.pk).delete()
    audit.record(by, "evaluation.deleted", evaluation)


@job(Queue.BULK)
def evaluate_gallery(progress: Progress, evaluation_id: int) -> None:
    from semface_core.evaluation.report import evaluate

    waiting = Evaluation.objects.filter(pk=evaluation_id, finished_at=None)
    evaluation = waiting.first()
    if evaluation is None:
        return
    gallery = evaluation.gallery
    progress(0, 0, "Reading the labels")
    renew_outdated_measurements(gallery, progress)
    subject_ids, labels = training_labels(gallery)
    subjects = subject_features(subject_ids.tolist())
    if not subjects.counts.all():
        raise SemFaceError("A labelled face was removed while the evaluation started. Try again.")
    memberships = dict(evaluation.memberships.values_list("subject", "groups"))
    groups = {
        grouping: [memberships[pk][place] if pk in memberships else "" for pk in subject_ids.tolist()]
        for place, grouping in enumerate(evaluation.groupings)
    }
    protocol = Protocol(evaluation.method, evaluation.folds, evaluation.trials)
    tables = evaluate(subjects, labels, protocol, np.random.default_rng(SEED), groups, progress)
    with transaction.atomic():
        waiting.update(
            tables=tables,
            finished_at=timezone.now(),
            face_count=len(subjects),
            label_count=sum(map(len, labels.values())),
            is_simulated=gallery.workers.filter(source=Worker.Source.SIMULATED).exists(),
        )
        evaluation.memberships.all().delete()


@job(Queue.QUICK, every=timedelta(days=1))
def drop_abandoned_evaluations(progress: Progress) -> None:
    """One that failed or was cancelled still holds people's groups."""
    stale = Evaluation.objects.filter(finished_at=None, created_at__lt=timezone.now() - RETRY_WITHIN)
    stale.exclude(job__state__in=Job.UNFINISHED).delete()
