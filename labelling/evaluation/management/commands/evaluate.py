from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from foundation.commands import SemFaceCommand
from foundation.jobs.queue import finishing_jobs
from foundation.tables import read_file, write_csv
from labelling.evaluation.figures import TABLES, figures
from labelling.evaluation.jobs import start_evaluation
from labelling.evaluation.models import Evaluation
from labelling.training.commands import add_method_option
from records.gallery.galleries import find_gallery
from semface_core.errors import SemFaceError
from semface_core.evaluation.protocol import Protocol


class Command(SemFaceCommand):
    help = "Runs the paper's analyses on a gallery's labels, and prints one table as CSV."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("gallery")
        add_method_option(parser)
        parser.add_argument("--folds", type=int, default=Protocol.folds, help="Default: %(default)s.")
        parser.add_argument("--trials", type=int, default=Protocol.trials, help="Default: %(default)s.")
        parser.add_argument("--groups", metavar="FILE", help="A subject column, and a column per grouping.")
        parser.add_argument("--table", choices=list(TABLES), default="retrieval", help="Default: retrieval.")
        parser.add_argument(
            "--output",
            metavar="FOLDER",
            type=Path,
            help="Also write every table, and the plots as report.html.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        gallery = find_gallery(options["gallery"])
        protocol = Protocol(options["method"], options["folds"], options["trials"])
        groups_file = read_file(options["groups"]) if options["groups"] else None
        with finishing_jobs(self.progress):
            evaluation = start_evaluation(gallery, protocol, groups_file=groups_file)
        evaluation.refresh_from_db()
        if not evaluation.finished_at:
            raise SemFaceError("The evaluation was cancelled.")
        if evaluation.unknown_names:
            self.note(f"{evaluation.unknown_names:,} rows of the groups file name nobody in the gallery.")
        if evaluation.is_simulated:
            self.note("These figures rest on simulated labels.")
        table = evaluation.tables[options["table"]]
        write_csv(self.stdout, table["columns"], table["rows"])
        self.note(f"The plots are on the gallery's Evaluation tab, at {evaluation.get_absolute_url()}")
        if folder := options["output"]:
            try:
                _write_all(evaluation, folder)
            except OSError as error:
                raise SemFaceError(f"Cannot write to {folder}: {error.strerror}.") from error


def _write_all(evaluation: Evaluation, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in evaluation.tables.items():
        with (folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            write_csv(file, table["columns"], table["rows"])
    styles = "".join(
        Path(str(finders.find(f"css/{name}.css"))).read_text("utf-8") for name in ("site", "charts")
    )
    (folder / "report.css").write_text(styles, "utf-8")
    page = render_to_string("evaluation/standalone.html", {"evaluation": evaluation, **figures(evaluation)})
    (folder / "report.html").write_text(page, "utf-8")
