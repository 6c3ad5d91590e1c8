"""Reading comparisons from other tools' files, as rows of text."""

from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from foundation.tables import read_table
from labelling.crowd import label_studio
from semface_core.errors import RefusedInputError

MAX_ROWS = 3_000_000
"""On SQLite, every other writer waits while a file is stored, and gives up after a minute."""
FIELDS = ("left", "right", "attribute", "worker", "label", "winner", "source", "excluded")
ALIASES = {"performer": "worker", "worker_id": "worker", "annotator": "worker", "rater": "worker"}
Row = tuple[Any, ...]
"""A cell per entry of FIELDS, or None where the file has no such column."""


def read_rows(data: bytes) -> tuple[str, Iterator[tuple[int, Row]]]:
    """What this kind of file calls its rows, and the rows with their numbers."""
    if answers := label_studio.answers_in(data, MAX_ROWS):
        return "Task", (
            (number, (*task, None, selected, None, None)) for number, (*task, selected) in answers
        )
    table = read_table(data, ("left", "right"), ALIASES, max_rows=MAX_ROWS)
    if "label" not in table.columns and "winner" not in table.columns:
        raise RefusedInputError(
            "The header needs a column label (the subject with more) or winner (left, right or tie)."
        )
    pick = itemgetter(*(table.columns.index(name) if name in table.columns else -1 for name in FIELDS))
    return "Row", ((number, pick([*cells, None])) for number, cells in table.rows)
