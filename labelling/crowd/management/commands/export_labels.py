from argparse import ArgumentParser
from typing import Any

from foundation.commands import SemFaceCommand
from foundation.tables import as_key, write_csv
from labelling.crowd.exporting import EXPORTS, Selection, export
from records.gallery.galleries import find_gallery
from semface_core.attributes import KEYS


class Command(SemFaceCommand):
    help = "Prints a gallery's comparisons, crowd ratings, workers or a training run's manifest as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("gallery")
        parser.add_argument("what", nargs="?", choices=EXPORTS, default="comparisons")
        parser.add_argument("--attribute", type=as_key, choices=KEYS, metavar="KEY", help="Default: all.")
        parser.add_argument("--run", type=int, help="For the manifest. Default: the published run.")

    def handle(self, *args: Any, **options: Any) -> None:
        selection = Selection(find_gallery(options["gallery"]), options["attribute"] or "", options["run"])
        write_csv(self.stdout, *export(options["what"], selection))
