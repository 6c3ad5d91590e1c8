"""Enrolment: from files to stored photos, measurements and identity vectors."""

import hashlib
import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from django.core.files.base import ContentFile
from django.db import transaction

from foundation.jobs.registry import Progress, no_progress
from records.accounts import audit
from records.accounts.models import User
from records.gallery import duplicates, particulars, strangers
from records.gallery.expiry import require_unexpired
from records.gallery.galleries import next_revision
from records.gallery.models import Embedding, Gallery, Measurement, Photo, Subject
from records.gallery.roll import ErasedError, Outcome, Result, Roll
from records.gallery.signals import subjects_changed
from records.gallery.sources import Entry
from semface_core import arrays
from semface_core.errors import RefusedInputError
from semface_core.types import Image
from semface_core.vision.packs import FEATURES_VERSION, identity_model_id

if TYPE_CHECKING:
    from semface_core.vision.analysis import AnalysedFace

PORTRAIT_QUALITY = 90
REPORTED_AT_ONCE = 500
PHOTOS_TO_JUDGE_A_FOLDER = 4

Analyser = Callable[[Iterator[bytes], str], Iterable["AnalysedFace | RefusedInputError"]]
"""From files and a pack to a result for each, in order."""
Report = Callable[[Sequence[Result]], None]


def enrol(
    gallery: Gallery,
    entries: Sequence[Entry],
    *,
    by: User | None = None,
    report: Report | None = None,
    progress: Progress = no_progress,
    positions: Iterable[int] | None = None,
    syncs: bool = False,
    analyse: Analyser | None = None,
) -> list[Result]:
    """Enrol each usable photo and say what became of every entry. Repeating a batch adds nothing.

    `report` hears of a photo in the transaction that stores it. `positions` chooses some of the entries.
    `analyse` takes the place of the models.
    """
    require_unexpired(gallery)
    entries = _with_folders_judged(gallery, entries)
    batch = _Batch(Roll(gallery, entries, syncs=syncs), len(entries), report, progress)
    progress(0, len(entries), "Enrolling")
    try:
        batch.run(entries, range(len(entries)) if positions is None else positions, analyse or _analysed)
        batch.change_records(by)
    finally:
        batch.send_reports()
        # Photos already known count too: a batch that was killed may have stored them and got no further.
        if subjects := {result.subject for result in batch.results.values() if result.subject}:
            duplicates.flag_duplicates(gallery, [each.pk for each in subjects if not each.is_synthetic])
            with transaction.atomic():
                subjects_changed.send(Gallery, gallery_id=gallery.pk)
                added = sum(result.outcome == Outcome.ENROLLED for result in batch.results.values())
                audit.record(by, "gallery.enrolled", gallery, photos=added)
    return [result for _position, result in sorted(batch.results.items())]


def _with_folders_judged(gallery: Gallery, entries: Sequence[Entry]) -> list[Entry]:
    """Only the faces can say whether a zip's one folder is a person, or just where the photos were kept."""
    folders: dict[str, list[Entry]] = {}
    for entry in (entry for entry in entries if entry.folder and not entry.cause):
        folders.setdefault(entry.folder, []).append(entry)
    people = {
        name for name, inside in folders.items() if len(inside) > 1 and _show_one_person(gallery, inside)
    }
    return [replace(entry, subject=entry.folder) if entry.folder in people else entry for entry in entries]


def _show_one_person(gallery: Gallery, entries: Sequence[Entry]) -> bool:
    from semface_core.vision.analysis import embed_photos

    files = []
    for entry in entries[:: max(1, len(entries) // PHOTOS_TO_JUDGE_A_FOLDER)]:
        with suppress(RefusedInputError):
            files.append(entry.read())
    vectors = [each for each in embed_photos(files, gallery.pack) if isinstance(each, np.ndarray)]
    return len(vectors) > 1 and strangers.are_one_person(np.array(vectors), gallery.pack)


class _Batch:
    def __init__(self, roll: Roll, total: int, report: Report | None, progress: Progress) -> None:
        self.roll, self.gallery = roll, roll.gallery
        self.total, self.report, self.progress = total, report, progress
        self.results: dict[int, Result] = {}
        self.unreported: list[Result] = []

    def run(self, entries: Sequence[Entry], positions: Iterable[int], analyse: Analyser) -> None:
        waiting: deque[tuple[Result, bytes]] = deque()

        def new_files() -> Iterator[bytes]:
            for position in positions:
                result, data = self.roll.examine(position, entries[position])
                if result.outcome == Outcome.TO_ADD:
                    waiting.append((result, data))
                    yield data
                else:
                    self._conclude(result)

        for face in analyse(new_files(), self.gallery.pack):
            result, data = waiting.popleft()
            try:
                if isinstance(face, RefusedInputError):
                    raise face
                with transaction.atomic():
                    stored = self._store(result, data, face)
                    self.unreported.append(stored)
                    self.send_reports()
                self.results[stored.position] = stored
                self.progress(len(self.results), self.total, "Enrolling")
            except ErasedError as error:
                nameless = replace(result.entry, name="A file", subject="", record={})
                self._conclude(Result(result.position, nameless, Outcome.REFUSED, cause=str(error)))
            except RefusedInputError as error:
                self._conclude(replace(result, outcome=Outcome.REFUSED, subject=None, cause=str(error)))

    def _conclude(self, result: Result) -> None:
        self.results[result.position] = result
        self.unreported.append(result)
        if len(self.unreported) >= REPORTED_AT_ONCE:
            self.send_reports()
        self.progress(len(self.results), self.total, "Enrolling")

    def send_reports(self) -> None:
        results, self.unreported = self.unreported, []
        if results and self.report:
            self.report(results)

    def change_records(self, by: User | None) -> None:
        """Last, because a row whose photo shows someone else may be that other person's too."""
        for result, subject in self.roll.records_to_change(self.results.values()):
            with suppress(RefusedInputError):  # They were restricted or erased meanwhile.
                changed = particulars.change_record(subject, self.roll.record_of(result.entry), by=by)
                if changed and result.outcome == Outcome.KNOWN:
                    self._conclude(
                        replace(result, outcome=Outcome.CHANGED, cause=particulars.in_words(changed))
                    )

    def _store(self, result: Result, data: bytes, face: "AnalysedFace") -> Result:
        entry, sha256 = result.entry, hashlib.sha256(data).hexdigest()
        revision = next_revision(self.gallery.pk)
        subject, doubt = self.roll.current(entry), ""
        if subject is None:
            subject = particulars.new_subject(self.gallery, entry, revision)
            self.roll.add(subject)
        elif subject.photos.filter(sha256=sha256).exists():
            return replace(result, outcome=Outcome.KNOWN, subject=subject)
        elif subject.photos_aside.filter(sha256=sha256, is_held=True).exists():
            return replace(result, outcome=Outcome.HELD, subject=subject, cause=strangers.STILL_HELD)
        elif not (doubt := strangers.doubt_about(face.identity, subject, self.gallery.pack)):
            Subject.objects.filter(pk=subject.pk).update(revision=revision)
        photo = Photo.objects.create(
            subject=None if doubt else subject,
            kept_for=subject if doubt else None,
            is_held=bool(doubt),
            sha256=sha256,
            original=ContentFile(data, "original"),
            portrait=ContentFile(encode_jpeg(face.portrait), "portrait"),
            quality=face.quality,
        )
        measurement_of(photo, face).save(force_insert=True)
        vector = face.identity.astype(np.float32).tobytes()
        Embedding.objects.create(photo=photo, model=identity_model_id(self.gallery.pack), vector=vector)
        outcome = Outcome.HELD if doubt else Outcome.ENROLLED
        return replace(result, outcome=outcome, subject=subject, cause=doubt)


def _analysed(files: Iterator[bytes], pack: str) -> Iterator["AnalysedFace | RefusedInputError"]:
    """A batch with nothing new in it does not even load the models' libraries."""
    if (first := next(files, None)) is not None:
        from semface_core.vision.analysis import analyse_photos

        yield from analyse_photos(chain([first], files), pack)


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
