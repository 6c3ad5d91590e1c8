import uuid
from datetime import UTC, datetime, timedelta
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from foundation.files import RandomName
from foundation.jobs.models import Job
from labelling.training.models import Method, Snapshot
from records.accounts.models import User
from records.cases.models import Case
from records.gallery.models import Gallery
from retrieval.interviews.models import Interview
from retrieval.searches.models import Search
from semface_core.video.people import ROUNDING_S

NAME_LENGTH = 200
REASON_LENGTH = 1000
CLOCK_RANGE = [
    MinValueValidator(datetime(1970, 1, 1, tzinfo=UTC), _("Check the year.")),
    MaxValueValidator(datetime(2200, 1, 1, tzinfo=UTC), _("Check the year.")),
]


class Flaw(models.TextChoices):
    SMALL = "small", _("Too small to search")
    UNCLEAR = "unclear", _("Too unclear to search")
    TURNED = "turned", _("Turned too far to search")
    BLURRED = "blurred", _("Too blurred to search")
    DROPPED = "dropped", _("Every frame is dropped")


class Shape(models.TextChoices):
    STORED = "stored", _("As in the file")
    WIDER = "wider", _("Twice as wide")
    TALLER = "taller", _("Twice as tall")
    STANDARD = "4:3", _("4:3, as on an older monitor")
    WIDESCREEN = "16:9", _("16:9, as on a wide monitor")


class VideoQuerySet(models.QuerySet["Video"]):
    def visible_to(self, user: User) -> "VideoQuerySet":
        """A case's video is for those assigned to it; any other, for its uploader and administrators."""
        own = Q(case=None) if user.is_administrator else Q(case=None, uploaded_by=user)
        return self.filter(own | Q(case__in=Case.objects.visible_to(user).values("pk")))


class Video(models.Model):
    """A clip, or one or more stills, each of which lasts a second."""

    name = models.CharField(max_length=NAME_LENGTH)
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="videos")
    uploaded_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    uploaded_at = models.DateTimeField(default=timezone.now)
    sha256 = models.CharField(max_length=64)
    original = models.FileField(upload_to=RandomName("videos"))
    """The file as it came, or a ZIP of several stills as they came. No page serves it."""
    stills = models.PositiveIntegerField(default=0)
    files = models.JSONField(default=list)
    """The `name` and `sha256` of each of several stills."""
    shows_one_person = models.BooleanField(default=False)
    """The uploader's word that the main face of each still is the same person's."""
    shape = models.CharField(max_length=10, choices=Shape, default=Shape.STORED)
    deinterlace = models.BooleanField(default=False)
    """Even where the file does not mark its frames as interlaced."""
    started_at = models.DateTimeField(null=True)
    """When its first frame was recorded, as the file or a user says."""
    breaks = models.JSONField(default=list)
    """Each time at which the recorder's clock jumps, with the seconds left out, or null if unknown."""
    preview = models.FileField(upload_to=RandomName("previews", ".mp4"))
    """What the player shows: encoded afresh, with no sound or metadata."""
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    pack = models.CharField(max_length=20)

    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    analysed_at = models.DateTimeField(null=True)
    """Until this is set, the video's people are work in progress and nobody sees them."""
    model = models.CharField(max_length=100, blank=True)
    """Which made its faces' embeddings."""
    aggregator = models.CharField(max_length=100, blank=True)
    duration = models.FloatField(default=0)
    damage = models.TextField(blank=True)
    numbers_used = models.PositiveIntegerField(default=0)
    """A person's number is never given again, because notes and past rankings cite it."""
    purged_at = models.DateTimeField(null=True)
    """When its bystanders were deleted, and with them the footage."""

    objects = VideoQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("aggregation:video", args=[self.pk])

    def recorded_at(self, seconds: float) -> datetime | None:
        """The date and time of this moment of the footage, where it is known."""
        skipped = [skipped for time, skipped in self.breaks if time <= seconds + ROUNDING_S]
        if self.started_at is None or None in skipped or self.stills:
            return None
        return self.started_at + timedelta(seconds=seconds + sum(skipped))


class Person(models.Model):
    """The faces in one video that seem to be of one person. Never enrolled in a gallery."""

    video = models.ForeignKey(Video, models.CASCADE, related_name="people")
    number = models.PositiveIntegerField(null=True)
    appearances = models.JSONField(default=list)
    """Pairs of start and end, in seconds."""
    first_seen = models.FloatField(default=0)
    flaw = models.CharField(max_length=10, choices=Flaw, blank=True)
    is_kept = models.BooleanField(default=False)
    """Marked as of interest, or looked up: not a bystander."""
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    """The one that weighs the frames again after an edit."""

    class Meta:
        ordering = ["first_seen", "number"]
        constraints = [models.UniqueConstraint(fields=["video", "number"], name="one_person_per_number")]

    def __str__(self) -> str:
        return _("Person %(number)s") % {"number": self.number}

    def get_absolute_url(self) -> str:
        return reverse("aggregation:person", args=[self.video_id, self.number])

    @property
    def searchable(self) -> bool:
        return not self.flaw


class LikelyMerge(models.Model):
    """Two people who may be one, though not surely enough to have been joined."""

    person = models.ForeignKey(Person, models.CASCADE, related_name="+")
    other = models.ForeignKey(Person, models.CASCADE, related_name="+")

    class Meta:
        ordering = ["pk"]


class Face(models.Model):
    """The best frame of a person between `start` and `end`."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    person = models.ForeignKey(Person, models.CASCADE, related_name="faces")
    time = models.FloatField()
    start = models.FloatField()
    end = models.FloatField()
    box = models.JSONField()
    """Left, top, width and height, as shares of the frame."""
    picture = models.FileField(upload_to=RandomName("video-faces", ".jpg"))
    flaw = models.CharField(max_length=10, choices=Flaw, blank=True)
    quality = models.FloatField()
    measured = models.BinaryField()
    """The `mesh`, `embedding` and `cues` of a searchable face, as `semface_core.arrays`."""
    is_dropped = models.BooleanField(default=False)
    weight = models.FloatField(null=True)
    """Its share of the person's template; empty if it is not part of it."""

    class Meta:
        ordering = ["time"]


class Lookup(models.Model):
    """One use of a video's faces: a person sought in a gallery, or all its people ranked by a description."""

    class Kind(models.TextChoices):
        IDENTITY = "identity", _("By face recognition")
        SIGNATURE = "signature", _("By appearance")
        DESCRIPTION = "description", _("By description")

    video = models.ForeignKey(Video, models.CASCADE, related_name="lookups")
    kind = models.CharField(max_length=20, choices=Kind)
    person = models.ForeignKey(Person, models.CASCADE, null=True, related_name="lookups")
    faces = models.ManyToManyField(Face, related_name="lookups")
    """The person's frames when it was asked for, which later edits do not change."""
    interview = models.ForeignKey(Interview, models.CASCADE, null=True, related_name="video_lookups")
    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="+")
    method = models.CharField(max_length=10, choices=Method)
    nearest = models.BooleanField(default=False)
    """Face recognition lists the nearest faces, close or not."""
    reason = models.TextField(blank=True)
    created_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    finished_at = models.DateTimeField(null=True)
    model = models.CharField(max_length=100, blank=True)
    aggregator = models.CharField(max_length=100, blank=True)
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, null=True, related_name="+")
    search = models.OneToOneField(Search, models.CASCADE, null=True, related_name="video_lookup")
    """The ranked gallery. A ranking by description has `placings` and `parameters` instead."""
    parameters = models.JSONField(default=dict)
    probe = models.JSONField(default=dict)
    """The description, as `retrieval.searches.probes` stores one."""
    refusal = models.TextField(blank=True)
    """Why a description gave no ranking."""
    signature = models.JSONField(default=dict)
    """Each attribute's rating and its standard deviation, under `method`."""

    class Meta:
        ordering = ["-pk"]

    def get_absolute_url(self) -> str:
        return reverse("aggregation:lookup", args=[self.video_id, self.pk])


def forget_person(collector: Any, field: Any, placings: Any, using: str) -> None:
    """An `on_delete` that empties the signature with the link, however the person is deleted."""
    collector.add_field_update(field.model._meta.get_field("rated"), b"", placings)
    collector.add_field_update(field, None, placings)


class Placing(models.Model):
    """A person's place in a ranking by description. It outlasts their merging or purge."""

    lookup = models.ForeignKey(Lookup, models.CASCADE, related_name="placings")
    rank = models.PositiveIntegerField()
    person = models.ForeignKey(Person, forget_person, null=True, related_name="+")
    number = models.PositiveIntegerField()
    score = models.FloatField()
    rated = models.BinaryField(default=b"")
    """The person's signature as it was ranked, as `semface_core.arrays`. It is deleted with them."""

    class Meta:
        db_table = "aggregation_standing"
        ordering = ["rank"]
