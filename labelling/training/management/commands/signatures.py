from argparse import ArgumentParser
from typing import Any

from foundation.commands import SemFaceCommand
from labelling.training import snapshots
from labelling.training.commands import add_method_option
from labelling.training.export import signatures_csv
from records.accounts import audit
from records.gallery.galleries import find_gallery


class Command(SemFaceCommand):
    help = "Prints each subject's published ratings as CSV: subject,attribute,rating,sd."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("gallery")
        add_method_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        snapshot = snapshots.published(find_gallery(options["gallery"]))
        snapshots.require_estimates(snapshot.run, options["method"])
        audit.record(None, "signatures.exported", snapshot, method=options["method"])
        for chunk in signatures_csv(snapshot, options["method"]):
            self.stdout.write(chunk, ending="")
