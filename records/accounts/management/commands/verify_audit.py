from typing import Any

from foundation.commands import SemFaceCommand
from records.accounts import audit


class Command(SemFaceCommand):
    help = "Checks that no audit event has been changed or removed, and prints the last digest."

    def handle(self, *args: Any, **options: Any) -> None:
        head = audit.verify()
        self.stdout.write(
            f"The audit log is intact: {head.sequence} events, ending in {head.digest or 'nothing'}."
        )
