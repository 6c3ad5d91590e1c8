from typing import Any

from pyrage.x25519 import Identity

from foundation.commands import SemFaceCommand


class Command(SemFaceCommand):
    help = "Prints a new pair of keys for encrypting backups. It stores neither."

    def handle(self, *args: Any, **options: Any) -> None:
        secret = Identity.generate()
        self.stdout.write(f"# public key: {secret.to_public()}\n{secret}")
        self.note(
            "Set SEMFACE_BACKUP_KEY to the public key. Keep the secret one elsewhere: a restore needs it."
        )
