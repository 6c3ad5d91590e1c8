"""Stored files get random names, and go when their row does."""

import uuid
from collections.abc import Iterator
from functools import partial
from typing import Any

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.utils.deconstruct import deconstructible


@deconstructible
class RandomName:
    """An `upload_to` that keeps people's names out of the storage and never reuses a path."""

    def __init__(self, folder: str, suffix: str = "") -> None:
        self.folder, self.suffix = folder, suffix

    def __call__(self, instance: Any, filename: str) -> str:
        name = uuid.uuid4().hex
        return f"{self.folder}/{name[:2]}/{name}{self.suffix}"


def file_fields(model: type[models.Model]) -> list[models.FileField]:
    return [field for field in model._meta.fields if isinstance(field, models.FileField)]


def files_under(folder: str = "") -> Iterator[str]:
    """The names in the storage, whether or not a row has them. A folder's name ends with a slash."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (folder + name for name in files)
    for name in folders:
        yield from files_under(f"{folder}{name}/")


def read_stored(file: Any) -> bytes:
    with file.storage.open(file.name) as stream:
        return stream.read()


def delete_after_commit(file: Any) -> None:
    """Deleting sooner would lose the file if the transaction rolled back."""
    if file:
        transaction.on_commit(partial(file.storage.delete, file.name))


def delete_files_with_their_rows() -> None:
    for model in filter(file_fields, apps.get_models()):
        post_delete.connect(_delete_files, sender=model)


def _delete_files(sender: type[models.Model], instance: models.Model, **_signal: Any) -> None:
    for field in file_fields(sender):
        delete_after_commit(getattr(instance, field.name))
