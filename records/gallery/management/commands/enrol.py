from argparse import ArgumentParser, ArgumentTypeError
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from foundation.commands import SemFaceCommand
from foundation.tables import write_csv
from records.gallery import syncing
from records.gallery.duplicates import open_flags
from records.gallery.enrolment import enrol
from records.gallery.fields import field_named
from records.gallery.galleries import find_or_create_gallery, gallery_called
from records.gallery.manifests import USES, Layout
from records.gallery.models import Gallery, Subject
from records.gallery.roll import Outcome, Result
from records.gallery.sources import Entry, Source
from records.gallery.values import DateOrder

ALWAYS_COUNTED = (Outcome.ENROLLED, Outcome.KNOWN, Outcome.REFUSED)
CHANGES = {Outcome.TO_ADD: "add", Outcome.TO_CHANGE: "change", Outcome.TO_ERASE: "erase"}


def heading_and_use(text: str) -> tuple[str, str]:
    heading, _equals, use = text.rpartition("=")
    if not heading or field_named(use) not in USES:
        raise ArgumentTypeError(f"write HEADING=USE, where USE is one of {', '.join(USES)}")
    return heading, field_named(use)


class Command(SemFaceCommand):
    help = "Enrols the photos in a manifest, a zip or a folder. Creates the gallery if needed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("gallery")
        parser.add_argument("path", type=Path)
        parser.add_argument(
            "--role",
            type=str.lower,
            choices=[role.value for role in Subject.ROLES_IN_USE],
            default=Subject.Role.SEARCH,
            help="For photos that a manifest gives no role. Default: search.",
        )
        parser.add_argument(
            "--purpose", choices=Gallery.Purpose.values, help="Of a new gallery. Default: research."
        )
        parser.add_argument(
            "--id", default="", metavar="COLUMN", help="The column that is each person's key."
        )
        parser.add_argument("--dates", default="", choices=DateOrder.values, help="Where no date shows it.")
        parser.add_argument(
            "--column",
            type=heading_and_use,
            action="append",
            default=[],
            metavar="HEADING=USE",
            help=f"Read a column as one of: {', '.join(USES)}. It can be repeated.",
        )
        parser.add_argument(
            "--sync",
            action="store_true",
            help="Make the gallery match the manifest, erasing those not in it.",
        )
        parser.add_argument(
            "--yes", action="store_true", help="Without it, --sync only prints what would change."
        )

    def execute(self, *args: Any, **options: Any) -> None:
        self.left = 0
        # Fail only after the faces that did enrol have been made searchable.
        super().execute(*args, **options)
        if self.left:
            raise CommandError(f"{self.left} of the files could not be enrolled.")

    def handle(self, *args: Any, **options: Any) -> None:
        gallery, purpose = gallery_called(options["gallery"]), options["purpose"]
        layout = Layout(options["id"], options["dates"], dict(options["column"]))
        with Source(layout) as source:
            source.add_path(options["path"])
            if options["id"] and not source.manifests:
                raise CommandError(f"--id names a column, but {options['path']} has no manifest.")
            if options["sync"]:
                entries = syncing.entries_to_match(gallery or Gallery(pk=0), source, options["role"])
            else:
                entries = source.entries(options["role"])
            if source.faults:
                raise CommandError(source.faults[0])
            for manifest in (each for each in source.manifests if any(entry.record for entry in entries)):
                self.note(f"Columns: {'; '.join(f'{name} = {use}' for name, use in manifest.describe())}.")
            if options["sync"] and not options["yes"]:
                self._preview(gallery or Gallery(pk=0), entries)
                return
            gallery = find_or_create_gallery(options["gallery"], purpose=purpose or Gallery.Purpose.RESEARCH)
            if purpose and purpose != gallery.purpose:
                raise CommandError(f"{gallery} is a {gallery.purpose} gallery, and that cannot change.")
            self._enrol(gallery, entries, syncs=options["sync"])

    def _preview(self, gallery: Gallery, entries: Sequence[Entry]) -> None:
        lines = syncing.preview(gallery, entries, syncs=True, progress=self.progress)
        changes = [
            (CHANGES[line.outcome], line.entry.subject, self._name(line), line.entry.name, line.cause)
            for line in lines
            if line.outcome in CHANGES
        ]
        write_csv(self.stdout, ("change", "subject", "name", "file", "details"), changes)
        self._summarise(lines, (*CHANGES, Outcome.KNOWN))
        self.note(
            "Nothing was changed. Add --yes to go on." if changes else "The gallery matches the manifest."
        )

    def _name(self, line: Result) -> str:
        return line.entry.record.get("name") or (line.subject.name if line.subject else line.entry.subject)

    def _enrol(self, gallery: Gallery, entries: Sequence[Entry], *, syncs: bool) -> None:
        unlisted = syncing.begin(gallery, entries) if syncs else set()
        reached: list[Result] = []
        try:
            results = enrol(gallery, entries, report=reached.extend, progress=self.progress, syncs=syncs)
        except KeyboardInterrupt:
            done = {result.position for result in reached}
            left = [Result(at, entry, Outcome.WAITING) for at, entry in enumerate(entries) if at not in done]
            self._summarise([*reached, *left], ALWAYS_COUNTED)
            self.note("Run the same command again to finish.")
            raise
        counts = self._summarise(results, ALWAYS_COUNTED)
        self.left = counts[Outcome.REFUSED] + counts[Outcome.HELD]
        if counts[Outcome.HELD]:
            self.note("Decide about the photos that were held back on the gallery's page.")
        if syncs:
            removed = syncing.finish(gallery, entries, results, unlisted, progress=self.progress)
            receipt = f" The receipt is number {removed.receipt}." if removed.receipt else ""
            self.note(
                f"People removed: {removed.people}, Photos removed from others: {removed.photos}.{receipt}"
            )
        if flags := open_flags(gallery).count():
            self.note(
                f"Pairs of subjects that may be one person: {flags}. Resolve them on the gallery's page."
            )

    def _summarise(self, results: Sequence[Result], always: Sequence[Outcome]) -> Counter[str]:
        for result in results:
            if result.outcome in (Outcome.REFUSED, Outcome.HELD, Outcome.SKIPPED, Outcome.WAITING):
                self.note(f"{result.outcome.label} {result.entry.name}: {result.cause}".removesuffix(": "))
        counts = Counter[str](result.outcome for result in results)
        shown = [outcome for outcome in Outcome if outcome in always or counts[outcome]]
        self.note(", ".join(f"{outcome.label}: {counts[outcome]}" for outcome in shown) + ".")
        return counts
