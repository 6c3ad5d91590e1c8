"""The only way that a face reaches a witness: a reference, after their own words, and logged."""

import io
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import transaction
from django.utils.translation import gettext as _

from foundation.files import read_stored
from records.gallery.models import Photo, Subject
from records.gallery.references import reference_faces
from retrieval.interviews.answers import subjects_by_face
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.models import Interview, ReferenceFace
from retrieval.interviews.planning import lock, require_unfinished

THUMBNAIL = (240, 300)


def require_described(interview: Interview) -> None:
    require_unfinished(interview)
    if not interview.is_described:
        raise InterviewError(_("Describe the person in your own words first."))


def has_faces(interview: Interview) -> bool:
    """False once the gallery has been emptied: the lack of questions then does not mean "finished"."""
    if interview.form == Interview.Form.TEN_FACES and interview.is_described:
        return bool(showable_faces(interview))
    return reference_faces(interview.gallery).exists()


def require_faces(interview: Interview) -> None:
    require_described(interview)
    if not has_faces(interview):
        raise InterviewError(_("The interview cannot go on, because its faces are no longer available."))


def showable_faces(interview: Interview) -> dict[int, int]:
    """Subject ids by face number, less any face that has since been erased, restricted or put in doubt."""
    faces = subjects_by_face(interview)
    showable = set(Subject.objects.references().filter(pk__in=faces.values()).values_list("pk", flat=True))
    return {number: subject_id for number, subject_id in faces.items() if subject_id in showable}


@contextmanager
def sending(
    interview: Interview, subject_ids: Sequence[int], *, small: bool = False
) -> Iterator[list[tuple[ReferenceFace, str]]]:
    """Each face with its portrait, in the transaction in which the caller must log that they were shown."""
    photos = Photo.objects.filter(subject__in=Subject.objects.references().filter(pk__in=subject_ids))
    first = {photo.subject_id: photo for photo in photos.order_by("-created_at")}
    portraits = {pk: data_url(first[pk], small=small) for pk in subject_ids if pk in first}
    with transaction.atomic():
        lock(interview)
        require_described(interview)
        if interview.paused_at:
            raise InterviewError(_("The interview is paused."))
        # One may have been erased while the pictures were read.
        present = set(Subject.objects.filter(pk__in=portraits).values_list("pk", flat=True))
        if not (shown := [pk for pk in portraits if pk in present]):
            raise InterviewError(_("That question cannot be shown again."))
        known = list(interview.faces.all())
        faces = {face.subject_id: face for face in known}
        new = ReferenceFace.objects.bulk_create(
            ReferenceFace(interview=interview, number=number, subject_id=pk)
            for number, pk in enumerate((pk for pk in shown if pk not in faces), start=len(known) + 1)
        )
        faces |= {face.subject_id: face for face in new}
        yield [(faces[pk], portraits[pk]) for pk in shown]


def data_url(photo: Photo, *, small: bool = False) -> str:
    """A face has no address of its own, so none can be fetched without being logged."""
    data = read_stored(photo.portrait)
    if small:
        from PIL import Image

        picture, file = Image.open(io.BytesIO(data)), io.BytesIO()
        picture.thumbnail(THUMBNAIL)
        picture.save(file, "JPEG", quality=80)
        data = file.getvalue()
    return "data:image/jpeg;base64," + b64encode(data).decode()
