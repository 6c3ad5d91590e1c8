"""Turning a manifest, zips, a folder or loose files into a list of photos to enrol."""

import io
import os
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

from foundation.archives import decode_name, member_name, open_zip
from foundation.outages import is_outage
from records.gallery.galleries import clean_name
from records.gallery.manifests import Layout, Manifest, Row
from semface_core.errors import RefusedInputError

MAX_FILE_BYTES = 100_000_000
MAX_ARCHIVE_FILES = 100_000
MAX_ARCHIVE_BYTES = 20_000_000_000
MAX_OPEN_ARCHIVES = 16

MANIFEST_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx"}
MANIFEST_NAMES = ("manifest.csv", "faces.csv")
SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini"}
VIEW = re.compile(r"(front(al)?|side|profile|left|right|face|photo|portrait|mugshot)(\.\w+)?", re.IGNORECASE)

Opener = Callable[[], IO[bytes]]


@dataclass(frozen=True)
class Entry:
    name: str
    """The file, as the user knows it."""
    subject: str
    """The key of the person whom it shows."""
    role: str
    open: Opener
    is_synthetic: bool = False
    record: Mapping[str, Any] = field(default_factory=dict)
    """As `manifests.Row.record`."""
    folder: str = ""
    """A zip's only folder. It is the key instead, if its photos turn out to show one person."""
    cause: str = ""
    """Why it is not enrolled, where that is known without reading it."""
    is_skipped: bool = False
    """It is not meant to be enrolled, so the cause is no fault."""

    def read(self) -> bytes:
        if self.cause:
            raise RefusedInputError(self.cause)
        return _read(self.open)


def _read(opener: Opener, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with opener() as file:
            data = file.read(limit + 1)
    except OSError as error:
        if is_outage(error):
            raise
        raise RefusedInputError(f"The file cannot be read: {error.strerror or error}.") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        # RuntimeError is how zipfile reports a password or an unknown compression method.
        raise RefusedInputError(f"The file cannot be read: {error}.") from error
    if len(data) > limit:
        raise RefusedInputError(f"The file is larger than {limit // 10**6} MB.")
    return data


@dataclass(frozen=True, eq=False)
class _File:
    path: str
    open: Opener
    cause: str = ""

    @property
    def is_hidden(self) -> bool:
        return any(
            part.startswith((".", "~$")) or part.lower() in SYSTEM_FILES for part in self.path.split("/")
        )

    @property
    def is_table(self) -> bool:
        return PurePosixPath(self.path).suffix.lower() in MANIFEST_SUFFIXES and not self.is_hidden

    def entry(self, key: str, role: str, **details: Any) -> Entry:
        if self.is_hidden:
            return Entry(
                self.path, "", role, self.open, cause="It is a hidden or system file.", is_skipped=True
            )
        return Entry(self.path, key, role, self.open, **{"cause": self.cause, **details})


@dataclass
class _Folder:
    """Files that came together."""

    files: list[_File]
    name: str = ""
    """Of a zip's only folder, which the paths then leave out."""
    manifest: Manifest | None = None
    manifest_name: str = ""
    on_disk: Path | None = None
    """Where a manifest's paths start, if they are not among `files`."""


class Source(AbstractContextManager["Source"]):
    """What the user gave. Its entries can be read until it is closed, and nothing is unpacked to disk."""

    def __init__(self, layout: Layout | None = None) -> None:
        self.layout = layout or Layout()
        self.faults: list[str] = []
        """Why any zip or manifest could not be read at all. Each has a refused entry too."""
        self._folders: list[_Folder] = []
        self._archives: dict[Opener, tuple[IO[bytes], zipfile.ZipFile]] = {}

    def __exit__(self, *_error: object) -> None:
        while self._archives:
            self._archives.popitem()[1][0].close()

    @property
    def manifests(self) -> list[Manifest]:
        return [folder.manifest for folder in self._folders if folder.manifest]

    def add_path(self, path: Path) -> None:
        if not path.exists():
            raise RefusedInputError(f"{path} does not exist.")
        file = _File(_shown(path.name), _opener(path))
        if path.is_dir():
            found = (each for each in path.rglob("*") if each.is_file() or each.is_symlink())
            files = [_File(_shown(each.relative_to(path).as_posix()), _opener(each)) for each in found]
            folder = _Folder(sorted(files, key=lambda each: each.path))
        elif path.suffix.lower() == ".zip":
            folder = self._with_manifest(self._unzipped(file))
        elif file.is_table:
            folder = _Folder([], manifest=self._manifest(file), on_disk=path.parent)
        else:
            folder = _Folder([file])
        if all(each.is_hidden for each in folder.files) and not (folder.manifest and folder.manifest.cells):
            raise RefusedInputError(f"There are no photos in {path}.")
        self._folders.append(folder)

    def add_uploads(self, uploads: Iterable[tuple[str, Opener]]) -> None:
        """A manifest in a zip lists that zip's files. One that is sent by itself lists them all."""
        folders, tables = [], []
        for name, opener in uploads:
            file = _File(clean_name(name), opener)
            try:
                if file.is_table:
                    tables.append(file)
                elif file.path.lower().endswith(".zip"):
                    folders.append(self._with_manifest(self._unzipped(file)))
                else:
                    folders.append(_Folder([file]))
            except RefusedInputError as error:
                folders.append(_Folder([self._faulty(file, error)]))
        try:
            loose = self._with_manifest(_Folder(tables))
        except RefusedInputError as error:
            loose = _Folder([self._faulty(file, error) for file in tables])
        if loose.manifest:
            for folder in (folder for folder in folders if not folder.manifest):
                loose.files += [
                    replace(file, path=f"{folder.name}/{file.path}".lstrip("/")) for file in folder.files
                ]
            folders = [folder for folder in folders if folder.manifest]
        self._folders += [*folders, loose]

    def entries(self, role: str) -> list[Entry]:
        """One for each row of a manifest, and for each file that no row lists."""
        placed = [file for folder in self._folders if not folder.manifest for file in folder.files]
        keys = _keys_by_place(placed)
        entries: list[Entry] = []
        for folder in self._folders:
            if folder.manifest:
                try:
                    entries += _listed(folder.manifest.rows(role), folder, role)
                except RefusedInputError as error:
                    entries.append(
                        self._faulty(_File(folder.manifest_name, io.BytesIO), error).entry("", role)
                    )
                continue
            shown = [file.path for file in folder.files if not file.is_hidden]
            name = "" if any("/" in path for path in shown) else folder.name
            is_persons = name and all(map(VIEW.fullmatch, shown))
            entries += [
                file.entry(name, role) if is_persons else file.entry(keys.get(file, ""), role, folder=name)
                for file in folder.files
            ]
        return entries

    def _faulty(self, file: _File, error: RefusedInputError) -> _File:
        self.faults.append(str(error))
        return replace(file, cause=str(error))

    def _unzipped(self, zipped: _File) -> _Folder:
        members = [member for member in self._archive(zipped).infolist() if not member.is_dir()]
        files = [
            _File(_tidy(member_name(each)), partial(self._open_member, zipped, each)) for each in members
        ]
        # Those are not the user's files, but how macOS stores what it knows about them.
        files = sorted(
            (each for each in files if not each.path.startswith("__MACOSX/")), key=lambda f: f.path
        )
        tops = {file.path.partition("/")[:2] for file in files if not file.is_hidden}
        if not tops:
            raise RefusedInputError(f"There are no photos in {zipped.path}.")
        top, is_folder = tops.pop()
        if tops or not is_folder:
            return _Folder(files)
        return _Folder([replace(file, path=file.path.removeprefix(f"{top}/")) for file in files], top)

    def _archive(self, zipped: _File) -> zipfile.ZipFile:
        if zipped.open not in self._archives:
            if len(self._archives) == MAX_OPEN_ARCHIVES:
                self._archives.pop(next(iter(self._archives)))[0].close()
            file = zipped.open()
            try:
                archive = open_zip(
                    file, zipped.path, max_files=MAX_ARCHIVE_FILES, max_bytes=MAX_ARCHIVE_BYTES
                )
            except RefusedInputError:
                file.close()
                raise
            self._archives[zipped.open] = file, archive
        return self._archives[zipped.open][1]

    def _open_member(self, zipped: _File, member: zipfile.ZipInfo) -> IO[bytes]:
        return self._archive(zipped).open(member)

    def _with_manifest(self, folder: _Folder) -> _Folder:
        """It is the table at the top that has a manifest's name, or else the only one that names photos."""
        tables = [file for file in folder.files if file.is_table and "/" not in file.path]
        named = [file for file in tables if file.path.lower() in MANIFEST_NAMES][:1]
        found = {file: self._manifest(file) for file in named}
        for file in [] if named else tables:
            try:
                found[file] = self._manifest(file)
            except RefusedInputError as error:
                folder.files[folder.files.index(file)] = replace(file, cause=f"It is no manifest. {error}")
        if len(found) > 1:
            both = " and ".join(file.path for file in list(found)[:2])
            raise RefusedInputError(f"{both} both list photos. Send one of them.")
        for file, manifest in found.items():
            folder.manifest, folder.manifest_name = manifest, file.path
            folder.files.remove(file)
        return folder

    def _manifest(self, file: _File) -> Manifest:
        return Manifest(_read(file.open, 5 * MAX_FILE_BYTES), self.layout)


def _shown(path: str) -> str:
    return clean_name(decode_name(os.fsencode(path), "latin-1"))


def _tidy(path: str) -> str:
    return "/".join(
        part for part in clean_name(path).replace("\\", "/").split("/") if part not in ("", ".", "..")
    )


def _opener(path: Path) -> Opener:
    def open_file() -> IO[bytes]:
        # A disk keeps accents as macOS wrote them, apart from their letters, where a table has joined them.
        with suppress(FileNotFoundError):
            return path.open("rb")
        return Path(unicodedata.normalize("NFD", str(path))).open("rb")

    return open_file


def _keys_by_place(files: Iterable[_File]) -> dict[_File, str]:
    """A folder is one person. So is each file at the top, named by its stem unless another has that too."""
    shown = [file for file in files if not file.is_hidden]
    keys = {file: clean_name(file.path.partition("/")[0]) for file in shown if "/" in file.path}
    stems = {file: clean_name(PurePosixPath(file.path).stem) for file in shown if file not in keys}
    shared = Counter(stem for file, stem in stems.items() if not file.is_table)
    seen: Counter[str] = Counter()
    for file, stem in stems.items():
        key = file.path if shared[stem] > 1 else stem
        seen[key] += not file.is_table
        keys[file] = f"{key} ({seen[key]})" if seen[key] > 1 else key
    return keys


def _listed(rows: Iterable[Row], folder: _Folder, role: str) -> Iterator[Entry]:
    by_path: dict[str, list[_File]] = {}
    for file in folder.files:
        for spelling in {file.path, *_spellings(file.path)}:
            by_path.setdefault(spelling, []).append(file)
    unlisted = dict.fromkeys(folder.files)
    for row in rows:
        cause, opener = row.cause, _opener((folder.on_disk or Path()) / row.path.replace("\\", "/"))
        if not row.path:
            cause = cause or f"Row {row.number} names no photo."
        elif not folder.on_disk:
            path = _tidy(row.path)
            found = next(filter(None, map(by_path.get, (path, *_spellings(path)))), [])
            opener = found[0].open if len(found) == 1 else partial(_not_found, row.number, len(found))
            if len(found) == 1:
                unlisted.pop(found[0], None)
        yield Entry(
            row.path or f"Row {row.number}", row.key, row.role, opener, record=row.record, cause=cause
        )
    for file in unlisted:
        yield file.entry(
            "", role, cause=file.cause or "No row of the manifest names it.", is_skipped=not file.cause
        )


def _spellings(path: str) -> tuple[str, str]:
    """Windows ignores case, and a browser leaves out folders. The slashes keep these apart from paths."""
    return f"/{path.casefold()}", f"//{path.rpartition('/')[2].casefold()}"


def _not_found(row: int, count: int) -> IO[bytes]:
    if count:
        raise RefusedInputError(f"Row {row} could mean any of {count} files that have this name.")
    raise RefusedInputError(f"Row {row} lists this file, but it is not in the zip or among the files sent.")
