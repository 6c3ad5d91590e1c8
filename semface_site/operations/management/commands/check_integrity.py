from argparse import ArgumentParser
from typing import Any

from django.template.defaultfilters import pluralize

from foundation.commands import SemFaceCommand
from semface_core.errors import SemFaceError
from semface_site.operations import integrity, stored_files

ORPHANS_SHOWN = 20


class Command(SemFaceCommand):
    help = "Checks the database, the audit log and the stored files. Prints each fault, and then exits 1."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--delete-orphans",
            action="store_true",
            help="Delete the files, over six hours old, that this database does not name.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        faults = list(integrity.faults(self.progress))
        for fault in faults:
            self.stdout.write(fault)
        if options["delete_orphans"]:
            self.stdout.write(
                f"Orphan files deleted: {stored_files.delete_if_old(stored_files.orphans()):,}."
            )
        if orphans := sorted(stored_files.orphans()):
            self.stdout.write(
                f"Orphan files, which work that was cut short or is under way leaves: {len(orphans):,}."
            )
            self.stdout.write("\n".join(f"  {name}" for name in orphans[:ORPHANS_SHOWN]))
        if faults:
            raise SemFaceError(f"{len(faults):,} fault{pluralize(len(faults))} found.")
        self.stdout.write("No faults found.")
