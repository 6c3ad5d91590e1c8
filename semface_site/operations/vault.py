"""A backup's folder: files that only their owner can read, encrypted with age if a key is set."""

import hashlib
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pyrage
from django.conf import settings
from pyrage.x25519 import Identity, Recipient

from foundation.jobs.registry import Progress
from semface_core.errors import RefusedInputError
from semface_site.home import flush_to_disk

CHECKSUMS, ENCRYPTED = "SHA256SUMS", ".age"
HASHED_AT_ONCE = 4


def public_key() -> str:
    """Empty if backups are not encrypted."""
    key = settings.BACKUP_KEY
    try:
        if key.startswith("age1"):
            return str(Recipient.from_str(key))
        return key and str(Identity.from_str(key).to_public())
    except (pyrage.IdentityError, pyrage.RecipientError) as error:
        raise RefusedInputError(
            "SEMFACE_BACKUP_KEY is not an age key, or is mistyped. `semface backup_key` makes one."
        ) from error


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_plainly(path: Path, text: str) -> None:
    """All or nothing, and never encrypted."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, suffix=".new", delete=False) as draft:
        draft.write(text)
    flush_to_disk(draft.name)
    Path(draft.name).replace(path)
    flush_to_disk(path.parent)


class Writer:
    def __init__(self, folder: Path) -> None:
        self.folder, self.public_key = folder, public_key()
        self.digests: dict[str, str] = {}
        """Of the files that have been checked already."""

    def path_of(self, name: str) -> Path:
        return self.folder / (name + ENCRYPTED if self.public_key else name)

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Where to write the file. If it is to be encrypted, that is in the home and not in the backup."""
        path = self.path_of(name)
        path.touch(mode=0o600)
        if not self.public_key:
            yield path
            return
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder, name)
            with Path(folder, name).open("rb") as plain, path.open("wb") as encrypted:
                pyrage.encrypt_io(plain, encrypted, [Recipient.from_str(self.public_key)])

    def share(self, name: str, earlier: Path, digests: dict[str, str]) -> bool:
        """Link an earlier backup's file into this one, if it is whole and on the same file system."""
        path = self.path_of(name)
        try:
            path.hardlink_to(earlier / path.name)
        except OSError:
            return False
        if digest_of(path) != digests.get(path.name):
            path.unlink()
            return False
        self.digests[path.name] = digests[path.name]
        return True

    def seal(self) -> None:
        """The checksums are written once all else is on the disk, so a backup that has them is whole."""
        paths = sorted(self.folder.iterdir())
        with ThreadPoolExecutor(HASHED_AT_ONCE) as pool:
            flushed = pool.submit(flush_to_disk, *paths, self.folder.parent)
            digests = list(pool.map(lambda path: self.digests.get(path.name) or digest_of(path), paths))
            flushed.result()
        lines = (f"{digest}  {path.name}\n" for path, digest in zip(paths, digests, strict=True))
        write_plainly(self.folder / CHECKSUMS, "".join(lines))


def checksums_in(folder: Path) -> dict[str, str]:
    if not (folder / CHECKSUMS).is_file():
        raise RefusedInputError(f"{folder} is not a backup, or it was never finished: it has no {CHECKSUMS}.")
    lines = (folder / CHECKSUMS).read_text().splitlines()
    return {name: digest for digest, _gap, name in (line.partition("  ") for line in lines if line)}


class Reader:
    def __init__(self, folder: Path) -> None:
        self.folder, self.digests = folder, checksums_in(folder)
        self.names = [name.removesuffix(ENCRYPTED) for name in self.digests]

    def verify(self, progress: Progress) -> None:
        def check(name: str) -> None:
            if not (self.folder / name).is_file() or digest_of(self.folder / name) != self.digests[name]:
                raise RefusedInputError(f"The backup is damaged: {name} is missing or has changed.")

        with ThreadPoolExecutor(HASHED_AT_ONCE) as pool:
            for done, _checked in enumerate(pool.map(check, self.digests)):
                progress(done, len(self.digests), "Checking the backup")

    @contextmanager
    def reading(self, name: str) -> Iterator[Path]:
        if name in self.digests:
            yield self.folder / name
            return
        if name not in self.names:
            raise RefusedInputError(f"The backup is damaged: {CHECKSUMS} does not list {name}.")
        if public_key() == settings.BACKUP_KEY:
            raise RefusedInputError("This backup is encrypted. Set SEMFACE_BACKUP_KEY to its secret key.")
        with tempfile.TemporaryDirectory() as folder:
            with (
                (self.folder / (name + ENCRYPTED)).open("rb") as encrypted,
                Path(folder, name).open("wb") as plain,
            ):
                try:
                    pyrage.decrypt_io(encrypted, plain, [Identity.from_str(settings.BACKUP_KEY)])
                except pyrage.DecryptError as error:
                    raise RefusedInputError("SEMFACE_BACKUP_KEY is not this backup's key.") from error
            yield Path(folder, name)
