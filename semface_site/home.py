"""The folder that holds an installation's database, files and secret key."""

import ctypes
import fcntl
import os
import secrets
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path

from semface_site import environment

KEY_FILE = "secret_key"


def open_home() -> Path:
    home = Path(environment.text("HOME") or user_data_path("semface")).expanduser().resolve()
    try:
        for folder in (home, home / "queue", home / "tmp"):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SystemExit(f"Cannot use {home} as SEMFACE_HOME: {error.strerror}.") from error
    return home


def secret_key(home: Path) -> str:
    """This installation's own key, made on first use."""
    with FileLock(home / "secret_key.lock"):
        if not (home / KEY_FILE).exists():
            store_secret_key(home, secrets.token_urlsafe(64))
        return (home / KEY_FILE).read_text()


def store_secret_key(folder: Path, key: str) -> None:
    draft = folder / f"{KEY_FILE}.new"
    draft.touch(mode=0o600)
    draft.write_text(key)
    flush_to_disk(draft)
    draft.replace(folder / KEY_FILE)


def _flush(descriptor: int) -> None:
    if sys.platform == "darwin":
        # There, fsync leaves the data in the drive's own cache. Some network disks offer nothing more.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def flush_to_disk(*paths: Path | str, flush: Callable[[int], None] = _flush) -> None:
    """A new file survives a power cut only once both it and its folder are flushed."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            flush(descriptor)
        finally:
            os.close(descriptor)


def flush_folder(folder: Path) -> None:
    """All that it holds, in one pass. Linux's `syncfs` reports an error, but plain `sync` does not."""
    if sys.platform == "linux":
        flush_to_disk(folder if folder.exists() else folder.parent, flush=_flush_file_system)
        return
    os.sync()
    for parent, _folders, files in os.walk(folder):
        flush_to_disk(*(f"{parent}/{name}" for name in files), parent, flush=os.fsync)
    # The drive empties its whole cache, so once is enough.
    flush_to_disk(folder.parent)


def _flush_file_system(descriptor: int) -> None:
    if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
