"""Stored files joined end to end, so that a backup is a few large files and not a million small ones.

Zip and tar, written from Python, take several times as long as the bytes do.
"""

import io
import shutil
import uuid
from collections.abc import Iterator
from typing import IO

from foundation.jobs.registry import Progress, no_progress
from semface_site.operations import stored_files, vault
from semface_site.storage import Store, bulk_opener

PACK_BYTES, PACK_FILES = 64_000_000, 10_000
"""The next backup writes a pack again if one file in it has gone, so none is much larger than this."""
LARGE_BYTES = 8_000_000
"""A larger file has a pack to itself, and is never held in memory."""
COPYING = "Copying files"

Sizes = dict[str, int]
"""The files in a pack, in order."""


def pack(writer: vault.Writer, names: list[str], progress: Progress) -> Iterator[tuple[str, Sizes]]:
    """Passes over a file that is not there."""
    waiting: dict[str, bytes] = {}
    total, open_stored = 0, bulk_opener()

    def fetch(name: str) -> tuple[str, IO[bytes], int] | None:
        try:
            file = open_stored(name)
            # A bucket's file is fetched when it is first used, which should be here, beside others.
            size = file.seek(0, io.SEEK_END)
        except FileNotFoundError:
            return None
        file.seek(0)
        return name, file, size

    for name, file, size in filter(None, stored_files.on_each(fetch, names, progress, COPYING)):
        with file:
            if size > LARGE_BYTES:
                yield _write(writer, file), {name: size}
                continue
            waiting[name], total = file.read(), total + size
        if total > PACK_BYTES or len(waiting) == PACK_FILES:
            yield _join(writer, waiting)
            waiting, total = {}, 0
    if waiting:
        yield _join(writer, waiting)


def _join(writer: vault.Writer, files: dict[str, bytes]) -> tuple[str, Sizes]:
    return _write(writer, io.BytesIO(b"".join(files.values()))), {name: len(files[name]) for name in files}


def _write(writer: vault.Writer, content: IO[bytes]) -> str:
    name = f"files-{uuid.uuid4().hex}.pack"
    with writer.writing(name) as path, path.open("wb") as file:
        shutil.copyfileobj(content, file, 2**20)
    return name


def unpack(reader: vault.Reader, name: str, sizes: Sizes, store: Store) -> None:
    with reader.reading(name) as path, path.open("rb") as file:
        if len(sizes) == 1:
            store(next(iter(sizes)), file)
            return
        files = [(each, io.BytesIO(file.read(size))) for each, size in sizes.items()]
    list(stored_files.on_each(lambda each: store(*each), files, no_progress, COPYING))
