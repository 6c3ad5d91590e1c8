from argparse import ArgumentParser
from collections.abc import Iterator
from typing import Any

from foundation.tables import read_file
from retrieval.searches.commands import RankingCommand, positive
from retrieval.searches.files import read_oracles
from retrieval.searches.probes import Testimony
from retrieval.searches.ranker import Ranker
from semface_core.attributes import KEYS
from semface_core.search.interview import ShortInterview, replay


class Command(RankingCommand):
    help = "Holds the short interview with each witness of an oracle file, and prints rankings as rank does."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("oracle", help="A table with witness, attribute and a column per reference face.")
        parser.add_argument(
            "--questions", type=positive, help="How many to ask. Default: until more would add little."
        )

    def handle(self, *args: Any, **options: Any) -> None:
        gallery = self.research_gallery(options["gallery"])
        ranker = Ranker.current(gallery)
        subject_ids, oracles = read_oracles(read_file(options["oracle"]), gallery)
        references = ranker.ratings.of(subject_ids)

        def interviews() -> Iterator[Testimony]:
            for witness, oracle in oracles.items():
                interview = ShortInterview(references, ranker.population, ranker.noise, oracle.columns)
                probe = replay(interview, oracle.answers, options["questions"])
                asked = zip(probe.attribute, probe.reference, probe.answer, strict=True)
                yield witness, [(KEYS[column], subject_ids[row], answer) for column, row, answer in asked]

        self.print_rankings(ranker, interviews(), len(oracles), options["top"])
