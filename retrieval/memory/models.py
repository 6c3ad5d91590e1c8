from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import product

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from labelling.training.models import Method
from records.gallery.models import Gallery, Subject
from retrieval.interviews.keys import new_key
from retrieval.interviews.models import Interview, Witness


@dataclass(frozen=True)
class Condition:
    form: str
    exposure_seconds: int
    delay_minutes: int


class MemoryStudy(models.Model):
    """Its design never changes, so all of its trials can be pooled."""

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="memory_studies")
    title = models.CharField(max_length=200)
    consent_text = models.TextField()
    interview_forms = models.JSONField()
    exposures_seconds = models.JSONField()
    delays_minutes = models.JSONField()
    absent_percent = models.PositiveSmallIntegerField()
    places = models.PositiveIntegerField()
    """Each participant is shown a searchable face, so this also bounds what the link can reveal."""
    places_taken = models.PositiveIntegerField(default=0)
    """A withdrawal frees no place."""
    shows_result = models.BooleanField()
    noise = models.JSONField(default=dict)
    """The latest of `noise.estimate`. It takes seconds, so a job keeps it up to date."""

    key = models.CharField(max_length=40, unique=True, default=new_key)
    is_open = models.BooleanField(default=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name_plural = "memory studies"

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("memory:study", args=[self.gallery_id, self.pk])

    @property
    def conditions(self) -> list[Condition]:
        return [
            Condition(*levels)
            for levels in product(self.interview_forms, self.exposures_seconds, self.delays_minutes)
        ]

    @property
    def is_recruiting(self) -> bool:
        return self.is_open and self.places_taken < self.places


class TrialQuerySet(models.QuerySet["Trial"]):
    def usable(self) -> "TrialQuerySet":
        return self.filter(witness__erased_at=None, witness__is_restricted=False, target__is_restricted=False)


class Trial(models.Model):
    """One mock witness and one face."""

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="+")
    study = models.ForeignKey(MemoryStudy, models.CASCADE, null=True, related_name="trials")
    """Empty where a member of staff tries the demo."""
    tried_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    witness = models.OneToOneField(Witness, models.CASCADE, related_name="trial")
    key_digest = models.CharField(max_length=64, unique=True)
    target = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    target_present = models.BooleanField()
    """If not, the target is left out of the ranking."""
    form = models.CharField(max_length=10, choices=Interview.LIVE_FORMS)
    exposure_seconds = models.PositiveSmallIntegerField()
    delay_minutes = models.PositiveIntegerField()

    consented_at = models.DateTimeField(default=timezone.now)
    exposed_at = models.DateTimeField(null=True)
    interview = models.OneToOneField(Interview, models.CASCADE, null=True, related_name="trial")

    objects = TrialQuerySet.as_manager()

    @property
    def condition(self) -> Condition:
        return Condition(self.form, self.exposure_seconds, self.delay_minutes)

    @property
    def hidden_at(self) -> datetime | None:
        return self.exposed_at + timedelta(seconds=self.exposure_seconds) if self.exposed_at else None

    @property
    def seconds_to_wait(self) -> float:
        """Until the interview may begin. The face must have been shown."""
        assert self.hidden_at
        return max(0.0, (self.hidden_at - timezone.now()).total_seconds() + 60 * self.delay_minutes)


class Outcome(models.Model):
    """What one method made of a sealed trial, with the ratings published at the time."""

    trial = models.ForeignKey(Trial, models.CASCADE, related_name="outcomes", db_index=False)
    method = models.CharField(max_length=10, choices=Method)
    snapshot_number = models.PositiveBigIntegerField()
    gallery_size = models.PositiveBigIntegerField()
    rank = models.PositiveBigIntegerField(null=True)
    """Empty if the target was absent, or there was no ranking."""
    offered_lead = models.BooleanField(null=True)
    """Whether the top of the list was said to beat chance. The paper's method does not say."""
    refusal = models.TextField(blank=True)
    """Why there was no ranking."""

    class Meta:
        constraints = [models.UniqueConstraint(fields=["trial", "method"], name="one_outcome_per_method")]
