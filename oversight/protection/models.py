from collections import Counter
from collections.abc import Iterable, Mapping

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Kind(models.TextChoices):
    SUBJECT = "subject", _("Subject")
    WORKER = "worker", _("Crowd worker")
    WITNESS = "witness", _("Witness")
    GALLERY = "gallery", _("Expired gallery")
    EXPIRY = "expiry", _("Expired records in gallery")
    SYNC = "sync", _("People no longer in the manifest of gallery")
    DELETION = "deletion", _("Deleted gallery")
    RESTORE = "restore", _("People erased again after a restore, in gallery")
    VIDEO = "video", _("Footage and bystanders of video")


OF_MANY = (Kind.GALLERY, Kind.EXPIRY, Kind.SYNC, Kind.DELETION, Kind.RESTORE)
"""These receipts cover many subjects, and their target is the gallery."""
WITHOUT_RECEIPT = ("worker.withdrew", "trial.withdrawn", "video.deleted")
"""Deletions that only the audit log records."""
LEDGER_ACTIONS = {*WITHOUT_RECEIPT, *(f"{kind}.{done}" for kind in Kind for done in ("erased", "restricted"))}
"""The audit events after which the ledger reads differently."""


class Erasure(models.Model):
    """A receipt, and the work that the erasure still has to do. It names its target by id only."""

    class State(models.TextChoices):
        RESTRICTED = "restricted", _("Restricted, to be erased later")
        DELETING = "deleting", _("Being erased")
        ERASED = "erased", _("Erased, with traces still to be overwritten")
        COMPLETE = "complete", _("Erased")
        RELEASED = "released", _("No longer restricted, and not erased")

    WAITING = (State.RESTRICTED, State.DELETING)

    kind = models.CharField(max_length=10, choices=Kind)
    target_id = models.BigIntegerField()
    state = models.CharField(max_length=10, choices=State, db_index=True)
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    """Empty for the command line and the schedule."""
    requested_at = models.DateTimeField(default=timezone.now)
    erased_at = models.DateTimeField(null=True, db_index=True)
    completed_at = models.DateTimeField(null=True)
    counts = models.JSONField(default=dict)
    remains = models.JSONField(default=dict)
    """Counts of what it was asked to reach or came near, and left."""
    caveat = models.TextField(blank=True)
    """Why the record is only restricted, or what the database server would not let SemFace overwrite."""

    files = models.JSONField(default=list)
    """Stored files whose rows are gone. Written with the deletion, so that a crash cannot orphan a photo."""
    tables = models.JSONField(default=list)
    """Those that PostgreSQL has to rewrite."""

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["kind", "target_id"])]

    def __str__(self) -> str:
        return _("Receipt %(number)s") % {"number": self.pk}

    def get_absolute_url(self) -> str:
        return reverse("protection:receipt", args=[self.pk])

    def add(
        self, counts: Mapping[str, int] | None = None, files: Iterable[str] = (), tables: Iterable[str] = ()
    ) -> None:
        self.counts = dict(sorted((Counter(self.counts) + Counter(counts)).items()))
        self.files = [*self.files, *files]
        self.tables = sorted({*self.tables, *tables})

    def leave(self, counts: Mapping[str, int]) -> None:
        self.remains = dict(sorted((Counter(self.remains) + Counter(counts)).items()))


class Entry(models.Model):
    """A subject on a receipt. They are restricted until they are erased, and then the id alone stays."""

    receipt = models.ForeignKey(Erasure, models.CASCADE, related_name="entries")
    subject_id = models.BigIntegerField()

    class Meta:
        verbose_name_plural = "entries"
