"""Setting a batch's entries against who is enrolled already. Nothing here writes or runs a model."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from records.gallery import particulars, strangers
from records.gallery.models import NAME_LENGTH, FileReport, FormerPhoto, Gallery, Photo, Subject
from records.gallery.sources import Entry
from records.gallery.vectors import batches
from semface_core.errors import RefusedInputError

Outcome = FileReport.Outcome


class ErasedError(RefusedInputError):
    """Its report must not name them."""


@dataclass(frozen=True)
class Result:
    position: int
    entry: Entry
    outcome: FileReport.Outcome
    subject: Subject | None = None
    cause: str = ""
    sha256: str = ""
    """Empty if the file was not read."""


class Roll:
    """The batch's people as they were when it began, so that it never brings back one erased meanwhile."""

    def __init__(self, gallery: Gallery, entries: Sequence[Entry], *, syncs: bool = False) -> None:
        self.gallery, self.syncs = gallery, syncs
        self.subjects: dict[str, Subject] = {}
        self._files: dict[tuple[int, str], tuple[FileReport.Outcome, str]] = {}
        for keys in batches(sorted({entry.subject for entry in entries if "\0" not in entry.subject})):
            found = Subject.objects.filter(gallery=gallery, key__in=keys).select_related("merged_into")
            self.subjects |= {subject.key: subject for subject in found}
            self._note_files({subject.merged_into_id or subject.pk for subject in found})

    def _note_files(self, people: set[int]) -> None:
        taken_out = FormerPhoto.objects.filter(subject__in=people if self.syncs else (), by_hand=True)
        for files, owner, known_as in (
            (taken_out, "subject", (Outcome.SKIPPED, "Someone took this photo out of the record.")),
            (
                Photo.objects.filter(kept_for__in=people, is_held=True),
                "kept_for",
                (Outcome.HELD, strangers.STILL_HELD),
            ),
            (Photo.objects.filter(subject__in=people), "subject", (Outcome.KNOWN, "")),
        ):
            self._files |= dict.fromkeys(files.values_list(owner, "sha256"), known_as)

    def examine(self, position: int, entry: Entry) -> tuple[Result, bytes]:
        """What is to become of it, and its bytes. `TO_ADD` means that the models have to look at it."""
        if entry.is_skipped:
            return Result(position, entry, Outcome.SKIPPED, cause=entry.cause), b""
        named = self.subjects.get(entry.subject)
        if named and named.role == Subject.Role.WITHDRAWN:
            cause = "This subject was withdrawn. They can be put back on their page."
            return Result(
                position, entry, Outcome.SKIPPED if self.syncs else Outcome.REFUSED, cause=cause
            ), b""
        try:
            data = entry.read()
            subject = _person(entry, named)
        except RefusedInputError as error:
            return Result(position, entry, Outcome.REFUSED, cause=str(error)), b""
        sha256 = hashlib.sha256(data).hexdigest()
        outcome, cause = self._files.get((subject.pk if subject else 0, sha256), (Outcome.TO_ADD, ""))
        return Result(position, entry, outcome, subject, cause, sha256), data

    def current(self, entry: Entry) -> Subject | None:
        """Whose record the entry joins. Call it with the gallery locked."""
        subjects = self.gallery.subjects.select_related("merged_into")
        if entry.subject not in self.subjects:
            return _person(entry, subjects.filter(key=entry.subject).first())
        if named := subjects.filter(pk=self.subjects[entry.subject].pk).first():
            return _person(entry, named)
        raise ErasedError("This person was erased while the batch ran, and is not enrolled again.")

    def add(self, subject: Subject) -> None:
        self.subjects[subject.key] = subject

    def record_of(self, entry: Entry) -> Mapping[str, Any]:
        """Only a sync empties a field for an empty cell."""
        return {name: value for name, value in entry.record.items() if self.syncs or value is not None}

    def records_to_change(self, results: Iterable[Result]) -> Iterator[tuple[Result, Subject]]:
        """A result for each person whose record differs from their row, if the row is surely theirs."""
        by_key = defaultdict(list)
        for result in results:
            if result.entry.record and not result.entry.cause:
                by_key[result.entry.subject].append(result)
        for key, own in by_key.items():
            subject = self.subjects.get(key)
            if not subject or subject.is_restricted or subject.role != own[0].entry.role:
                continue
            accepted = [
                each for each in own if each.outcome in (Outcome.KNOWN, Outcome.ENROLLED, Outcome.TO_ADD)
            ]
            is_trusted = self.syncs and all(each.outcome != Outcome.HELD for each in own)
            if (accepted or is_trusted) and particulars.differences(subject, self.record_of(own[0].entry)):
                yield (accepted or own)[0], subject


def _person(entry: Entry, named: Subject | None) -> Subject | None:
    if not entry.subject or len(entry.subject) > NAME_LENGTH or "\0" in entry.subject:
        raise RefusedInputError(f"A subject's key needs 1 to {NAME_LENGTH} printable characters.")
    if named is None:
        return None
    if named.role != entry.role:
        raise RefusedInputError(
            f"This subject is enrolled with the role {named.role}, which an upload cannot change. "
            "If that was a mistake, withdraw them on their page."
        )
    subject = named.merged_into or named
    if subject.is_restricted:
        raise RefusedInputError("This subject's record is restricted.")
    return subject
