"""Label Studio's exports of a pairwise task (JSON, JSON-MIN and CSV), and its paths of images."""

import json
import re
from base64 import urlsafe_b64decode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from django.utils.text import get_valid_filename

from foundation.tables import as_key, read_table
from semface_core.attributes import COLUMN
from semface_core.errors import RefusedInputError

MAX_JSON_BYTES = 200_000_000
_JSON_START = re.compile(rb"""(\xef\xbb\xbf)?\s*(\[\s*(\{|\]\s*$)|\{\s*")""")
_PATH_IN_QUERY = re.compile(r"[?&](d|filepath|fileuri)=([^&]*)")
_UPLOAD = re.compile(r"(?:^|/)upload/(?:\d+/)?(?:[0-9a-f]{8}-)?([^/]*)$")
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

Answer = tuple[str, str, str, str, str]
"""Left, right, attribute, worker and the side that was selected."""


def answers_in(data: bytes, max_rows: int) -> Iterator[tuple[int, Answer]] | None:
    """With the number of each one's task. None if the file is not Label Studio's."""
    # Dropping zero bytes lets the same tests see a file that was saved as UTF-16.
    start = data[:10_000].lstrip(b"\xff\xfe").replace(b"\0", b"")
    if _JSON_START.match(start):
        return _answers(_json_tasks(data))
    if b"annotation_id" in start and re.search(rb'selected"+:', start):
        return _answers(_csv_tasks(data, max_rows))
    return None


def image_name(address: str) -> tuple[str, bool]:
    """The stem of the image's file, and whether an upload has changed it as `as_uploaded` does."""
    path = address.partition("?")[0]
    if query := _PATH_IN_QUERY.search(address):
        path = query[2]
        if query[1] == "fileuri":
            with suppress(ValueError):
                path = urlsafe_b64decode(unquote(path)).decode()
    path = unquote(path).replace("\\", "/")
    upload = _UPLOAD.search(path)
    return PurePosixPath(upload[1] if upload else path).stem, bool(upload)


def as_uploaded(stem: str) -> str:
    """Label Studio stores an upload through Django, which drops punctuation and replaces spaces."""
    return get_valid_filename(f"{stem}.jpg").removesuffix(".jpg")


def _json_tasks(data: bytes) -> list[Any]:
    if len(data) > MAX_JSON_BYTES:
        raise RefusedInputError(f"A JSON file can be up to {MAX_JSON_BYTES // 10**6} MB. Split it.")
    try:
        tasks = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise RefusedInputError(f"The file is not valid JSON: {error}.") from error
    return tasks if isinstance(tasks, list) else [tasks]


def _csv_tasks(data: bytes, max_rows: int) -> Iterator[dict[str, Any]]:
    """The CSV export is JSON-MIN in columns, with each control's result as JSON in its cell."""
    for number, cells in read_table(data, ["annotation_id"], max_rows=max_rows).records():
        try:
            yield {name: json.loads(cell) if cell.startswith("[{") else cell for name, cell in cells.items()}
        except (ValueError, RecursionError) as error:
            raise RefusedInputError(f"Row {number} of Label Studio's CSV has a damaged result.") from error


def _answers(tasks: Iterable[Any]) -> Iterator[tuple[int, Answer]]:
    for number, task in enumerate(tasks, start=1):
        try:
            rows = list(_task_answers(task))
        except RefusedInputError as error:
            raise RefusedInputError(f"Task {number}: {error}") from error
        except (AttributeError, KeyError, TypeError) as error:
            raise RefusedInputError(f"Task {number} is not in Label Studio's pairwise format.") from error
        yield from ((number, row) for row in rows)


def _task_answers(task: dict[str, Any]) -> Iterator[Answer]:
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
        yield *_sides(data), str(attribute), worker, str(selected)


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
