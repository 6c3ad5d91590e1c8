"""Enrolment: from files to stored photos, measurements and identity vectors."""

import hashlib
import io
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from django.core.files.base import ContentFile
from django.db import transaction

from foundation.jobs.registry import Progress, no_progress
from records.accounts import audit
from records.accounts.models import User
from records.gallery import duplicates
from records.gallery.galleries import next_revision
from records.gallery.models import NAME_LENGTH, Embedding, FileReport, Gallery, Measurement, Photo, Subject
from records.gallery.signals import subjects_changed
from records.gallery.sources import Entry
from semface_core import arrays
from semface_core.errors import RefusedInputError
from semface_core.types import Image
from semface_core.vision.packs import FEATURES_VERSION, identity_model_id

if TYPE_CHECKING:
    from semface_core.vision.analysis import AnalysedFace

PORTRAIT_QUALITY = 90


@dataclass(frozen=True)
class Result:
    position: int
    entry: Entry
    outcome: FileReport.Outcome
    subject: Subject | None = None
    cause: str = ""


def enrol(
    gallery: Gallery,
    entries: Sequence[Entry],
    *,
    by: User | None = None,
    report: Callable[[Result], None] | None = None,
    progress: Progress = no_progress,
) -> list[Result]:
    """Enrol each usable photo and say what became of every entry. Repeating a batch adds nothing.

    `report` is called in the transaction that stores the photo.
    """
    results: list[Result] = []

    def conclude(result: Result) -> None:
        results.append(result)
        if report:
            report(result)

    progress(0, len(entries), "Enrolling")
    try:
        for position, data, face in _analysed(gallery, entries, conclude):
            try:
                if isinstance(face, RefusedInputError):
                    raise face
                with transaction.atomic():
                    conclude(_store(gallery, position, entries[position], data, face))
            except RefusedInputError as error:
                conclude(Result(position, entries[position], FileReport.Outcome.REFUSED, cause=str(error)))
            progress(len(results), len(entries), "Enrolling")
    finally:
        # Photos already known count too: a batch that was killed may have stored them and got no further.
        subjects = {result.subject for result in results if result.subject}
        if subjects:
            duplicates.flag_duplicates(
                gallery, [subject.pk for subject in subjects if not subject.is_synthetic]
            )
            with transaction.atomic():
                subjects_changed.send(Gallery, gallery_id=gallery.pk)
                added = sum(result.outcome == FileReport.Outcome.ENROLLED for result in results)
                audit.record(by, "gallery.enrolled", gallery, photos=added)
    return sorted(results, key=lambda result: result.position)


def _analysed(
    gallery: Gallery, entries: Sequence[Entry], conclude: Callable[[Result], None]
) -> Iterator[tuple[int, bytes, "AnalysedFace | RefusedInputError"]]:
    """Run the models on the entries that need them, concluding the others on the way."""
    from semface_core.vision.analysis import analyse_photos

    waiting: deque[tuple[int, bytes]] = deque()

    def new_files() -> Iterator[bytes]:
        for position, entry in enumerate(entries):
            try:
                subject = _existing_subject(gallery, entry)
                data = entry.read()
            except RefusedInputError as error:
                conclude(Result(position, entry, FileReport.Outcome.REFUSED, cause=str(error)))
                continue
            if subject and subject.photos.filter(sha256=hashlib.sha256(data).hexdigest()).exists():
                conclude(Result(position, entry, FileReport.Outcome.KNOWN, subject))
                continue
            waiting.append((position, data))
            yield data

    for face in analyse_photos(new_files(), gallery.pack):
        yield *waiting.popleft(), face


def _existing_subject(gallery: Gallery, entry: Entry) -> Subject | None:
    if not entry.subject or len(entry.subject) > NAME_LENGTH or "\0" in entry.subject:
        raise RefusedInputError(f"A subject's name needs 1 to {NAME_LENGTH} printable characters.")
    subject = gallery.subjects.select_related("merged_into").filter(key=entry.subject).first()
    if subject is None:
        return None
    if subject.role != entry.role:
        raise RefusedInputError(
            f"This subject is enrolled with the role {subject.role}, which cannot change."
        )
    subject = subject.merged_into or subject
    if subject.is_restricted:
        raise RefusedInputError("This subject's record is restricted.")
    return subject


def _store(gallery: Gallery, position: int, entry: Entry, data: bytes, face: "AnalysedFace") -> Result:
    revision = next_revision(gallery.pk)
    sha256 = hashlib.sha256(data).hexdigest()
    subject = _existing_subject(gallery, entry)
    if subject is None:
        subject = Subject(
            gallery=gallery, name=entry.subject, role=entry.role, is_synthetic=entry.is_synthetic
        )
    elif subject.photos.filter(sha256=sha256).exists():
        return Result(position, entry, FileReport.Outcome.KNOWN, subject)
    subject.revision = revision
    subject.save()
    photo = Photo.objects.create(
        subject=subject,
        sha256=sha256,
        original=ContentFile(data, "original"),
        portrait=ContentFile(encode_jpeg(face.portrait), "portrait"),
        quality=face.quality,
    )
    measurement_of(photo, face).save(force_insert=True)
    Embedding.objects.create(
        photo=photo, model=identity_model_id(gallery.pack), vector=face.identity.astype(np.float32).tobytes()
    )
    return Result(position, entry, FileReport.Outcome.ENROLLED, subject)


def measurement_of(photo: Photo, face: "AnalysedFace") -> Measurement:
    boxes = {region: np.asarray(box, np.float16) for region, box in face.regions.items()}
    return Measurement(
        photo=photo,
        version=FEATURES_VERSION,
        geometry=arrays.dump({"landmarks": face.landmarks.astype(np.float16), **boxes}),
        features=arrays.dump(face.features),
    )


def encode_jpeg(image: Image) -> bytes:
    """From bare pixels, so the file carries no metadata."""
    from PIL.Image import fromarray

    buffer = io.BytesIO()
    fromarray(image).save(buffer, "JPEG", quality=PORTRAIT_QUALITY)
    return buffer.getvalue()
