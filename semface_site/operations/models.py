import uuid

from django.db import models


class Backup(models.Model):
    """Where one was made, so that the next can share its files and later erasures can be noted in it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    folder = models.TextField()
    made_at = models.DateTimeField()
    is_scheduled = models.BooleanField(default=False)

    class Meta:
        ordering = ["-made_at"]
