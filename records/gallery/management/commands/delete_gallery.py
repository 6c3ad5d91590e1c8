from argparse import ArgumentParser
from typing import Any

from foundation.commands import SemFaceCommand
from records.gallery import hooks
from records.gallery.galleries import find_gallery
from semface_core.errors import SemFaceError


class Command(SemFaceCommand):
    help = "Erases everyone in a gallery that no case, study or interview has used, and deletes it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("gallery")
        parser.add_argument("--yes", action="store_true", help="Delete. Without it, only say what would go.")

    def handle(self, *args: Any, **options: Any) -> None:
        gallery = find_gallery(options["gallery"])
        if not options["yes"]:
            count = gallery.subjects.filter(merged_into=None).count()
            going = f"Subjects who would be erased: {count:,}. Nothing was deleted. Add --yes to go on."
            raise SemFaceError(hooks.reason_to_keep(gallery) or going)
        receipt = hooks.erase_gallery(gallery, None, self.progress)
        self.note(f"Deleted {gallery}." + (f" The receipt is number {receipt}." if receipt else ""))
