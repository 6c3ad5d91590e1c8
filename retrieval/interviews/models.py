import secrets
import uuid
from datetime import date, timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import models
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from foundation.ui.wording import ATTRIBUTE_CHOICES
from records.cases.models import Authorisation, Case
from records.gallery.models import Gallery, Subject
from retrieval.searches.models import Search

TEXT_LENGTH = 10_000


def new_pseudonym() -> str:
    """Without the characters that are mistaken for each other when read out or copied by hand."""
    return "W-" + "".join(secrets.choice("34679ACDEFHJKMNPRTWXY") for _ in range(7))


def not_in_future(day: date) -> None:
    # The witness may be a time zone ahead of the server.
    if day > timezone.localdate() + timedelta(days=1):
        raise ValidationError(_("That date is in the future."))


class Witness(models.Model):
    """Known only by a generated pseudonym. Who they are belongs in the investigation's own file."""

    pseudonym = models.CharField(max_length=20, unique=True, default=new_pseudonym)
    erased_at = models.DateTimeField(null=True)
    """Their words and answers are gone; their interviews remain, empty, to show the gap."""
    is_restricted = models.BooleanField(default=False)
    """Kept under a legal hold instead of erased: not interviewed again, and not ranked on."""

    def __str__(self) -> str:
        return self.pseudonym

    @property
    def is_usable(self) -> bool:
        return not (self.erased_at or self.is_restricted)


class InterviewQuerySet(models.QuerySet["Interview"]):
    def unfinished(self) -> "InterviewQuerySet":
        return self.filter(state__in=Interview.UNFINISHED)


class Interview(models.Model):
    class Form(models.TextChoices):
        SHORT = "short", _("Short interview")
        TEN_FACES = "ten_faces", _("Ten-face form")
        STATEMENT = "statement", _("Written statement")

    class State(models.TextChoices):
        PLANNED = "planned", _("Not begun")
        UNDER_WAY = "under_way", _("Under way")
        SEALED = "sealed", _("Sealed")
        ABANDONED = "abandoned", _("Abandoned")

    UNFINISHED = (State.PLANNED, State.UNDER_WAY)
    LIVE_FORMS = Form.choices[:2]
    """Those that a witness sits. A written statement is a description alone, sealed as it is entered."""

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="interviews")
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="interviews")
    authorisation = models.ForeignKey(Authorisation, models.PROTECT, null=True, related_name="+")
    witness = models.ForeignKey(Witness, models.PROTECT, related_name="interviews")
    interviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    """Empty for a participant in a memory study."""
    is_mock = models.BooleanField(default=False)
    form = models.CharField(max_length=10, choices=Form)
    attributes = models.JSONField()
    """The keys that may be asked about, fixed at the start."""
    instructions_version = models.PositiveSmallIntegerField()
    language = models.CharField(max_length=20, blank=True)
    """In which the witness read the instructions."""
    repeat_reason = models.TextField(blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.PLANNED)
    created_at = models.DateTimeField(default=timezone.now)
    begun_at = models.DateTimeField(null=True)
    """When the witness accepted the instructions."""
    practised_at = models.DateTimeField(null=True)
    paused_at = models.DateTimeField(null=True)
    is_checking = models.BooleanField(default=False)
    """The witness has reached the read-back, and gets no new question unless they ask for one."""
    ended_at = models.DateTimeField(null=True)
    abandon_reason = models.TextField(blank=True)

    link_digest = models.CharField(max_length=64, null=True, blank=True, unique=True)
    """SHA-256 of the key in the witness's link. The key itself is never stored."""
    link_expires_at = models.DateTimeField(null=True)
    device_slot = models.UUIDField(default=uuid.uuid4)
    """Names what the witness's browser has yet to send, so that a new link picks it up."""

    searches = models.ManyToManyField(Search, related_name="interviews")

    objects = InterviewQuerySet.as_manager()

    def __str__(self) -> str:
        name = _("Written statement %(number)s") if self.is_written else _("Interview %(number)s")
        return name % {"number": self.pk}

    def get_absolute_url(self) -> str:
        return reverse("interviews:detail", args=[self.pk])

    @property
    def is_unfinished(self) -> bool:
        return self.state in self.UNFINISHED

    @property
    def is_described(self) -> bool:
        return Description.objects.filter(interview=self).exists()

    @property
    def is_written(self) -> bool:
        return self.form == self.Form.STATEMENT

    @property
    def has_four_steps(self) -> bool:
        """A witness who was given the first instructions was told of comparisons only."""
        return self.form == self.Form.SHORT and self.instructions_version > 1

    @property
    def is_sealed(self) -> bool:
        return self.state == self.State.SEALED


class Description(models.Model):
    """The witness's own first account, locked before any face appears."""

    class Duration(models.TextChoices):
        GLIMPSE = "glimpse", _("A glimpse")
        SECONDS = "seconds", _("Several seconds")
        MINUTE = "minute", _("About a minute")
        LONGER = "longer", _("Several minutes or more")
        UNSURE = "unsure", _("Not sure")

    class Distance(models.TextChoices):
        REACH = "reach", _("Within arm's reach")
        ROOM = "room", _("Across a room")
        STREET = "street", _("Across a street")
        FURTHER = "further", _("Further away")
        UNSURE = "unsure", _("Not sure")

    class Lighting(models.TextChoices):
        BRIGHT = "bright", _("Bright")
        DIM = "dim", _("Dim")
        DARK = "dark", _("Dark")
        UNSURE = "unsure", _("Not sure")

    class View(models.TextChoices):
        WHOLE = "whole", _("The whole face")
        SIDE = "side", _("From the side only")
        COVERED = "covered", _("Partly covered")
        UNSURE = "unsure", _("Not sure")

    class Familiarity(models.TextChoices):
        STRANGER = "stranger", _("No, never")
        SEEN = "seen", _("Yes")
        UNSURE = "unsure", _("Not sure")

    interview = models.OneToOneField(Interview, models.CASCADE, primary_key=True, related_name="description")
    words = models.TextField(_("What did the person look like?"), max_length=TEXT_LENGTH)
    seen_when = models.CharField(_("When did you see them?"), max_length=200)
    seen_on = models.DateField(
        _("The date, if you know it"), null=True, blank=True, validators=[not_in_future]
    )
    duration = models.CharField(_("For how long could you see their face?"), max_length=10, choices=Duration)
    distance = models.CharField(_("How close did they come?"), max_length=10, choices=Distance)
    lighting = models.CharField(_("What was the light like?"), max_length=10, choices=Lighting)
    view = models.CharField(_("How much of the face could you see?"), max_length=10, choices=View)
    familiarity = models.CharField(_("Had you seen them before?"), max_length=10, choices=Familiarity)
    remarks = models.TextField(
        _("Did anything else affect your view or your memory?"), max_length=TEXT_LENGTH, blank=True
    )
    source = models.CharField(_("Where the statement comes from"), max_length=200, blank=True)
    given_on = models.DateField(_("When it was given"), null=True, blank=True, validators=[not_in_future])
    """Both are set for a written statement only."""
    locked_at = models.DateTimeField(default=timezone.now)

    forbidden_writes = ("UPDATE",)


class ReferenceFace(models.Model):
    """A face chosen for one interview. Answers point here, so erasing the subject rewrites none of them."""

    interview = models.ForeignKey(Interview, models.CASCADE, related_name="faces", db_index=False)
    number = models.PositiveSmallIntegerField()
    """From 1. The witness's screen and API know the face by this alone."""
    subject = models.ForeignKey(Subject, models.SET_NULL, null=True, related_name="+")
    """Empty once the person is erased."""

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["interview", "number"], name="one_face_per_number")]


class Showing(models.Model):
    """Each time that a face was sent to the witness's screen, and the question beside it."""

    interview = models.ForeignKey(Interview, models.CASCADE, related_name="showings")
    face = models.ForeignKey(ReferenceFace, models.CASCADE, related_name="showings")
    attribute = models.CharField(max_length=30, choices=ATTRIBUTE_CHOICES)
    at = models.DateTimeField(default=timezone.now)

    forbidden_writes = ("UPDATE",)

    class Meta:
        ordering = ["pk"]


class Answer(models.Model):
    """One entry in an interview's log. A later entry on the same question corrects the earlier one."""

    class Value(models.TextChoices):
        LESS = "less", _("Less than this face")
        MORE = "more", _("More than this face")
        SAME = "same", _("About the same")
        UNSURE = "unsure", _("Not sure")
        SKIP = "skip", _("Skipped the feature")
        RESTORE = "restore", _("Took back the skip")

    interview = models.ForeignKey(Interview, models.CASCADE, related_name="answers", db_index=False)
    key = models.UUIDField()
    """Chosen by the sender, so that an answer sent twice is stored once."""
    attribute = models.CharField(max_length=30, choices=ATTRIBUTE_CHOICES)
    face = models.ForeignKey(ReferenceFace, models.CASCADE, null=True, related_name="answers")
    """Empty for SKIP and RESTORE, which concern the whole attribute."""
    value = models.CharField(max_length=10, choices=Value)
    is_correction = models.BooleanField(default=False)
    is_late = models.BooleanField(default=False)
    """It arrived after an answer that the witness gave later, on another device. It is kept, but not used."""
    at = models.DateTimeField(default=timezone.now)

    forbidden_writes = ("UPDATE",)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["interview", "key"], name="one_answer_per_key")]


class LikenessScreen(models.Model):
    """Each time that a screen of faces to pick from was sent to the witness."""

    interview = models.ForeignKey(Interview, models.CASCADE, related_name="screens")
    number = models.PositiveSmallIntegerField()
    """From 1."""
    faces = models.JSONField()
    """Their numbers, as laid out."""
    at = models.DateTimeField(default=timezone.now)

    forbidden_writes = ("UPDATE",)

    class Meta:
        ordering = ["pk"]


class Reply(models.Model):
    """The log of all that is no comparison: plain answers, picks, and which features the witness remembers.

    `key`, `is_correction` and `is_late` are as on Answer.
    """

    interview = models.ForeignKey(Interview, models.CASCADE, related_name="replies", db_index=False)
    key = models.UUIDField()
    question = models.CharField(max_length=30)
    value = models.JSONField()
    """See `replies`."""
    is_correction = models.BooleanField(default=False)
    is_late = models.BooleanField(default=False)
    at = models.DateTimeField(default=timezone.now)

    forbidden_writes = ("UPDATE",)

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "replies"
        constraints = [models.UniqueConstraint(fields=["interview", "key"], name="one_reply_per_key")]


class Confidence(models.Model):
    """How sure the witness is, in their own words, taken as they seal."""

    interview = models.OneToOneField(Interview, models.CASCADE, primary_key=True, related_name="confidence")
    words = models.TextField(_("How sure are you of your answers?"), max_length=TEXT_LENGTH)
    at = models.DateTimeField(default=timezone.now)

    forbidden_writes = ("UPDATE",)
