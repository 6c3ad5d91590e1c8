from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from oversight.protection import ledger
from oversight.protection.commands import ErasingCommand


class Command(ErasingCommand):
    help = "Prints the ledger of erased ids, which a restore needs. It holds no names."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--apply",
            type=Path,
            metavar="LEDGER",
            help="After a restore, erase again everyone in this file, or in this later backup's ledger.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if options["apply"] is None:
            self.stdout.write(ledger.current().as_json())
            return
        given = ledger.read(options["apply"])
        ledger.require_own(given)
        self.stdout.write("\n".join(ledger.apply(given, self.progress) or ["Nobody in the ledger was back."]))
        self.finish([])
