from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from foundation.commands import SemFaceCommand
from foundation.jobs.queue import finishing_jobs
from labelling.training.jobs import request_training
from labelling.training.publishing import publish, why_held_back
from records.gallery.galleries import find_gallery
from records.gallery.remeasuring import request_measuring


class Command(SemFaceCommand):
    help = "Trains both methods on a gallery's labels and publishes a snapshot."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("gallery")
        parser.add_argument(
            "--force", action="store_true", help="Publish even a clearly worse run, or after a roll back."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        gallery = find_gallery(options["gallery"])
        if not gallery.subjects.in_use().exists():
            raise CommandError(f"{gallery} has no faces to rate. Enrol some first.")
        with finishing_jobs(self.progress):
            request_measuring(gallery)
        with finishing_jobs(self.progress):
            request_training(gallery)
        run = gallery.runs.latest("pk")
        if not run.is_published:
            if (cause := why_held_back(run)) and not options["force"]:
                raise CommandError(f"Run {run.pk} was not published. {cause} --force publishes it.")
            publish(run)
        summary = (
            f"Published run {run.pk}: {run.label_count:,} labels on {run.labelled_subject_count:,} faces."
        )
        accuracy = run.accuracy()
        self.note(summary if accuracy is None else f"{summary} Accuracy on held-out people: {accuracy:.1%}.")
