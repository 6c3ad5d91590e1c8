import io
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from semface_site.home import flush_folder, flush_to_disk

Store = Callable[[str, IO[bytes]], None]


class DurableStorage(FileSystemStorage):
    """A file is on the disk before a row can point at it, and a failed write leaves nothing behind."""

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        new_folders = [folder for folder in path.parents if not folder.exists()]
        try:
            name = super()._save(name, content)  # type: ignore[misc]
            flush_to_disk(Path(self.path(name)), path.parent, *(folder.parent for folder in new_folders))
        except BaseException:
            self.delete(name)
            raise
        return name


def bulk_opener() -> Callable[[str], IO[bytes]]:
    """For many files that rows name. Django's check of a local path takes longer than reading a portrait."""
    if not isinstance(default_storage, DurableStorage):
        return default_storage.open
    root = default_storage.location
    return lambda name: io.FileIO(f"{root}/{name}")


@contextmanager
def bulk_storing() -> Iterator[Store]:
    """Stores many files under given names, over any there. A local disk is waited for once, at the end."""
    if not isinstance(default_storage, DurableStorage):
        yield _replace
        return
    root, made = default_storage.location, set()

    private = partial(os.open, mode=0o600)

    def write(name: str, content: IO[bytes]) -> None:
        path, folder = f"{root}/{name}", name.rpartition("/")[0]
        if folder not in made:
            made.add(folder)
            for parent in reversed(Path(path).parents):
                parent.mkdir(mode=0o700, exist_ok=True)
        with open(path, "wb", 2**13, opener=private) as file:
            shutil.copyfileobj(content, file)

    yield write
    flush_folder(Path(default_storage.location))


def _replace(name: str, content: IO[bytes]) -> None:
    default_storage.delete(name)
    default_storage.save(name, File(content))
