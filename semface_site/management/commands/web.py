from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from foundation.commands import SemFaceCommand
from semface_core.errors import SemFaceError
from semface_site import environment, processes
from semface_site.serving import DEFAULT_PORT, HOST


class Command(SemFaceCommand):
    help = "Runs the production web server, for a proxy that serves HTTPS. Jobs need `semface worker` too."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--bind", default=f"{HOST}:{DEFAULT_PORT}", help="Default: %(default)s.")
        parser.add_argument("--processes", type=int, default=2, help="Default: %(default)s.")
        parser.add_argument(
            "--threads",
            type=int,
            default=processes.WEB_THREADS,
            help="In each process. Default: %(default)s.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.PUBLIC_URL:
            raise SemFaceError("Set SEMFACE_URL to the site's https:// address, or use `semface serve` here.")
        if environment.text("S3_BUCKET") and not environment.text("SECRET_KEY"):
            raise SemFaceError("Set SEMFACE_SECRET_KEY, the same on every machine. Each would make its own.")
        processes.become(
            processes.web_server(options["bind"], processes=options["processes"], threads=options["threads"])
        )
