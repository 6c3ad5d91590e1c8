"""A training run: from labels and stored features to a stored snapshot."""

import hashlib
import math
import time
from collections.abc import Mapping

import numpy as np
from django.core.files.base import ContentFile
from django.db import transaction
from django.db.models import Max

from foundation.jobs.registry import Progress, no_progress
from foundation.jobs.runner import TryAgainError
from labelling.training import publishing, rating, snapshots
from labelling.training.labels import labels_fingerprint, training_labels
from labelling.training.models import Method, Run
from records.accounts.models import User
from records.gallery.models import Gallery, Subject
from records.gallery.vectors import batches, subject_features
from semface_core import arrays
from semface_core.estimation.version import ESTIMATOR_VERSION
from semface_core.types import Ints
from semface_core.vision.packs import FEATURES_VERSION

SEED = 2017
UNLABELLED_OPPONENTS = 1000
"""The paper's method rates faces by Elo games among themselves, so it is given unlabelled ones too."""


def train(gallery: Gallery, *, by: User | None = None, progress: Progress = no_progress) -> Run:
    """Fit both methods, rate every face, and publish unless the fit is clearly worse than the published one.

    If the last run had the same inputs, that run is returned instead.
    """
    started = time.monotonic()
    progress(0, 0, "Reading the labels")
    revision, withdrawals = rating.current_revision(gallery), publishing.withdrawals(gallery)
    labels_version = labels_fingerprint(gallery)
    labelled, comparisons = training_labels(gallery)
    fitted = np.concatenate([labelled, _companions(gallery, labelled)])
    fingerprint = _fingerprint(labels_version, fitted.tolist())
    last = gallery.runs.order_by("pk").last()
    if last and last.fingerprint == fingerprint and not last.is_retired:
        current = gallery.runs.filter(is_published=True).first()
        if not (current and publishing.can_rate(current)):
            publishing.publish(last, by=by)
        return last

    features = subject_features(fitted.tolist())
    if not features.counts.all():
        raise rating.SubjectsVanishedError
    trained = {}
    for method in Method.values:
        progress(0, 0, f"Fitting the {method} method")
        trained[method] = snapshots.estimator(method).train(
            features, comparisons, np.random.default_rng(SEED)
        )
    del features

    models = {method: result.model for method, result in trained.items()}
    known = rating.Known(fitted, {method: result.signatures for method, result in trained.items()})
    part = rating.rate_subjects(gallery.subjects.in_use(), models, progress, known)
    stored = {f"{method}.{key}": array for method, model in models.items() for key, array in model.items()}
    run = Run(
        gallery=gallery,
        requested_by=by,
        fingerprint=fingerprint,
        features_version=FEATURES_VERSION,
        estimator_version=ESTIMATOR_VERSION,
        label_count=sum(map(len, comparisons.values())),
        labelled_subject_count=len(labelled),
        labels_per_attribute={key: len(labels) for key, labels in comparisons.items()},
        held_out={method: _finite(result.held_out) for method, result in trained.items()},
        seconds=time.monotonic() - started,
    )
    run.models_file.save("models", ContentFile(arrays.dump({"subject_ids": fitted, **stored})), save=False)
    snapshot = rating.write_part(
        part, revision=revision, is_whole=True, searchable_count=part["searchable"].sum()
    )
    with transaction.atomic():
        rating.lock_and_confirm(gallery, part, files=[run.models_file, snapshot.file])
        if publishing.withdrawals(gallery) != withdrawals:
            run.models_file.delete(save=False)
            snapshot.file.delete(save=False)
            raise TryAgainError("Labels or people were withdrawn while the work ran.")
        run.save()
        snapshot.run = run
        snapshot.save()
        publishing.publish_unless_worse(run, by=by)
    return run


def _companions(gallery: Gallery, labelled: Ints) -> Ints:
    """Unlabelled subjects for the fit: references first, then the others in order of enrolment."""
    subjects = gallery.subjects.in_use().order_by("pk").values_list("pk", flat=True)
    enough = len(labelled) + UNLABELLED_OPPONENTS
    references = list(subjects.filter(role=Subject.Role.REFERENCE)[:enough])
    others = list(subjects.exclude(role=Subject.Role.REFERENCE)[:enough])
    candidates = np.array(references + others, np.int64)
    return candidates[~np.isin(candidates, labelled)][:UNLABELLED_OPPONENTS]


def _fingerprint(labels_version: str, fitted: list[int]) -> str:
    changes = [
        Subject.objects.filter(pk__in=batch).aggregate(last=Max("revision")) for batch in batches(fitted)
    ]
    inputs = (labels_version, fitted, changes, FEATURES_VERSION, ESTIMATOR_VERSION)
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def _finite(shares: Mapping[str, float]) -> dict[str, float]:
    return {key: float(share) for key, share in shares.items() if math.isfinite(share)}
