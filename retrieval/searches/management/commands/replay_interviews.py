from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from foundation.tables import read_file
from records.gallery.filters import read_where
from retrieval.searches import files
from retrieval.searches.commands import RankingCommand, positive
from retrieval.searches.ranker import Ranker
from semface_core.search.interview import replay
from semface_core.search.testimony import Testimony


class Command(RankingCommand):
    help = "Holds the short interview with each witness of an oracle file, and prints rankings as rank does."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("oracle", help="A table with witness, attribute and a column per reference face.")
        parser.add_argument(
            "--questions",
            type=positive,
            help="How many to ask, catch questions too. Default: until more would add little.",
        )

    def handle(self, *args: Any, **options: Any) -> None:
        gallery = self.research_gallery(options["gallery"])
        ranker = Ranker.current(gallery, where=read_where(options["where"]))
        witnesses, data = files.read_witnesses(gallery, options), read_file(options["oracle"])
        with files.at(options["oracle"]):
            subject_ids, oracles = files.read_oracles(data, gallery)
        interviewer, names = ranker.interviewer(subject_ids), list({**oracles, **witnesses})

        def interviews() -> Iterator[Testimony]:
            for name in names:
                so_far = witnesses.get(name, Testimony(name))
                yield replay(interviewer, so_far, oracles.get(name, {}), options["questions"])

        self.print_rankings(ranker, interviews(), len(names), options["top"])
