from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from foundation.commands import SemFaceCommand
from foundation.tables import read_file
from labelling.crowd.importing import import_comparisons
from records.gallery.galleries import find_gallery


class Command(SemFaceCommand):
    help = "Imports comparisons from CSV, xlsx or Label Studio: all rows or none, and never twice."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("gallery")
        parser.add_argument("file")
        parser.add_argument("--attribute", default="", help="For a file that has no attribute column.")
        parser.add_argument("--dry-run", action="store_true", help="Check the file and store nothing.")

    def handle(self, *args: Any, **options: Any) -> None:
        report = import_comparisons(
            find_gallery(options["gallery"]),
            read_file(options["file"]),
            name=Path(options["file"]).name,
            attribute=options["attribute"],
            dry_run=options["dry_run"],
            progress=self.progress,
        )
        self.note(str(report))
