from argparse import ArgumentParser
from typing import Any

from labelling.training.commands import add_method_option
from labelling.training.models import Method
from records.gallery.filters import read_where
from retrieval.searches.commands import RankingCommand
from retrieval.searches.files import PARTS, read_witnesses
from retrieval.searches.ranker import Ranker
from semface_core.errors import RefusedInputError


class Command(RankingCommand):
    help = (
        "Ranks a research gallery for each witness in the files, and prints CSV: witness,rank,subject,score."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "answers", nargs="?", help="A table with the columns witness, attribute, reference, answer."
        )
        add_method_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        given = [option for option in PARTS if options[option]]
        if not given:
            raise RefusedInputError("Give a file of answers, or --statements, --descriptors or --picks.")
        if options["method"] == Method.PAPER and given != ["answers"]:
            raise RefusedInputError("The paper's method ranks by a file of answers alone.")
        gallery = self.research_gallery(options["gallery"])
        ranker = Ranker.current(gallery, options["method"], where=read_where(options["where"]))
        witnesses = read_witnesses(gallery, options)
        self.print_rankings(ranker, witnesses.values(), len(witnesses), options["top"])
