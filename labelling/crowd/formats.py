"""Reading comparisons from other tools' files, as rows of text."""

import json
import re
from collections.abc import Iterator
from operator import itemgetter
from typing import Any

from foundation.tables import as_key, read_table
from semface_core.attributes import COLUMN
from semface_core.errors import RefusedInputError

MAX_ROWS = 3_000_000
"""On SQLite, every other writer waits while a file is stored, and gives up after a minute."""
MAX_JSON_BYTES = 200_000_000
FIELDS = ("left", "right", "attribute", "worker", "label", "winner", "source", "excluded")
ALIASES = {"performer": "worker", "worker_id": "worker", "annotator": "worker", "rater": "worker"}
_JSON_START = re.compile(rb"""(\xef\xbb\xbf)?\s*(\[\s*(\{|\]\s*$)|\{\s*")""")
_NOT_DATA = {
    "id",
    "annotator",
    "annotation_id",
    "created_at",
    "updated_at",
    "lead_time",
    "agreement",
    "attribute",
}

Row = tuple[Any, ...]
"""A cell per entry of FIELDS, or None where the file has no such column."""


def read_rows(data: bytes) -> tuple[str, Iterator[tuple[int, Row]]]:
    """What this kind of file calls its rows, and the rows with their numbers."""
    # Dropping zero bytes lets the same test see JSON that was saved as UTF-16.
    if _JSON_START.match(data[:1000].lstrip(b"\xff\xfe").replace(b"\0", b"")):
        return "Task", _label_studio_rows(data)
    table = read_table(data, ("left", "right"), ALIASES, max_rows=MAX_ROWS)
    if "label" not in table.columns and "winner" not in table.columns:
        raise RefusedInputError(
            "The header needs a column label (the subject with more) or winner (left, right or tie)."
        )
    pick = itemgetter(*(table.columns.index(name) if name in table.columns else -1 for name in FIELDS))
    return "Row", ((number, pick([*cells, None])) for number, cells in table.rows)


def _label_studio_rows(data: bytes) -> Iterator[tuple[int, Row]]:
    if len(data) > MAX_JSON_BYTES:
        raise RefusedInputError(f"A JSON file can be up to {MAX_JSON_BYTES // 10**6} MB. Split it.")
    try:
        tasks = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise RefusedInputError(f"The file is not valid JSON: {error}.") from error
    for number, task in enumerate(tasks if isinstance(tasks, list) else [tasks], start=1):
        try:
            rows = list(_task_rows(task))
        except RefusedInputError as error:
            raise RefusedInputError(f"Task {number}: {error}") from error
        except (AttributeError, KeyError, TypeError) as error:
            raise RefusedInputError(f"Task {number} is not in Label Studio's pairwise format.") from error
        yield from ((number, row) for row in rows)


def _task_rows(task: dict[str, Any]) -> Iterator[Row]:
    """From the JSON export or the flat JSON-MIN. Predictions and skipped tasks are not labels."""
    data = task.get("data", task)
    if "data" in task:
        answers = [
            (annotation.get("completed_by"), result.get("from_name", ""), result["value"]["selected"])
            for annotation in task.get("annotations", [])
            if not annotation.get("was_cancelled")
            for result in annotation["result"]
            if "selected" in result["value"]
        ]
    else:
        results = [(name, each) for name, value in task.items() if isinstance(value, list) for each in value]
        answers = [
            (task.get("annotator"), name, each["selected"]) for name, each in results if "selected" in each
        ]
    for person, control, selected in answers:
        who = person.get("email") or person["id"] if isinstance(person, dict) else person
        worker = f"label-studio-{who}" if str(who).isdigit() else str(who or "")
        attribute = control if as_key(control) in COLUMN else data.get("attribute") or ""
        yield *_sides(data), str(attribute), worker, None, str(selected), None, None


def _sides(data: dict[str, Any]) -> tuple[str, str]:
    """An export does not say which field was shown on the left, so their names must."""
    fields = {as_key(name): value for name, value in data.items() if isinstance(value, str | int)}
    names = fields.keys() - _NOT_DATA
    pairs = [(name, name.replace("left", "right")) for name in names if "left" in name] or [
        (name, name[:-1] + second) for name in names for first, second in ("12", "ab") if name.endswith(first)
    ]
    pairs = (
        [("left", "right")] if {"left", "right"} <= names else [pair for pair in pairs if pair[1] in names]
    )
    if len(pairs) != 1:
        raise RefusedInputError(
            "cannot tell which two fields are the faces. Call them left and right, or image1 and image2."
        )
    return str(fields[pairs[0][0]]).strip(), str(fields[pairs[0][1]]).strip()
