from argparse import ArgumentParser
from typing import Any

from foundation.commands import SemFaceCommand
from records.accounts import two_factor, users


class Command(SemFaceCommand):
    help = "Lets a locked-out user back in: prints a new password, and turns two-factor sign-in off."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")

    def handle(self, *args: Any, **options: Any) -> None:
        user = users.find_user(options["username"])
        if two_factor.is_on(user):
            two_factor.turn_off(user)
        self.stdout.write(users.reset_password(user))
