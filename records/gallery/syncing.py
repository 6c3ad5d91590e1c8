"""Previewing a batch, and making a gallery match a manifest."""

import io
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from foundation.jobs.registry import Progress, no_progress
from records.accounts import audit
from records.accounts.models import User
from records.gallery import corrections, fields, hooks, particulars
from records.gallery.galleries import loosely
from records.gallery.models import Gallery, Photo, Subject
from records.gallery.roll import Outcome, Result, Roll
from records.gallery.sources import Entry, Source
from records.gallery.vectors import batches
from semface_core.errors import RefusedInputError

SETTLED = (Outcome.KNOWN, Outcome.ENROLLED, Outcome.CHANGED, Outcome.TO_ADD, Outcome.TO_CHANGE)


@dataclass(frozen=True)
class Removed:
    people: int
    photos: int
    receipt: int | None


def entries_to_match(gallery: Gallery, source: Source, role: str) -> list[Entry]:
    """Whoever these leave out is erased, so nothing less than a whole manifest will do."""
    entries = source.entries(role)
    if source.faults:
        raise RefusedInputError(source.faults[0])
    if not any(manifest.cells for manifest in source.manifests):
        raise RefusedInputError(_("A sync needs a manifest that lists everyone who is to stay."))
    listed = {entry.subject for entry in entries}
    enrolled = set(gallery.subjects.values_list("key", flat=True))
    # A spreadsheet that has dropped the keys' leading zeros must not have everyone erased and enrolled anew.
    missing, new = (Counter(map(loosely, keys)) for keys in (enrolled - listed, listed - enrolled))
    spelt = {
        loosely(key): key for key in enrolled - listed if missing[loosely(key)] == new[loosely(key)] == 1
    }
    return [
        each
        if each.subject in enrolled
        else replace(each, subject=spelt.get(loosely(each.subject), each.subject))
        for each in entries
    ]


def _people(gallery: Gallery, entries: Sequence[Entry]) -> tuple[set[int], set[int]]:
    """Those listed under any of their names, and the others in the roles that the manifest has."""
    keys, roles = {entry.subject for entry in entries}, {entry.role for entry in entries if entry.subject}
    listed, covered = set(), set()
    rows = gallery.subjects.values_list("pk", "merged_into", "key", "role", "is_synthetic")
    for pk, person, key, role, is_synthetic in rows.iterator(5000):
        if key in keys:
            listed.add(person or pk)
        elif not person and role in roles and not is_synthetic:
            covered.add(pk)
    return listed, covered - listed


def _unlisted_photos(entries: Sequence[Entry], results: Iterable[Result]) -> list[Photo]:
    """Of the people all of whose rows went well. Otherwise an old photo may be the only good one."""
    rows = Counter(entry.subject for entry in entries)
    files, people = defaultdict(set), set()
    for result in results:
        if result.subject and (result.outcome in SETTLED or result.outcome == Outcome.SKIPPED):
            rows[result.entry.subject] -= 1
            files[result.subject.pk].add(result.sha256)
            if result.outcome in SETTLED:
                people.add(result.subject)
    troubled = {key for key, count in rows.items() if count}
    unlisted = []
    for batch in batches([person.pk for person in people if person.key not in troubled]):
        aliases = Subject.objects.filter(merged_into__in=batch).values_list("key", "merged_into")
        settled = set(batch) - {person for key, person in aliases if key in troubled}
        stored = Photo.objects.filter(subject__in=settled).values_list("pk", "subject", "sha256")
        unlisted += [Photo(pk=pk, subject_id=owner) for pk, owner, sha in stored if sha not in files[owner]]
    return unlisted


def preview(
    gallery: Gallery, entries: Sequence[Entry], *, syncs: bool, progress: Progress = no_progress
) -> list[Result]:
    """What enrolling or syncing would do, short of looking at the new photos. Nothing is changed."""
    roll, lines = Roll(gallery, entries, syncs=syncs), []
    for position, entry in enumerate(entries):
        progress(position, len(entries), "Comparing with the gallery")
        line, _data = roll.examine(position, entry)
        named = roll.subjects.get(entry.subject)
        if line.outcome == Outcome.TO_ADD:
            line = replace(line, cause=_("A new photo.") if named else _as_read(entry))
        elif syncs and named and named.is_restricted and not entry.cause:
            cause = _("Restricted. If an earlier sync did that, they are put back in use.")
            line = replace(line, outcome=Outcome.TO_CHANGE, cause=cause)
        lines.append(line)

    def note_change(position: int, change: str) -> None:
        line = lines[position]
        outcome = line.outcome if line.outcome == Outcome.REFUSED else Outcome.TO_CHANGE
        lines[position] = replace(line, outcome=outcome, cause=f"{line.cause} {change}".strip())

    for line, subject in list(roll.records_to_change(lines)):
        note_change(line.position, _changes(subject, roll, line.entry))
    if not syncs:
        return lines
    first_lines = {line.subject.pk: line.position for line in reversed(lines) if line.subject}
    for owner, count in Counter(photo.owner_id for photo in _unlisted_photos(entries, lines)).items():
        removed = ngettext(
            "%s photo that is not listed is removed.", "%s photos that are not listed are removed.", count
        )
        note_change(first_lines[owner], removed % count)
    kept = hooks.kept_for_cases(gallery)
    for batch in batches(sorted(_people(gallery, entries)[1])):
        for subject in Subject.objects.filter(pk__in=batch).order_by("pk"):
            cause = _("A case relies on them, so they are restricted until it no longer does.")
            entry = Entry("", subject.key, subject.role, io.BytesIO)
            lines.append(
                Result(len(lines), entry, Outcome.TO_ERASE, subject, cause if subject.pk in kept else "")
            )
    return lines


def _as_read(entry: Entry) -> str:
    known = {name: value for name, value in entry.record.items() if value is not None}
    return "; ".join(f"{label}: {text[:100]}" for label, text in fields.described(known))


def _changes(subject: Subject, roll: Roll, entry: Entry) -> str:
    before, after = particulars.record_of(subject), roll.record_of(entry)
    return " ".join(
        _("%(field)s: from %(before)s to %(after)s.")
        % {
            "field": fields.label_of(name),
            "before": fields.as_text(name, before.get(name))[:100] or _("empty"),
            "after": fields.as_text(name, after[name])[:100] or _("empty"),
        }
        for name in particulars.differences(subject, after)
    )


def begin(gallery: Gallery, entries: Sequence[Entry]) -> set[int]:
    """Before the entries are enrolled. Returns whom to remove after that."""
    listed, unlisted = _people(gallery, entries)
    hooks.keep_listed(
        gallery, listed.intersection(gallery.subjects.filter(is_restricted=True).values_list("pk", flat=True))
    )
    return unlisted


def finish(
    gallery: Gallery,
    entries: Sequence[Entry],
    results: Iterable[Result],
    unlisted: Collection[int],
    *,
    by: User | None = None,
    progress: Progress = no_progress,
) -> Removed:
    photos = 0
    for photo in _unlisted_photos(entries, results):
        try:
            corrections.remove_photos([photo], by=by, by_hand=False)
            photos += 1
        except RefusedInputError:
            # Someone has changed or restricted the record meanwhile.
            continue
    receipt = hooks.erase_unlisted(gallery, unlisted, by, progress) if unlisted else None
    with transaction.atomic():
        audit.record(
            by,
            "gallery.synced",
            gallery,
            people_removed=len(unlisted),
            photos_removed=photos,
            receipt=receipt,
        )
    return Removed(len(unlisted), photos, receipt)
