from argparse import ArgumentParser
from typing import Any

from foundation.commands import SemFaceCommand
from records.accounts import tokens
from records.accounts.users import find_user


class Command(SemFaceCommand):
    help = "Prints a new API token for a user. Send it in the header `Authorization: Bearer TOKEN`."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="Command line", help="What the token is for.")
        parser.add_argument("--days", type=int, default=tokens.DEFAULT_DAYS, help="Default: %(default)s.")

    def handle(self, *args: Any, **options: Any) -> None:
        user = find_user(options["username"])
        self.stdout.write(tokens.issue(user, name=options["name"], days=options["days"]))
