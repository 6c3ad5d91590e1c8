"""The faces that witnesses compare with: a gallery's own, or synthetic ones where it has too few."""

import io
from functools import partial

import numpy as np

from foundation.jobs.models import Job, Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import Progress, job, no_progress
from records.gallery.enrolment import encode_jpeg, enrol
from records.gallery.models import Gallery, Subject, SubjectQuerySet
from records.gallery.sources import Entry

REFERENCES_NEEDED = 10
SYNTHETIC_REFERENCES = 40


def reference_faces(gallery: Gallery) -> SubjectQuerySet:
    references = Subject.objects.filter(gallery=gallery).references()
    own = references.filter(is_synthetic=False)
    return own if own.count() >= REFERENCES_NEEDED else references


def lacks_references(gallery: Gallery) -> bool:
    return reference_faces(gallery).count() < REFERENCES_NEEDED


def add_synthetic_references(gallery: Gallery, progress: Progress = no_progress) -> None:
    """Does nothing where there are enough. The seed is fixed, so one call can finish another's work."""
    names = [f"synthetic-reference-{number:02}" for number in range(1, SYNTHETIC_REFERENCES + 1)]
    present = set(gallery.subjects.filter(key__in=names).values_list("key", flat=True))
    if len(present) == len(names) or not (present or lacks_references(gallery)):
        return
    from semface_core import synthetic

    faces = synthetic.reference_faces(SYNTHETIC_REFERENCES, np.random.default_rng(synthetic.REFERENCE_SEED))

    def open_photo(face: synthetic.Face) -> io.BytesIO:
        return io.BytesIO(encode_jpeg(face.photo))

    entries = [
        Entry(name, name, Subject.Role.REFERENCE, partial(open_photo, face), is_synthetic=True)
        for name, face in zip(names, faces, strict=True)
        if name not in present
    ]
    enrol(
        gallery,
        entries,
        progress=lambda done, total, message="": progress(done, total, "Making reference faces"),
    )


@job(Queue.TRAINING)
def make_reference_faces(progress: Progress, gallery_id: int) -> None:
    if gallery := Gallery.objects.filter(pk=gallery_id).first():
        add_synthetic_references(gallery, progress)


def request_references(gallery: Gallery) -> Job:
    return enqueue(make_reference_faces, key=f"references:{gallery.pk}", gallery_id=gallery.pk)
