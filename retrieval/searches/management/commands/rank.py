from argparse import ArgumentParser
from typing import Any

from foundation.tables import read_file
from labelling.training.commands import add_method_option
from retrieval.searches.commands import RankingCommand
from retrieval.searches.files import read_answers
from retrieval.searches.ranker import Ranker


class Command(RankingCommand):
    help = "Ranks a research gallery for each witness in a file, and prints CSV: witness,rank,subject,score."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("answers", help="A table with the columns witness, attribute, reference, answer.")
        add_method_option(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        gallery = self.research_gallery(options["gallery"])
        ranker = Ranker.current(gallery, options["method"])
        witnesses = read_answers(read_file(options["answers"]), gallery)
        self.print_rankings(ranker, witnesses.items(), len(witnesses), options["top"])
