"""The faces that witnesses compare with: a gallery's own, or the shipped ones where it has too few."""

import io
from functools import partial

from foundation.jobs.models import Job, Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import Progress, job, no_progress
from records.gallery.enrolment import enrol
from records.gallery.models import Gallery, Subject, SubjectQuerySet
from records.gallery.sources import Entry
from semface_core.synthetic import stock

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
    """Does nothing where there are enough without the drawn ones. One call can finish another's work."""
    in_use = reference_faces(gallery).exclude(is_synthetic=True, key__startswith=DRAWN)
    ends = [_key(SHIPPED, 1), _key(SHIPPED, len(stock.REFERENCES))]
    is_unfinished = list(gallery.subjects.filter(key__in=ends).values_list("key", flat=True)) == ends[:1]
    if is_unfinished or in_use.count() < REFERENCES_NEEDED:
        add_shipped_faces(gallery, stock.REFERENCES, Subject.Role.REFERENCE, progress=progress)


def add_shipped_faces(
    gallery: Gallery, numbers: range, role: str, *, prefix: str = SHIPPED, progress: Progress = no_progress
) -> list[Subject | None]:
    """Their subjects, in order. They were measured beforehand, so this takes seconds."""
    files = {_key(prefix, at): stock.path_of(number).read_bytes() for at, number in enumerate(numbers, 1)}
    results = enrol(
        gallery,
        [Entry(key, key, role, partial(io.BytesIO, file), is_synthetic=True) for key, file in files.items()],
        progress=lambda done, total, message="": progress(done, total, "Adding synthetic faces"),
        analyse=stock.analyse,
    )
    return [result.subject for result in results]


def _key(prefix: str, place: int) -> str:
    return f"{prefix}{place:03}"


@job(Queue.TRAINING)
def make_reference_faces(progress: Progress, gallery_id: int) -> None:
    if gallery := Gallery.objects.filter(pk=gallery_id).first():
        add_synthetic_references(gallery, progress)


def request_references(gallery: Gallery) -> Job:
    return enqueue(make_reference_faces, key=f"references:{gallery.pk}", gallery_id=gallery.pk)
