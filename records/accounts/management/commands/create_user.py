from argparse import ArgumentParser
from typing import Any

from foundation.commands import SemFaceCommand
from records.accounts.models import Role
from records.accounts.users import create_user


class Command(SemFaceCommand):
    help = "Creates a staff account and prints its generated password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--role", choices=Role.values, required=True)
        parser.add_argument("--name", default="", help="The person's full name.")

    def handle(self, *args: Any, **options: Any) -> None:
        user, password = create_user(
            username=options["username"], role=options["role"], full_name=options["name"]
        )
        self.note(f"Created {user.username}. The password is shown only once:")
        self.stdout.write(password)
