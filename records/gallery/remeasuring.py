"""Running the models again over stored originals: for another pack, or after an upgrade."""

from collections.abc import Iterator

import numpy as np
from django.db import transaction
from django.db.models import Q

from foundation.files import read_stored
from foundation.jobs.models import Job, Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import Progress, job
from records.accounts import audit
from records.accounts.models import User
from records.gallery.enrolment import measurement_of
from records.gallery.galleries import mark_changed, next_revision
from records.gallery.models import Embedding, Gallery, Measurement, Photo
from semface_core.errors import RefusedInputError, SemFaceError
from semface_core.vision.packs import FEATURES_VERSION, identity_model_id

BATCH = 200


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


def renew_outdated_measurements(gallery: Gallery, progress: Progress) -> None:
    # Two ranges and no join, so that the index answers without a look at every photo.
    other_version = Measurement.objects.filter(
        Q(version__lt=FEATURES_VERSION) | Q(version__gt=FEATURES_VERSION)
    )
    if not other_version.exists():
        return
    outdated = Photo.objects.filter(subject__gallery=gallery, measurement__in=other_version)
    done, total = 0, outdated.count()
    while done < total and (batch := list(outdated[:BATCH])):
        from semface_core.vision.analysis import analyse_photos

        for photo, face in zip(batch, analyse_photos(_originals(batch), gallery.pack), strict=True):
            if isinstance(face, RefusedInputError):
                raise _unreadable(photo, face)
            with transaction.atomic():
                mark_changed(gallery.pk, [photo.subject_id])
                measurement_of(photo, face).save()
            done += 1
            progress(done, total, "Measuring photos with the new models")


def _originals(photos: list[Photo]) -> Iterator[bytes]:
    return (read_stored(photo.original) for photo in photos)


def _unreadable(photo: Photo, cause: RefusedInputError) -> SemFaceError:
    return SemFaceError(
        f"The stored photo {photo.pk} of subject number {photo.subject_id} is unusable: {cause}"
    )
