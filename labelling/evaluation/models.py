from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from foundation.jobs.models import Job
from labelling.training.models import Method
from records.gallery.models import Gallery, Subject


class Evaluation(models.Model):
    """One run of the analyses. Its tables hold totals only, so erasing a person need not change them."""

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="evaluations")
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    method = models.CharField(max_length=10, choices=Method)
    folds = models.PositiveSmallIntegerField()
    trials = models.PositiveSmallIntegerField()
    groupings = models.JSONField(default=list)
    """The headings of the groups file."""
    unknown_names = models.PositiveIntegerField(default=0)
    """Rows of that file that name nobody in the gallery."""

    face_count = models.PositiveIntegerField(default=0)
    label_count = models.PositiveBigIntegerField(default=0)
    is_simulated = models.BooleanField(default=False)
    """Whether any of the labels came from a simulated crowd."""
    tables = models.JSONField(default=dict)

    def get_absolute_url(self) -> str:
        return reverse("evaluation:detail", args=[self.gallery_id, self.pk])


class Membership(models.Model):
    """A person's groups. They can be sensitive, so they are kept only until the evaluation has run."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="memberships")
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    groups = models.JSONField()
    """One per entry of the evaluation's `groupings`."""
