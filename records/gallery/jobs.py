from datetime import timedelta

from django.utils import timezone

from records.gallery import duplicates, references, remeasuring, uploads
from records.gallery.models import Enrolment, Gallery, Subject
from records.jobs.models import Job, Queue
from records.jobs.queue import enqueue
from records.jobs.registry import Progress, job

KEEP_REPORTS = timedelta(days=30)


@job(Queue.BULK)
def enrol_photos(progress: Progress, enrolment_id: int) -> None:
    if enrolment := Enrolment.objects.filter(pk=enrolment_id).first():
        uploads.finish_enrolment(enrolment, progress)
        if references.lacks_references(enrolment.gallery):
            request_references(enrolment.gallery)


@job(Queue.QUICK)
def look_for_duplicates(progress: Progress, subject_id: int) -> None:
    """A job, because it reads every identity vector of the gallery."""
    if subject := Subject.objects.filter(pk=subject_id).first():
        duplicates.flag_duplicates(subject.gallery, [subject.pk])


@job(Queue.TRAINING)
def make_reference_faces(progress: Progress, gallery_id: int) -> None:
    if gallery := Gallery.objects.filter(pk=gallery_id).first():
        references.add_synthetic_references(gallery, progress)


def request_references(gallery: Gallery) -> Job:
    return enqueue(make_reference_faces, key=f"references:{gallery.pk}", gallery_id=gallery.pk)


@job(Queue.BULK)
def switch_pack(progress: Progress, gallery_id: int, pack: str) -> None:
    if gallery := Gallery.objects.filter(pk=gallery_id).first():
        remeasuring.embed_with(gallery, pack, progress)


@job(Queue.BULK, every=timedelta(days=1))
def forget_old_uploads(progress: Progress) -> None:
    """Reports name files, refused ones too, and a failed batch still holds its photos."""
    old = Enrolment.objects.filter(created_at__lt=timezone.now() - KEEP_REPORTS)
    old.exclude(job__state__in=Job.UNFINISHED).delete()
