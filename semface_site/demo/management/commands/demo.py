from argparse import ArgumentParser
from typing import Any
from urllib.parse import urljoin

from django.urls import reverse

from records.accounts.models import Role, User
from records.accounts.users import create_user, reset_password
from records.gallery.models import Gallery
from semface_core.errors import SemFaceError
from semface_core.vision import packs
from semface_site.demo.filling import fill_demo
from semface_site.management.commands import serve

USERNAME = "demo"
FULL_NAME = "Demo visitor"


class Command(serve.Command):
    help = "Fills a gallery with synthetic faces and a simulated crowd, says how to sign in, and serves it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--no-serve", action="store_true", help="Only fill the gallery.")

    def handle(self, *args: Any, **options: Any) -> None:
        user = User.objects.filter(username=USERNAME).first()
        if user and not (user.is_active and user.full_name == FULL_NAME):
            raise SemFaceError(
                f'The user "{USERNAME}" is deactivated or belongs to someone. Set another SEMFACE_HOME.'
            )
        if not packs.is_pulled(packs.DEFAULT_PACK):
            from semface_core.vision.pull import pull

            self.note("Downloading the face models, this once.")
            pull(progress=lambda name, received, size: self.progress(received, size, name))
        self.gallery: Gallery = fill_demo(self.progress)
        if user:
            password = reset_password(user)
        else:
            _, password = create_user(username=USERNAME, role=Role.ADMINISTRATOR, full_name=FULL_NAME)
        self.stdout.write(f"Sign in as {USERNAME} with the password {password} (new at each start).")
        if not options["no_serve"]:
            super().handle(*args, **options)

    def _announce(self, address: str) -> None:
        invitation = urljoin(address, reverse("memory:try", args=[self.gallery.pk]))
        self.stdout.write(f"Be the witness: {invitation}")
        super()._announce(address)
