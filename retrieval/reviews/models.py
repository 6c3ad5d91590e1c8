from django.conf import settings
from django.db import models
from django.utils import timezone

from records.cases.models import Case


class Exposure(models.Model):
    """When someone first saw a ranking of a case. From then on they interview none of its witnesses."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="exposures")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    forbidden_writes = ("UPDATE", "DELETE")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["case", "user"], name="one_exposure_per_user")]
