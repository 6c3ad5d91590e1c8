from argparse import ArgumentParser
from typing import Any

from foundation.commands import SemFaceCommand
from semface_core.vision import manifest, packs
from semface_core.vision.pull import pull


class Command(SemFaceCommand):
    help = "Downloads and verifies a pack's model files, into a folder that all homes share."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "pack", nargs="?", type=str.lower, choices=packs.PACKS, default=packs.DEFAULT_PACK
        )

    def handle(self, *args: Any, **options: Any) -> None:
        fetched = pull(options["pack"], self.download_progress)
        for file in packs.files_of(options["pack"]):
            self.note(f"{'Downloaded' if file in fetched else 'Verified'} {file.name} ({file.licence})")
        self.stdout.write(str(manifest.models_folder()))

    def download_progress(self, name: str, received: int, size: int) -> None:
        self.progress(received // 10**6, size // 10**6, f"Downloading {name}, MB")
