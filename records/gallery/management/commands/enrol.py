from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from foundation.commands import SemFaceCommand
from records.gallery.duplicates import open_flags
from records.gallery.enrolment import enrol
from records.gallery.galleries import create_gallery
from records.gallery.models import FileReport, Gallery, Subject
from records.gallery.sources import entries_at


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

    def execute(self, *args: Any, **options: Any) -> None:
        self.refused = 0
        # Fail only after the faces that did enrol have been made searchable.
        super().execute(*args, **options)
        if self.refused:
            raise CommandError(f"{self.refused} of the files could not be enrolled.")

    def handle(self, *args: Any, **options: Any) -> None:
        entries = entries_at(options["path"], options["role"])
        purpose = options["purpose"]
        gallery = Gallery.objects.filter(name=options["gallery"]).first() or create_gallery(
            name=options["gallery"], purpose=purpose or Gallery.Purpose.RESEARCH
        )
        if purpose and purpose != gallery.purpose:
            raise CommandError(f"{gallery} is a {gallery.purpose} gallery, and that cannot change.")
        results = enrol(gallery, entries, progress=self.progress)
        for result in results:
            if result.cause:
                self.note(f"Refused {result.entry.name}: {result.cause}")
        counts = Counter(result.outcome for result in results)
        self.refused = counts[FileReport.Outcome.REFUSED]
        self.note(
            ", ".join(f"{outcome.label}: {counts[outcome]}" for outcome in list(FileReport.Outcome)[:3]) + "."
        )
        if flags := open_flags(gallery).count():
            self.note(
                f"Pairs of subjects that may be one person: {flags}. Resolve them on the gallery's page."
            )
