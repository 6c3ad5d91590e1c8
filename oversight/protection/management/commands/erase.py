from argparse import ArgumentParser
from typing import Any

from foundation.jobs.queue import finishing_jobs
from oversight.protection import erasure
from oversight.protection.commands import ErasingCommand
from oversight.protection.models import Erasure
from oversight.protection.people import SubjectPerson
from records.gallery.galleries import clean_name, find_gallery
from semface_core.errors import RefusedInputError, SemFaceError


class Command(ErasingCommand):
    help = "Removes a subject and all that was derived from them, and prints the receipt."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("gallery")
        parser.add_argument("subject")
        parser.add_argument("--yes", action="store_true", help="Erase. Without it, only show what would go.")

    def handle(self, *args: Any, **options: Any) -> None:
        person = self._find(options["gallery"], clean_name(options["subject"]))
        for warning in person.warnings():
            self.note(warning)
        if not options["yes"]:
            self.note(f"Erasing {' and '.join(person.names.values())} would remove:")
            for name, count in sorted(person.preview().items()):
                self.note(f"{count:>9,}  {name}")
            raise SemFaceError(f"{person.reason_to_keep()} Nothing was erased. Add --yes to go on.".strip())
        with finishing_jobs(self.progress):
            receipt = erasure.erase(person)
            self.finish([receipt])
        if receipt.state == Erasure.State.RESTRICTED:
            raise SemFaceError(f"{person} is restricted, not erased. {receipt.caveat}")

    def _find(self, gallery_name: str, name: str) -> SubjectPerson:
        """By the exact key only: a guess could erase someone else."""
        gallery = find_gallery(gallery_name)
        if subject := gallery.subjects.filter(key=name).first():
            return SubjectPerson(subject)
        similar = ", ".join(map(str, gallery.subjects.called(name)[:5]))
        hint = f" Similar names: {similar}." if similar else ""
        raise RefusedInputError(f'"{name}" is not a subject of the gallery {gallery}.{hint}')
