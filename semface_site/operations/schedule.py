"""Backups that make and delete themselves, where SEMFACE_BACKUP_FOLDER is set."""

import shutil
from datetime import UTC, timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from semface_core.errors import SemFaceError
from semface_site.operations import backups, vault
from semface_site.operations.models import Backup

NAME = "semface-%Y-%m-%d-%H%M%S"
UNFINISHED = "semface-????-??-??-??????"
SLACK = timedelta(minutes=30)
"""This is asked once an hour, so without it each backup would come an hour later than the last."""


def back_up_if_due() -> None:
    scheduled, now = Backup.objects.filter(is_scheduled=True), timezone.now()
    last_due = now - timedelta(hours=settings.BACKUP_HOURS) + SLACK
    if not settings.BACKUP_FOLDER or scheduled.filter(made_at__gt=last_due).exists():
        return
    parent = Path(settings.BACKUP_FOLDER).expanduser()
    # Making it would put backups on the server's own disk whenever the real one is not mounted.
    if not parent.is_dir():
        raise SemFaceError(f"No backup was made: SEMFACE_BACKUP_FOLDER, {parent}, is not a folder.")
    for folder in parent.glob(UNFINISHED):
        if not (folder / vault.CHECKSUMS).exists():
            shutil.rmtree(folder)
    if lost := backups.back_up(parent / now.astimezone(UTC).strftime(NAME), is_scheduled=True):
        raise SemFaceError(
            f"The storage had lost {len(lost):,} of its files, so no older backup was deleted."
        )
    for old in scheduled[max(settings.BACKUPS_KEPT, 1) :]:
        if backups.is_in_place(old):
            shutil.rmtree(old.folder)
        old.delete()
