from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from foundation.commands import SemFaceCommand
from foundation.tables import write_csv
from oversight.disclosure.replaying import replay_bundle
from semface_core.errors import SemFaceError


class Command(SemFaceCommand):
    help = "Checks a disclosure bundle and computes each of its rankings again. Prints search,result,gaps."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("bundle", type=Path, help="The zip, or the folder that it unpacks to.")

    def handle(self, *args: Any, **options: Any) -> None:
        bundle, findings = replay_bundle(options["bundle"])
        self.note(f"Bundle {bundle.pk} is as it was made, and its audit extract agrees with the log.")
        rows = [
            (each.search or f"look-up {each.lookup}", each.result, " ".join(each.gaps)) for each in findings
        ]
        write_csv(self.stdout, ("search", "result", "gaps"), rows)
        if unconfirmed := sum(not finding.is_confirmed for finding in findings):
            raise SemFaceError(f"{unconfirmed} of {len(findings)} searches could not be confirmed.")
