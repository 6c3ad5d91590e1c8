"""Measured figures with their caveats. Benchmarks write them; the docs and disclosure bundles quote them."""

import json
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

FILE = Path(__file__).with_name("figures.json")


class Searched(StrEnum):
    """The kinds of search that have error rates of their own."""

    DESCRIPTION = "description"
    """By a witness's statement, plain answers or likenesses, with or without comparisons."""
    COMPARISONS = "comparisons"
    PAPER = "paper"
    SIGNATURE = "signature"
    IDENTITY = "identity"


@dataclass(frozen=True)
class Table:
    measured: str
    """What was measured, on which data. With `caveat`, it must make sense to a reader who has no docs."""
    header: list[str]
    rows: list[list[str]]
    caveat: str
    command: str
    quoted_for: list[Searched] = field(default_factory=list)
    """A disclosure bundle that holds a search of one of these kinds quotes the table."""

    @property
    def markdown(self) -> str:
        lines = (
            "| " + " | ".join(row) + " |" for row in [self.header, ["---"] * len(self.header), *self.rows]
        )
        return "\n\n".join([self.measured, "\n".join(lines), f"{self.caveat} Measured by `{self.command}`."])


def published() -> dict[str, Table]:
    return {name: Table(**table) for name, table in json.loads(FILE.read_text(encoding="utf-8")).items()}
