"""Grows a gallery to any size with generated features, labels and audit events."""

import hashlib
from pathlib import Path

import numpy as np
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone
from scipy.stats import zscore

from foundation.jobs.queue import finishing_jobs
from labelling.crowd.importing import store_simulated
from labelling.training import snapshots
from records.accounts import audit
from records.accounts.models import AuditEvent, AuditHead
from records.gallery.enrolment import encode_jpeg
from records.gallery.galleries import next_revision
from records.gallery.models import Embedding, Gallery, Measurement, Photo, Subject
from records.gallery.vectors import subject_features
from semface_core import arrays
from semface_core.attributes import COLUMN, FACIAL_KEYS
from semface_core.ratings import simulate
from semface_core.vision.packs import unit

BATCH = 5000
USUAL_SIZE, USUAL_LABELLED, USUAL_LABELS, USUAL_AUDIT_EVENTS = 400, 100, 20_000, 10_000
STAND_IN = encode_jpeg(np.zeros((20, 16, 3), np.uint8))


def grow(gallery: Gallery, size: int) -> None:
    """Past the usual size, the gallery gets ten times the usual labels and audit events."""
    rng, factor = np.random.default_rng(size), 1 if size <= USUAL_SIZE else 10
    add_subjects(gallery, size - gallery.subjects.count(), rng)
    add_audit_events(factor * USUAL_AUDIT_EVENTS - AuditEvent.objects.count())
    subject_ids = gallery.subjects.in_use().order_by("pk").values_list("pk", flat=True)
    # Some are always added, so that the next retrain has work to do.
    missing = max(factor * USUAL_LABELS - gallery.comparisons.count(), 200)
    with finishing_jobs():
        add_labels(list(subject_ids[: factor * USUAL_LABELLED]), gallery, missing, rng)


def _stand_in_file(field: str) -> str:
    """Written past the storage, which would wait for the disk after each of 800,000 files."""
    name = Photo._meta.get_field(field).upload_to(None, "")
    path = Path(default_storage.path(name))
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(STAND_IN)
    return name


def add_subjects(gallery: Gallery, count: int, rng: np.random.Generator) -> None:
    """Each new subject's features are a blend of two enrolled faces'. Its two image files are tiny."""
    photos = list(Photo.objects.filter(subject__gallery=gallery).select_related("measurement")[:100])
    features = arrays.load_stacked([bytes(photo.measurement.features) for photo in photos])
    stacked = {key: values.astype(np.float32) for key, values in features.items()}
    model = photos[0]
    embedding = model.embeddings.get()
    sha256 = hashlib.sha256(STAND_IN).hexdigest()
    first = gallery.subjects.count()
    for start in range(first, first + count, BATCH):
        size = min(BATCH, first + count - start)
        one, other = rng.integers(len(photos), size=(2, size))
        share = rng.random(size, np.float32)
        blended = {
            key: (values[one].T * share + values[other].T * (1 - share)).T.astype(features[key].dtype)
            for key, values in stacked.items()
        }
        vectors = unit(rng.normal(size=(size, len(embedding.vector) // 4)))
        with transaction.atomic():
            revision = next_revision(gallery.pk)
            subjects = Subject.objects.bulk_create(
                Subject(gallery=gallery, name=f"generated-{start + row:06}", role="search", revision=revision)
                for row in range(size)
            )
            new = Photo.objects.bulk_create(
                Photo(
                    subject=subject,
                    sha256=sha256,
                    original=_stand_in_file("original"),
                    portrait=_stand_in_file("portrait"),
                )
                for subject in subjects
            )
            Measurement.objects.bulk_create(
                Measurement(
                    photo=photo,
                    version=model.measurement.version,
                    geometry=model.measurement.geometry,
                    features=arrays.dump({key: values[row] for key, values in blended.items()}),
                )
                for row, photo in enumerate(new)
            )
            Embedding.objects.bulk_create(
                Embedding(photo=photo, model=embedding.model, vector=vector.tobytes())
                for photo, vector in zip(new, vectors, strict=True)
            )


def add_labels(subject_ids: list[int], gallery: Gallery, count: int, rng: np.random.Generator) -> None:
    """Simulated workers, whose truth is what the published run makes of each face."""
    truth = snapshots.rate(snapshots.published(gallery).run, subject_features(subject_ids)).mean
    each = count // len(FACIAL_KEYS)
    labels = {key: simulate.comparisons(zscore(truth[:, COLUMN[key]]), each, rng) for key in FACIAL_KEYS}
    store_simulated(gallery, subject_ids, labels)


@transaction.atomic
def add_audit_events(count: int) -> None:
    head = AuditHead.objects.get()
    events = []
    for _ in range(count):
        head.sequence += 1
        event = AuditEvent(head.sequence, timezone.now(), action="user.signed_in", details="{}")
        event.digest = head.digest = audit.digest_of(event, previous=head.digest)
        events.append(event)
    AuditEvent.objects.bulk_create(events)
    head.save()
