from statistics import fmean

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from foundation.files import RandomName
from records.gallery.models import Gallery
from semface_core.estimation.version import ESTIMATOR_VERSION
from semface_core.vision.packs import FEATURES_VERSION

FEWEST_LABELS_TO_JUDGE = 100
"""With fewer, chance alone can move an accuracy by over ten points."""


class Method(models.TextChoices):
    BAYES = "bayes", _("Bayesian (default)")
    PAPER = "paper", _("The 2017 paper's method")


class Run(models.Model):
    """One fit of both methods. The row exists only once the fit is whole; a failure shows on its job."""

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="runs")
    requested_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    seconds = models.FloatField(default=0)

    fingerprint = models.CharField(max_length=64)
    """Of the labels, the labelled faces and the code that it was fitted with."""
    features_version = models.CharField(max_length=100)
    estimator_version = models.CharField(max_length=100)
    label_count = models.PositiveBigIntegerField()
    labelled_subject_count = models.PositiveBigIntegerField()
    labels_per_attribute = models.JSONField(default=dict)
    held_out = models.JSONField(default=dict)
    """Method, then attribute: the share of labels predicted rightly for people left out of the fit."""

    models_file = models.FileField(upload_to=RandomName("models", ".safetensors"), blank=True)
    """Empty once the run is retired, because someone it was fitted to has been erased."""
    held_back = models.TextField(blank=True)
    """Why it was not published by itself."""
    is_published = models.BooleanField(default=False)
    is_rolled_back_to = models.BooleanField(default=False)
    """Whether it was chosen over a later run. Then no run replaces it by itself, while it can rate."""

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["gallery"], condition=models.Q(is_published=True), name="one_published_run"
            )
        ]

    @property
    def is_retired(self) -> bool:
        return not self.models_file

    @property
    def is_outdated(self) -> bool:
        return (self.features_version, self.estimator_version) != (FEATURES_VERSION, ESTIMATOR_VERSION)

    def accuracy(self, method: str = Method.BAYES) -> float | None:
        shares = self.held_out.get(method)
        return fmean(shares.values()) if shares and self.label_count >= FEWEST_LABELS_TO_JUDGE else None


class Snapshot(models.Model):
    """The signatures of a whole gallery at one moment. Only erasure ever changes one.

    A run's first snapshot holds every subject. A later one, made when faces are enrolled, stores only what
    differs from the one before, so that adding a photo to a large gallery stays cheap.
    """

    run = models.ForeignKey(Run, models.CASCADE, related_name="snapshots")
    created_at = models.DateTimeField(default=timezone.now)
    gallery_revision = models.PositiveBigIntegerField()
    is_whole = models.BooleanField()
    file = models.FileField(upload_to=RandomName("snapshots", ".safetensors"))
    searchable_count = models.PositiveBigIntegerField()
