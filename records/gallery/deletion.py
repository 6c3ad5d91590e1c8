"""Deleting a gallery that is empty or was made by mistake."""

from django.db import transaction

from foundation.jobs.models import Job, Queue
from foundation.jobs.queue import enqueue
from foundation.jobs.registry import Progress, job
from records.accounts.models import User
from records.gallery import hooks
from records.gallery.models import Gallery
from semface_core.errors import RefusedInputError


@transaction.atomic
def request_deletion(gallery: Gallery, *, by: User | None = None) -> Job:
    if reason := hooks.reason_to_keep(gallery):
        raise RefusedInputError(reason)
    return enqueue(
        delete_gallery, key=f"deletion:{gallery.pk}", by=by, gallery_id=gallery.pk, user_id=by and by.pk
    )


@job(Queue.BULK)
def delete_gallery(progress: Progress, gallery_id: int, user_id: int | None) -> None:
    if gallery := Gallery.objects.filter(pk=gallery_id).first():
        hooks.erase_gallery(gallery, User.objects.filter(pk=user_id or 0).first(), progress)
