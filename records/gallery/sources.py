"""Turning a manifest, a zip or a folder into a list of photos to enrol."""

import os
import zipfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from foundation.archives import open_zip
from foundation.outages import is_outage
from foundation.tables import as_key, read_file, read_table
from records.gallery.galleries import clean_name
from records.gallery.models import Subject
from semface_core.errors import RefusedInputError

MAX_PHOTO_BYTES = 100_000_000
MAX_MANIFEST_ROWS = 1_000_000
MAX_ARCHIVE_FILES = 100_000
MAX_ARCHIVE_BYTES = 20_000_000_000

MANIFEST_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx"}
MANIFESTS_IN_ARCHIVES = ("manifest.csv", "faces.csv")
MANIFEST_ALIASES = {"name": "subject", "file": "path", "filename": "path", "photo": "path"}
SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini"}

Opener = Callable[[], IO[bytes]]


@dataclass(frozen=True)
class Entry:
    name: str
    """The file, as the user knows it."""
    subject: str
    role: str
    open: Opener
    is_synthetic: bool = False

    def read(self) -> bytes:
        try:
            with self.open() as file:
                data = file.read(MAX_PHOTO_BYTES + 1)
        except OSError as error:
            if is_outage(error):
                raise
            raise RefusedInputError(f"The file cannot be read: {error.strerror or error}.") from error
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
            # RuntimeError is how zipfile reports a password or an unknown compression method.
            raise RefusedInputError(f"The file cannot be read: {error}.") from error
        if len(data) > MAX_PHOTO_BYTES:
            raise RefusedInputError(f"The file is larger than {MAX_PHOTO_BYTES // 10**6} MB.")
        return data


def entries_at(path: Path, role: str) -> list[Entry]:
    if not path.exists():
        raise RefusedInputError(f"{path} does not exist.")
    if path.is_dir():
        files = {
            file.relative_to(path).as_posix(): _opener(file) for file in path.rglob("*") if file.is_file()
        }
        entries = _named_by_place(files, role)
    elif path.suffix.lower() == ".zip":
        entries = entries_in_zip(path.open("rb"), path.name, role)
    elif path.suffix.lower() in MANIFEST_SUFFIXES:
        entries = _listed(read_file(path), role, lambda name: _opener(path.parent / name))
    else:
        entries = _named_by_place({path.name: _opener(path)}, role)
    if not entries:
        raise RefusedInputError(f"There are no photos in {path}.")
    return entries


def entries_in_zip(file: IO[bytes], name: str, role: str) -> list[Entry]:
    """As for the folder that the zip unpacks to, unless it holds a manifest. Nothing is written to disk."""
    archive = open_zip(file, name, max_files=MAX_ARCHIVE_FILES, max_bytes=MAX_ARCHIVE_BYTES)
    members = [member for member in archive.infolist() if not member.is_dir()]
    files: dict[str, Opener] = {
        path: partial(archive.open, member)
        for member in members
        if not _is_hidden(path := _member_path(member))
    }
    if len({path.partition("/")[0] for path in files}) == 1 and all("/" in path for path in files):
        files = {path.partition("/")[2]: opener for path, opener in files.items()}
    for path, opener in files.items():
        if path.lower() in MANIFESTS_IN_ARCHIVES:
            manifest = Entry(path, "", role, opener).read()
            return _listed(manifest, role, lambda listed: files.get(str(PurePosixPath(listed)), _not_in_zip))
    return _named_by_place(files, role)


def _member_path(member: zipfile.ZipInfo) -> str:
    path = member.filename
    if not member.flag_bits & 0x800:
        # macOS and Info-ZIP write UTF-8 without setting the flag, and zipfile then reads it as code page 437.
        as_utf8 = path.encode("cp437", "replace").decode("utf-8", "replace")
        path = path if "\N{REPLACEMENT CHARACTER}" in as_utf8 else as_utf8
    return clean_name(path.replace("\\", "/")).lstrip("/")


def _not_in_zip() -> IO[bytes]:
    raise RefusedInputError("The manifest lists this file, but it is not in the zip.")


def _opener(path: Path) -> Opener:
    return lambda: path.open("rb")


def _is_hidden(path: str) -> bool:
    return any(part.startswith(".") or part.lower() in SYSTEM_FILES for part in path.split("/"))


def _named_by_place(files: dict[str, Opener], role: str) -> list[Entry]:
    """A file at the top is a subject named by its stem; a folder is one subject."""
    entries = []
    for path in sorted(filter(lambda path: not _is_hidden(path), files)):
        shown = os.fsencode(path).decode("utf-8", "replace")
        folder, inside, _rest = shown.partition("/")
        entries.append(
            Entry(shown, clean_name(folder if inside else PurePosixPath(shown).stem), role, files[path])
        )
    return entries


def _listed(manifest: bytes, default_role: str, opener_for: Callable[[str], Opener]) -> list[Entry]:
    entries = []
    for number, row in read_table(
        manifest, ("subject", "path"), MANIFEST_ALIASES, max_rows=MAX_MANIFEST_ROWS
    ).records():
        role = as_key(row.get("role", "")) or default_role
        if role not in Subject.ROLES_IN_USE:
            raise RefusedInputError(
                f'Row {number}: the role "{row["role"]}" is not search, reference or study.'
            )
        if empty := _first_empty(row, ("subject", "path")):
            raise RefusedInputError(f"Row {number}: the {empty} is empty.")
        entries.append(
            Entry(row["path"], clean_name(row["subject"]), role, opener_for(row["path"].replace("\\", "/")))
        )
    return entries


def _first_empty(row: dict[str, str], columns: Iterable[str]) -> str | None:
    return next((column for column in columns if not row[column]), None)
