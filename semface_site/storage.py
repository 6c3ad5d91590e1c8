from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage, Storage, default_storage

from semface_site.home import flush_folder, flush_to_disk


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


@contextmanager
def bulk_storage() -> Iterator[Storage]:
    """The default storage, for many new files. A local disk is waited for once, when the block ends."""
    if isinstance(default_storage, DurableStorage):
        yield FileSystemStorage(default_storage.location)
        flush_folder(Path(default_storage.location))
    else:
        yield default_storage
