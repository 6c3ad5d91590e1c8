from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import OperationalError

from foundation.commands import SemFaceCommand
from semface_core.errors import SemFaceError
from semface_site.operations.backups import back_up


class Command(SemFaceCommand):
    help = "Copies the database and the stored files into a folder. The server may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="A new or empty folder.")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            lost = back_up(options["folder"], self.progress)
        except (OSError, OperationalError) as error:
            raise SemFaceError(f"No backup was made: {error}") from error
        state = "is encrypted" if settings.BACKUP_KEY else "is not encrypted: SEMFACE_BACKUP_KEY is not set"
        self.stdout.write(f"Backed up to {options['folder']}. It holds faces and names, and {state}.")
        if lost:
            raise SemFaceError(
                f"The storage had lost {len(lost):,} of its files. `check_integrity` lists them."
            )
