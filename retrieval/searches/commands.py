"""What `rank` and `replay_interviews` share."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable, Iterator
from typing import Any

from foundation.commands import SemFaceCommand
from foundation.tables import write_csv
from records.accounts import audit
from records.gallery.galleries import find_gallery
from records.gallery.models import Gallery, Subject
from records.gallery.vectors import batches
from retrieval.searches import probes
from retrieval.searches.ranker import Ranker
from retrieval.searches.searches import rank_those_in_use, require_research
from semface_core.errors import SemFaceError
from semface_core.search.probe import TooLittleInformationError
from semface_core.search.testimony import Testimony

DEFAULT_TOP = 1000


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text} is not a whole number above 0")
    return int(text)


def condition(text: str) -> tuple[str, str]:
    field, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text} is not of the form FIELD=VALUE")
    return field, value


class RankingCommand(SemFaceCommand):
    """Prints rankings as CSV. They are audited, but not stored as searches."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("gallery")
        parser.add_argument(
            "--top", type=positive, default=DEFAULT_TOP, help=f"Rows per witness. Default: {DEFAULT_TOP}."
        )
        parser.add_argument("--statements", help="A table with the columns witness, statement.")
        parser.add_argument("--descriptors", help="A table with the columns witness, attribute, rating.")
        parser.add_argument("--picks", help="A table with the columns witness, screen, reference, pick.")
        parser.add_argument(
            "--where",
            type=condition,
            action="append",
            default=[],
            metavar="FIELD=VALUE",
            help="Leave out people whose record says otherwise, as in sex=male or age=25-40. Repeat at will.",
        )

    def research_gallery(self, name: str) -> Gallery:
        return require_research(find_gallery(name))

    def print_rankings(self, ranker: Ranker, witnesses: Iterable[Testimony], count: int, top: int) -> None:
        audit.record(None, "rankings.exported", ranker.snapshot, method=ranker.method, witnesses=count)
        refused: list[str] = []
        names: dict[int, str] = {}

        def rows() -> Iterator[tuple[Any, ...]]:
            for done, testimony in enumerate(witnesses):
                self.progress(done, count, "Ranking")
                witness, probe = testimony.label, probes.of_witnesses([testimony])
                try:
                    ranked, _left_out = rank_those_in_use(ranker, probe, top, outlook=False)
                except TooLittleInformationError as error:
                    refused.append(witness)
                    self.note(f"No ranking for {witness}. {error}")
                    continue
                subject_ids = ranked.subject_ids.tolist()
                for batch in batches([pk for pk in subject_ids if pk not in names]):
                    names.update(Subject.objects.filter(pk__in=batch).values_list("pk", "key"))
                for rank, (pk, score) in enumerate(zip(subject_ids, ranked.scores.tolist(), strict=True), 1):
                    yield witness, rank, names[pk], round(score, 5)

        write_csv(self.stdout, ("witness", "rank", "subject", "score"), rows())
        if len(refused) == count:
            raise SemFaceError("No witness gave enough information for a ranking.")
