from argparse import ArgumentParser
from typing import Any

from foundation.commands import SemFaceCommand
from records.accounts.models import Role, User
from records.accounts.users import create_user
from semface_site.serving import DEFAULT_PORT, serve


class Command(SemFaceCommand):
    help = "Runs the web server and its workers on this computer only."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--port", type=int, default=DEFAULT_PORT, help="0 picks a free one. Default: 8000."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if not User.objects.exists():
            user, password = create_user(username="admin", role=Role.ADMINISTRATOR)
            self.stdout.write(f"Sign in as {user.username} with the password {password} (shown only now).")
        serve(options["port"], self._announce)

    def _announce(self, address: str) -> None:
        self.stdout.write(f"SemFace is at {address} Press Ctrl-C to stop it.")
        self.stdout.flush()
