from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from foundation.commands import SemFaceCommand
from semface_site.operations.backups import restore


class Command(SemFaceCommand):
    help = "Fills a new installation from a backup, on either database and any storage."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="The folder that `backup` wrote.")

    def handle(self, *args: Any, **options: Any) -> None:
        restore(options["folder"], self.progress)
        self.stdout.write("Restored. Anyone erased since the backup was made must be erased again.")
