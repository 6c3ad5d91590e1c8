"""The faces that witnesses compare with: a gallery's own, or the shipped ones where it has too few."""

import hashlib

from django.core.files.base import ContentFile
from django.db import transaction

from foundation.jobs.models import Job, Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import Progress, job, no_progress
from records.accounts import audit
from records.gallery.enrolment import encode_jpeg
from records.gallery.galleries import next_revision
from records.gallery.models import Embedding, Gallery, Measurement, Photo, Subject, SubjectQuerySet
from records.gallery.remeasuring import embed_with
from records.gallery.signals import subjects_changed
from semface_core import arrays
from semface_core.synthetic import stock
from semface_core.vision.packs import identity_model_id

REFERENCES_NEEDED = 10
SHIPPED, DRAWN = "synthetic-face-", "synthetic-reference-"
"""How the keys begin of the shipped references, and of the drawn ones that an earlier release gave."""


def reference_faces(gallery: Gallery) -> SubjectQuerySet:
    references = Subject.objects.filter(gallery=gallery).references()
    own = references.filter(is_synthetic=False)
    if own.count() >= REFERENCES_NEEDED:
        return own
    current = references.exclude(is_synthetic=True, key__startswith=DRAWN)
    return current if current.count() >= REFERENCES_NEEDED else references


def lacks_references(gallery: Gallery) -> bool:
    return reference_faces(gallery).count() < REFERENCES_NEEDED


def add_synthetic_references(gallery: Gallery, progress: Progress = no_progress) -> None:
    """Does nothing where there are enough without the drawn ones."""
    if reference_faces(gallery).exclude(is_synthetic=True, key__startswith=DRAWN).count() < REFERENCES_NEEDED:
        add_shipped_faces(gallery, stock.REFERENCES, Subject.Role.REFERENCE, progress=progress)


def add_shipped_faces(
    gallery: Gallery, numbers: range, role: str, *, prefix: str = SHIPPED, progress: Progress = no_progress
) -> dict[str, stock.StockFace]:
    """Enrol those that the gallery lacks, without running a model. Returns them all by key."""
    progress(0, 0, "Adding synthetic faces")
    faces = {f"{prefix}{place:03}": face for place, face in enumerate(stock.load(numbers), start=1)}
    portraits = {key: encode_jpeg(face.image) for key, face in faces.items()}
    with transaction.atomic():
        revision = next_revision(gallery.pk)
        present = set(gallery.subjects.filter(key__in=faces).values_list("key", flat=True))
        subjects = Subject.objects.bulk_create(
            Subject(gallery=gallery, key=key, name=key, role=role, is_synthetic=True, revision=revision)
            for key in faces
            if key not in present
        )
        added = [faces[subject.key] for subject in subjects]
        photos = Photo.objects.bulk_create(
            Photo(
                subject=subject,
                sha256=hashlib.sha256(face.picture).hexdigest(),
                original=ContentFile(face.picture, "original"),
                portrait=ContentFile(portraits[subject.key], "portrait"),
                quality=face.quality,
            )
            for subject, face in zip(subjects, added, strict=True)
        )
        Measurement.objects.bulk_create(
            Measurement(
                photo=photo,
                version=face.features_version,
                geometry=arrays.dump(face.geometry),
                features=arrays.dump(face.features),
            )
            for photo, face in zip(photos, added, strict=True)
        )
        if gallery.pack == stock.PACK:
            Embedding.objects.bulk_create(
                Embedding(photo=photo, model=identity_model_id(stock.PACK), vector=face.identity.tobytes())
                for photo, face in zip(photos, added, strict=True)
            )
        subjects_changed.send(Gallery, gallery_id=gallery.pk)
        audit.record(None, "gallery.enrolled", gallery, photos=len(photos))
    if gallery.pack != stock.PACK:
        embed_with(gallery, gallery.pack, progress)
    return faces


@job(Queue.TRAINING)
def make_reference_faces(progress: Progress, gallery_id: int) -> None:
    if gallery := Gallery.objects.filter(pk=gallery_id).first():
        add_synthetic_references(gallery, progress)


def request_references(gallery: Gallery) -> Job:
    return enqueue(make_reference_faces, key=f"references:{gallery.pk}", gallery_id=gallery.pk)
