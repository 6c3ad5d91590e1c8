import uuid
from typing import Any, cast

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from foundation.files import RandomName
from foundation.jobs.models import Job
from records.accounts.models import Role, User
from records.gallery.fields import described
from semface_core.attributes import FACIAL_KEYS, KEYS
from semface_core.vision.packs import DEFAULT_PACK

NAME_LENGTH = 200


class GalleryQuerySet(models.QuerySet["Gallery"]):
    def visible_to(self, user: User) -> "GalleryQuerySet":
        return self.filter(purpose=Gallery.Purpose.RESEARCH) if user.role == Role.RESEARCHER else self.all()

    def browsable_by(self, user: User) -> "GalleryQuerySet":
        """Names and faces would undo a candidate's pseudonym, so in casework no role opens them."""
        in_custody = Q(pk__in=Custodian.objects.current().filter(user=user).values("gallery"))
        return self.visible_to(user).filter(Q(purpose=Gallery.Purpose.RESEARCH) | in_custody)


class Gallery(models.Model):
    class Purpose(models.TextChoices):
        RESEARCH = "research", _("Research")
        CASEWORK = "casework", _("Casework")

    name = models.CharField(_("name"), max_length=100, unique=True)
    purpose = models.CharField(
        _("purpose"),
        max_length=10,
        choices=Purpose,
        default=Purpose.RESEARCH,
        help_text=_(
            "A casework gallery is searched only for an authorised case, and the crowd never sees it."
        ),
    )
    source = models.TextField(_("source"), blank=True, help_text=_("Where the photos came from."))
    legal_basis = models.TextField(_("legal basis"), blank=True, help_text=_("Why you may hold them."))
    expires_on = models.DateField(
        _("expiry"), null=True, blank=True, help_text=_("After this day, everyone in the gallery is erased.")
    )
    asks_general_descriptors = models.BooleanField(
        _("also ask about age, build, masculine look, skin tone and hair"), default=False
    )
    pack = models.CharField(_("identity models"), max_length=20, default=DEFAULT_PACK)
    """Whose identity vectors are in use. It changes only once every photo has one of the new pack's."""
    is_demo = models.BooleanField(default=False)
    revision = models.PositiveBigIntegerField(default=0)
    """Rises with every change to the subjects. Writers lock this row, so it rises in order of commit."""
    created_at = models.DateTimeField(default=timezone.now)

    objects = GalleryQuerySet.as_manager()

    class Meta:
        ordering = ["name"]
        verbose_name_plural = "galleries"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("gallery:detail", args=[self.pk])

    @property
    def is_casework(self) -> bool:
        return self.purpose == self.Purpose.CASEWORK

    @property
    def attribute_keys(self) -> tuple[str, ...]:
        """The attributes that witnesses and the crowd are asked about."""
        return KEYS if self.asks_general_descriptors else FACIAL_KEYS

    def is_browsable_by(self, user: User) -> bool:
        return not self.is_casework or Gallery.objects.browsable_by(user).filter(pk=self.pk).exists()


class CustodianQuerySet(models.QuerySet["Custodian"]):
    def current(self) -> "CustodianQuerySet":
        return self.filter(ended_at=None, user__is_active=True).exclude(user__role=Role.RESEARCHER)


class Custodian(models.Model):
    """Someone who may browse and enrol a casework gallery. The row outlasts that, for disclosure."""

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="custodians")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    named_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)

    objects = CustodianQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["gallery", "user"], condition=Q(ended_at=None), name="one_custody_at_a_time"
            )
        ]


class SubjectQuerySet(models.QuerySet["Subject"]):
    def in_use(self) -> "SubjectQuerySet":
        return self.filter(merged_into=None, is_restricted=False).exclude(role=Subject.Role.WITHDRAWN)

    def called(self, text: str) -> "SubjectQuerySet":
        return self.filter(Q(name__icontains=text) | Q(key__icontains=text))

    def searchable(self) -> "SubjectQuerySet":
        return self.in_use().filter(role=Subject.Role.SEARCH)

    def references(self) -> "SubjectQuerySet":
        """The only faces that a witness may see."""
        return self.in_use().filter(role=Subject.Role.REFERENCE, resembles_searchable=False)

    def for_crowd(self) -> "SubjectQuerySet":
        research = Q(gallery__purpose=Gallery.Purpose.RESEARCH)
        return self.in_use().filter(research | (~Q(role=Subject.Role.SEARCH) & Q(resembles_searchable=False)))


class KeyField(models.CharField):
    """A subject who is given no key is keyed by their name."""

    def pre_save(self, subject: Any, add: bool) -> str:
        subject.key = subject.key or subject.name
        return subject.key


class Subject(models.Model):
    class Role(models.TextChoices):
        SEARCH = "search", _("Searchable")
        REFERENCE = "reference", _("Reference")
        STUDY = "study", _("Crowd only")
        WITHDRAWN = "withdrawn", _("Withdrawn")

    ROLES_IN_USE = (Role.SEARCH, Role.REFERENCE, Role.STUDY)

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="subjects")
    key = KeyField(max_length=NAME_LENGTH)
    """What files and commands call the subject, such as a custody number."""
    name = models.CharField(max_length=NAME_LENGTH)
    fields = models.JSONField(default=dict)
    """As `records.gallery.fields` reads them. Change them with `particulars.change_record`."""
    expires_on = models.DateField(null=True)
    role = models.CharField(max_length=10, choices=Role)
    """Changes only by way of withdrawal: a face that witnesses have seen must never be found."""
    is_synthetic = models.BooleanField(default=False)
    is_restricted = models.BooleanField(default=False)
    """Kept, as under a legal hold, but not searched, shown or trained on."""
    resembles_searchable = models.BooleanField(default=False, db_default=False)
    """Set on a reference or crowd face that may be a searchable person. No witness is shown it."""
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, related_name="aliases")
    """Set on a second name for the same person. It keeps its labels and past results, but no photos."""
    revision = models.PositiveBigIntegerField(default=0)
    """The gallery's revision when this subject last changed."""
    created_at = models.DateTimeField(default=timezone.now)

    objects = SubjectQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["gallery", "key"], name="one_subject_per_key")]
        indexes = [
            models.Index(fields=["gallery", "name", "key"]),
            models.Index(
                fields=["expires_on"], condition=Q(expires_on__isnull=False), name="expiring_subjects"
            ),
            models.Index(fields=["gallery", "revision"]),
            models.Index(fields=["gallery", "role", "name"]),
        ]

    def __str__(self) -> str:
        return self.name if self.key in (self.name, "") else f"{self.name} ({self.key})"

    def get_absolute_url(self) -> str:
        return reverse("gallery:subject", args=[self.gallery_id, self.pk])

    @property
    def described(self) -> list[tuple[str, str]]:
        return described(self.fields)


class FieldsVersion(models.Model):
    """A subject's fields from one change until the next. A search pins its gallery's newest version."""

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="+", db_index=False)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    values = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["gallery", "id"])]
        verbose_name_plural = "versions of their fields"


class Photo(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="photos")
    kept_for = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="photos_aside")
    """In place of `subject`, for a photo that is held back, or that was removed after a search showed it."""
    is_held = models.BooleanField(default=False)
    """It seems to show someone else, and waits for a person to decide."""
    sha256 = models.CharField(max_length=64)
    original = models.FileField(upload_to=RandomName("originals"))
    """The file as it came, metadata included. No page serves it."""
    portrait = models.FileField(upload_to=RandomName("portraits", ".jpg"))
    """Aligned and encoded afresh: the only image of the photo that anyone is shown."""
    quality = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    """When it joined its present record."""

    class Meta:
        indexes = [models.Index(fields=["kept_for"], condition=Q(is_held=True), name="held_photos")]
        constraints = [
            models.UniqueConstraint(fields=["subject", "sha256"], name="one_photo_per_file"),
            models.CheckConstraint(
                condition=Q(subject__isnull=True) ^ Q(kept_for__isnull=True), name="one_record_per_photo"
            ),
        ]

    @property
    def owner_id(self) -> int:
        """The subject whose record has it or keeps it aside."""
        return cast(int, self.subject_id or self.kept_for_id)


class FormerPhoto(models.Model):
    """A photo that left a record. Past searches still show it, and a merge is undone by it."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="former_photos")
    photo = models.ForeignKey(Photo, models.CASCADE, null=True, related_name="departures")
    """None if it was deleted as it left."""
    sha256 = models.CharField(max_length=64)
    by_hand = models.BooleanField(default=True)
    """A person took it out, so a sync does not put it back."""
    joined_at = models.DateTimeField()
    left_at = models.DateTimeField(default=timezone.now)


class Measurement(models.Model):
    """What the models measured on a photo, as `semface_core.arrays`. Apart from Photo, to keep that small."""

    photo = models.OneToOneField(Photo, models.CASCADE, primary_key=True, related_name="measurement")
    version = models.CharField(max_length=100, db_index=True)
    geometry = models.BinaryField()
    """`landmarks`, and a box for each region, in the portrait's pixels."""
    features = models.BinaryField()


class Embedding(models.Model):
    """A photo's identity vector, as float32. Vectors of different models are never compared."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="embeddings", db_index=False)
    model = models.CharField(max_length=100)
    vector = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["photo", "model"], name="one_vector_per_model")]


class DuplicateFlag(models.Model):
    """Two subjects who look like one person. `subject` is the one enrolled later."""

    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    other = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    resolved_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["subject", "other"], name="one_flag_per_pair")]


class Enrolment(models.Model):
    """A batch uploaded by page or API."""

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="enrolments")
    role = models.CharField(max_length=10, choices=Subject.Role)
    subject_name = models.CharField(max_length=NAME_LENGTH, blank=True)
    """The key of the one person whom every file shows, if given; cleared once they are enrolled."""
    layout = models.JSONField(default=dict)
    """How to read its manifest, as the arguments of `manifests.Layout`."""
    syncs = models.BooleanField(default=False)
    """Whether the gallery is made to match the manifest."""
    is_confirmed = models.BooleanField(default=True)
    """Until it is, the job only previews, and the reports say what would happen."""
    shares_taken = models.PositiveIntegerField(default=0)
    """Workers take a large batch a share at a time."""
    receipt = models.PositiveBigIntegerField(null=True)
    """The number of the receipt for those whom it removed."""
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    def get_absolute_url(self) -> str:
        return reverse("gallery:enrolment", args=[self.gallery_id, self.pk])


class Upload(models.Model):
    """A photo or zip that waits to be enrolled. It is deleted afterwards."""

    enrolment = models.ForeignKey(Enrolment, models.CASCADE, related_name="uploads")
    name = models.TextField()
    file = models.FileField(upload_to=RandomName("uploads"))


class FileReport(models.Model):
    class Outcome(models.TextChoices):
        ENROLLED = "enrolled", _("Enrolled")
        KNOWN = "known", _("Already enrolled")
        REFUSED = "refused", _("Refused")
        HELD = "held", _("Held back")
        CHANGED = "changed", _("Record changed")
        SKIPPED = "skipped", _("Passed over")
        WAITING = "waiting", _("Not reached")
        TO_ADD = "to_add", _("To add")
        TO_CHANGE = "to_change", _("To change")
        TO_ERASE = "to_erase", _("To erase")

    enrolment = models.ForeignKey(Enrolment, models.CASCADE, related_name="reports")
    position = models.PositiveIntegerField()
    name = models.TextField()
    key = models.TextField(blank=True, default="")
    """Whom the file was meant for, so that their erasure finds a line that has no subject."""
    outcome = models.CharField(max_length=10, choices=Outcome)
    cause = models.TextField(blank=True)
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["enrolment", "position"], name="one_report_per_file")]
