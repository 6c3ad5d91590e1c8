"""Running the models again over stored originals: for another pack, or after an upgrade."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from django.db import transaction
from django.db.models import Q, QuerySet

from foundation.files import read_stored
from foundation.jobs.models import Job, Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import Progress, job
from records.accounts import audit
from records.accounts.models import User
from records.gallery.enrolment import measurement_of
from records.gallery.galleries import mark_changed, next_revision
from records.gallery.models import Embedding, Gallery, Measurement, Photo, Subject
from records.gallery.vectors import current_features
from semface_core import arrays
from semface_core.errors import RefusedInputError, SemFaceError
from semface_core.vision.packs import FEATURES_VERSION, identity_model_id

if TYPE_CHECKING:
    from semface_core.vision.analysis import AnalysedFace

BATCH = 200

logger = logging.getLogger(__name__)


def start_pack_switch(gallery: Gallery, pack: str, *, by: User | None = None) -> Job:
    with transaction.atomic():
        job = enqueue(switch_pack, key=pack_job_key(gallery), by=by, gallery_id=gallery.pk, pack=pack)
        audit.record(by, "gallery.pack_chosen", gallery, pack=pack)
    return job


def pack_job_key(gallery: Gallery) -> str:
    return f"pack:{gallery.pk}"


@job(Queue.BULK)
def switch_pack(progress: Progress, gallery_id: int, pack: str) -> None:
    if gallery := Gallery.objects.filter(pk=gallery_id).first():
        embed_with(gallery, pack, progress)


def embed_with(gallery: Gallery, pack: str, progress: Progress) -> None:
    """Give every photo the pack's vector, then switch. Searches use the old pack until that moment."""
    from semface_core.vision.analysis import embed_photos

    model = identity_model_id(pack)
    photos = Photo.objects.filter(subject__gallery=gallery)
    lacking = photos.exclude(embeddings__model=model)
    done, total = 0, lacking.count()
    while True:
        with transaction.atomic():
            next_revision(gallery.pk)
            batch = list(lacking[:BATCH])
            if not batch:
                Gallery.objects.filter(pk=gallery.pk).update(pack=pack)
                Embedding.objects.filter(photo__in=photos).exclude(model=model).delete()
                return
        for photo, vector in zip(batch, embed_photos(_originals(batch), pack), strict=True):
            if isinstance(vector, RefusedInputError):
                raise _unreadable(photo, vector)
            Embedding.objects.create(photo=photo, model=model, vector=vector.astype(np.float32).tobytes())
            done += 1
            progress(done, max(total, done), "Embedding the gallery")


def request_measuring(gallery: Gallery) -> None:
    """Does nothing unless an earlier version measured some of the gallery's photos."""
    # Asked without a join first, so that the index answers without a look at every photo.
    if _outdated().exists() and _outdated_photos(gallery).exists():
        enqueue(measure_again, key=f"measuring:{gallery.pk}", gallery_id=gallery.pk)


@job(Queue.BULK)
def measure_again(progress: Progress, gallery_id: int) -> None:
    if gallery := Gallery.objects.filter(pk=gallery_id).first():
        renew_outdated_measurements(gallery, progress)


def renew_outdated_measurements(gallery: Gallery, progress: Progress) -> None:
    """Reference faces go first, since every comparison leans on them. Each batch is published as it ends."""
    outdated = _outdated_photos(gallery)
    references = outdated.filter(subject__role=Subject.Role.REFERENCE)
    done, total = 0, outdated.count()
    while batch := list(references[:BATCH] or outdated[:BATCH]):
        from semface_core.vision.analysis import analyse_photos

        renewed = []
        for photo, face in zip(batch, analyse_photos(_originals(batch)), strict=True):
            if earlier := Measurement.objects.filter(photo=photo).first():
                renewed.append(_renewed(photo, earlier, face))
            done += 1
            progress(done, max(total, done), "Measuring photos with the new models")
        with transaction.atomic():
            # Looked up again, since a photo may have moved to another record meanwhile.
            mark_changed(gallery.pk, Subject.objects.filter(photos__in=batch).values_list("pk", flat=True))
            # Only an update, so that the measurement of someone erased meanwhile does not come back.
            Measurement.objects.bulk_update(renewed, ["version", "geometry", "features"])


def _outdated() -> QuerySet[Measurement]:
    return Measurement.objects.filter(Q(version__lt=FEATURES_VERSION) | Q(version__gt=FEATURES_VERSION))


def _outdated_photos(gallery: Gallery) -> QuerySet[Photo]:
    """A restricted person's photos wait until they are released."""
    return Photo.objects.filter(subject__in=gallery.subjects.in_use(), measurement__in=_outdated())


def _renewed(photo: Photo, earlier: Measurement, face: "AnalysedFace | RefusedInputError") -> Measurement:
    features = current_features(earlier.version, earlier.features)
    if isinstance(face, RefusedInputError):
        # A photo that was accepted once stays searchable by what was measured then.
        logger.warning("The stored photo %s keeps its earlier measurement: %s", photo.pk, face)
        earlier.version, earlier.features = FEATURES_VERSION, features
        return earlier
    # Face recognition reads this one, and its stored searches must replay.
    unchanged = {"structure": arrays.load(features)["structure"]}
    return measurement_of(photo, replace(face, features={**face.features, **unchanged}))


def _originals(photos: list[Photo]) -> Iterator[bytes]:
    return (read_stored(photo.original) for photo in photos)


def _unreadable(photo: Photo, cause: RefusedInputError) -> SemFaceError:
    return SemFaceError(
        f"The stored photo {photo.pk} of subject number {photo.subject_id} is unusable: {cause}"
    )
