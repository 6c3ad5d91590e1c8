from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from records.cases.models import Case


class Bundle(models.Model):
    """That a bundle was made. The file is not kept, so erasure has no copy of it to chase."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="bundles")
    is_redacted = models.BooleanField()
    checksum = models.CharField(max_length=64, unique=True)
    """SHA-256 of its SHA256SUMS file, which covers every other."""
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(default=timezone.now)

    forbidden_writes = ("UPDATE", "DELETE")

    class Meta:
        ordering = ["-pk"]


class SignOff(models.Model):
    """A supervisor's decision on a case's summary, as it then stood. A later one corrects it."""

    class Decision(models.TextChoices):
        APPROVED = "approved", _("Approved")
        RETURNED = "returned", _("Returned for more work")

    case = models.ForeignKey(Case, models.CASCADE, related_name="sign_offs")
    decision = models.CharField(max_length=10, choices=Decision)
    state = models.CharField(max_length=64)
    """See `summary.state_of`."""
    took_part = models.BooleanField()
    """Whether the signer had searched or reviewed in the case."""
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    forbidden_writes = ("UPDATE", "DELETE")

    class Meta:
        ordering = ["pk"]
