"""Which files the database names, which the storage holds, and what a crash leaves between the two."""

import hashlib
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta
from typing import TypeVar

from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from foundation.files import file_fields, files_under
from foundation.jobs.registry import Progress

logger = logging.getLogger(__name__)

GRACE = timedelta(hours=6)
"""A file is written before the row that names it, so a young one may not be an orphan."""
CLAIMS = "claims/"
REQUESTS_AT_ONCE, FILES_PER_STEP = 8, 200

Item = TypeVar("Item")
Result = TypeVar("Result")


def named_files() -> set[str]:
    names: set[str] = set()
    for model in apps.get_models():
        for field in file_fields(model):
            names.update(model._base_manager.order_by().values_list(field.name, flat=True).iterator(5000))
    return {name for name in names if name}


def digest_of(name: str) -> str:
    with default_storage.open(name) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def on_each(
    action: Callable[[Item], Result], items: Sequence[Item], progress: Progress, message: str
) -> Iterator[Result]:
    """Results in order. A bucket is asked for several at a time, which would only slow a local disk."""
    with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        each = map if isinstance(default_storage, FileSystemStorage) else pool.map
        for start in range(0, len(items), FILES_PER_STEP):
            progress(start, len(items), message)
            yield from each(action, items[start : start + FILES_PER_STEP])


def own_claim() -> str:
    """The name of the empty file by which this database marks the storage as its own."""
    identity = f"{connection.settings_dict['NAME']} {_database_created_at().timestamp()}"
    return CLAIMS + hashlib.sha256(identity.encode()).hexdigest()[:16]


def orphans() -> set[str]:
    # Listed first, so that a file stored meanwhile is either not seen or has had time to get its row.
    return set(files_under()) - named_files() - {own_claim()}


def delete_if_old(names: Iterable[str], *, written_after: datetime | None = None) -> int:
    deleted = 0
    for name in names:
        with suppress(FileNotFoundError):
            written = default_storage.get_modified_time(name)
            if written < timezone.now() - GRACE and (written_after is None or written > written_after):
                default_storage.delete(name)
                deleted += 1
    return deleted


def delete_own_orphans() -> None:
    """Erasure cannot reach a face that no row names. But to the wrong database, every file is an orphan."""
    if not default_storage.exists(own_claim()):
        default_storage.save(own_claim(), ContentFile(b""))
    found = orphans()
    if any(name.startswith(CLAIMS) for name in found):
        logger.warning("Another database has used this file storage. Run `semface check_integrity`.")
    else:
        delete_if_old(found, written_after=_database_created_at())


def _database_created_at() -> datetime:
    return MigrationRecorder(connection).migration_qs.earliest("applied").applied
