from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from oversight.protection.commands import ErasingCommand
from semface_site.operations.restoring import restore


class Command(ErasingCommand):
    help = "Fills a new installation from a backup, on either database and any storage."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, help="The folder that `backup` wrote.")
        parser.add_argument(
            "--erasures",
            type=Path,
            action="append",
            default=[],
            metavar="LEDGER",
            help="A later ledger than the backup's own: a later backup, or what `erasures` printed.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        notes = restore(options["folder"], self.progress, options["erasures"])
        self.finish([])
        self.stdout.write("\n".join(["Restored.", *notes]))
