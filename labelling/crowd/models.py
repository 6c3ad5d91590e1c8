import secrets
from decimal import ROUND_DOWN, Decimal

from django.conf import settings
from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from records.gallery.models import Gallery, Subject

CENT = Decimal("0.01")
BURST = 20
NAME_LENGTH = 200
PROLIFIC_COMPLETION = "https://app.prolific.com/submissions/complete?cc="


def new_key() -> str:
    return secrets.token_urlsafe(18)


def new_pseudonym() -> str:
    return f"w-{secrets.token_hex(5)}"


def _between(low: int, high: int) -> list:
    return [MinValueValidator(low), MaxValueValidator(high)]


class Study(models.Model):
    class State(models.TextChoices):
        DRAFT = "draft", _("Draft")
        OPEN = "open", _("Open")
        PAUSED = "paused", _("Paused")
        CLOSED = "closed", _("Closed")

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="studies")
    title = models.CharField(_("title"), max_length=120, help_text=_("Workers see it."))
    information = models.TextField(
        _("information for workers"),
        max_length=10_000,
        blank=True,
        help_text=_("Who runs the study, why, and how to reach you. It heads the consent page."),
    )
    attributes = models.JSONField(_("attributes"))
    answers_wanted = models.PositiveIntegerField(
        _("answers wanted"),
        default=5000,
        validators=_between(1, 100_000_000),
        help_text=_("Six for each face and attribute is a good start. You can raise it later."),
    )
    batch_size = models.PositiveIntegerField(
        _("answers in a batch"),
        default=100,
        validators=_between(1, 2000),
        help_text=_("A worker takes one batch at a time."),
    )
    batches_per_worker = models.PositiveIntegerField(
        _("most batches for one worker"), default=3, validators=_between(1, 100)
    )
    batch_pay = models.DecimalField(
        _("pay for a batch"),
        max_digits=8,
        decimal_places=2,
        default=0,
        validators=[MinValueValidator(0)],
        help_text=_("Part of a batch is paid in proportion. On Prolific, set the study's reward to this."),
    )
    budget = models.DecimalField(
        _("budget cap"),
        max_digits=10,
        decimal_places=2,
        default=0,
        validators=[MinValueValidator(0)],
        help_text=_("The most that workers can earn together, before any platform fee."),
    )
    currency = models.CharField(
        _("currency"), max_length=3, default="GBP", choices=[(code, code) for code in ("GBP", "USD", "EUR")]
    )
    completion_code = models.CharField(
        _("Prolific completion code"),
        max_length=40,
        blank=True,
        validators=[RegexValidator(r"^[A-Za-z0-9]*\Z", _("Give only the code: letters and digits."))],
        help_text=_("Leave it empty to recruit by plain link."),
    )
    face_limit = models.PositiveIntegerField(
        _("most faces shown"),
        default=500,
        validators=_between(2, 10_000),
        help_text=_("The link never shows more of the gallery than this. References are taken first."),
    )
    workers_per_address = models.PositiveIntegerField(
        _("most workers from one network address"),
        default=10,
        validators=_between(1, 100_000),
        help_text=_("Keeps one person from joining again and again. Raise it for a classroom or an office."),
    )

    state = models.CharField(max_length=10, choices=State, default=State.DRAFT)
    key = models.CharField(max_length=40, unique=True, default=new_key, editable=False)
    faces = models.ManyToManyField(Subject, related_name="studies", editable=False)
    blocks_dealt = models.PositiveBigIntegerField(default=0, editable=False)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("crowd:study", args=[self.pk])

    @property
    def on_prolific(self) -> bool:
        return bool(self.completion_code)

    @property
    def answers_affordable(self) -> int | None:
        return int(self.budget * self.batch_size / self.batch_pay) if self.batch_pay else None

    def pay_for(self, answers: int) -> Decimal:
        return (Decimal(self.batch_pay) * answers / self.batch_size).quantize(CENT, ROUND_DOWN)


class WorkerQuerySet(models.QuerySet["Worker"]):
    def real(self) -> "WorkerQuerySet":
        return self.exclude(source=Worker.Source.PREVIEW)


class Worker(models.Model):
    """One person in one study, or a name in imported files. Each study on Prolific counts apart."""

    class Source(models.TextChoices):
        STUDY = "study", _("Study")
        IMPORTED = "imported", _("Imported")
        SIMULATED = "simulated", _("Simulated")
        PREVIEW = "preview", _("Preview")

    class Standing(models.TextChoices):
        ASSESSED = "assessed", _("Weighted by reliability")
        TRUSTED = "trusted", _("Full weight")
        EXCLUDED = "excluded", _("Excluded")

    class Flag(models.TextChoices):
        RANDOM = "random", _("Answers at random")
        ONE_SIDE = "one_side", _("Keeps to one side")
        BACKWARDS = "backwards", _("Answers backwards")
        UNSURE = "unsure", _("Always says “can't tell”")

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="workers")
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="workers")
    source = models.CharField(max_length=10, choices=Source)
    name = models.CharField(max_length=NAME_LENGTH, default=new_pseudonym)
    platform_id = models.CharField(max_length=200, blank=True, db_index=True)
    """A Prolific id or an e-mail address. Only the payment file ever shows it."""
    platform_study = models.CharField(max_length=64, blank=True)
    platform_session = models.CharField(max_length=64, blank=True)
    completion_code = models.CharField(max_length=40, blank=True)
    """The study's when they finished their first batch. A later one belongs to another study on Prolific."""
    key = models.CharField(max_length=40, unique=True, default=new_key)
    """The secret in the address of their pages."""
    address_digest = models.CharField(max_length=64, blank=True)
    """A keyed hash of the network address that they joined from, cleared when the study closes."""
    created_at = models.DateTimeField(default=timezone.now)
    """In a study, the moment of consent."""
    withdrawn_at = models.DateTimeField(null=True)

    answered = models.PositiveIntegerField(default=0)
    """Answers to be paid for. Neither exclusion nor withdrawal lowers it."""
    goal = models.PositiveIntegerField(default=0)
    """The count of answers at which their present batch ends."""
    quota = models.PositiveIntegerField(default=0)
    """How much of the goal is set aside for them while their lease lasts."""
    lease_until = models.DateTimeField(default=timezone.now)
    shown_through = models.BigIntegerField(default=0)
    """The id of the last assignment sent to their page."""
    seconds = models.FloatField(default=0)
    active_at = models.DateTimeField(default=timezone.now)
    allowance = models.FloatField(default=BURST)
    """How many answers they may send at once, without a pause."""

    standing = models.CharField(max_length=10, choices=Standing, default=Standing.ASSESSED)
    reliability = models.FloatField(default=1)
    flag = models.CharField(max_length=10, choices=Flag, blank=True)
    labels = models.PositiveIntegerField(default=0)
    agreement = models.FloatField(null=True)
    side_bias = models.FloatField(default=0)
    gold = models.PositiveIntegerField(default=0)
    gold_right = models.PositiveIntegerField(default=0)
    repeats = models.PositiveIntegerField(default=0)
    repeats_same = models.PositiveIntegerField(default=0)

    objects = WorkerQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["gallery", "name"], name="one_worker_per_name"),
            models.UniqueConstraint(
                fields=["study", "platform_id", "platform_study"],
                condition=~Q(platform_id=""),
                name="one_worker_per_participant",
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def has_whole_batch(self) -> bool:
        return self.study is not None and self.answered >= self.study.batch_size

    @property
    def completion_url(self) -> str:
        return self.completion_code and PROLIFIC_COMPLETION + self.completion_code

    @property
    def weight(self) -> float:
        return {"trusted": 1.0, "excluded": 0.0}.get(self.standing, self.reliability)


class LabelImport(models.Model):
    """One file of comparisons, as far as it added any."""

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="label_imports")
    name = models.CharField(max_length=NAME_LENGTH, blank=True)
    added = models.PositiveBigIntegerField()
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True)


class Comparison(models.Model):
    """One worker's label. Inferred and predicted labels are never stored, so they cannot become evidence."""

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="comparisons")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="comparisons")
    attribute = models.PositiveSmallIntegerField()
    """An index of `semface_core.attributes.KEYS`."""
    left = models.ForeignKey(Subject, models.CASCADE, related_name="comparisons_as_left")
    right = models.ForeignKey(Subject, models.CASCADE, related_name="comparisons_as_right")
    outcome = models.SmallIntegerField()
    """1 where the left face has more, -1 where the right has, 0 for "can't tell"."""
    # Without an index, which would slow every import for the sake of a rare undo.
    label_import = models.ForeignKey(LabelImport, models.CASCADE, null=True, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)


class GoldPair(models.Model):
    """Two synthetic faces with a known difference, as JPEG."""

    attribute = models.CharField(max_length=40)
    number = models.PositiveSmallIntegerField()
    less = models.BinaryField()
    more = models.BinaryField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["attribute", "number"], name="one_gold_pair_per_number")
        ]


class Assignment(models.Model):
    """A pair dealt to a worker. Only the answer to a plain pair becomes a Comparison."""

    class Kind(models.TextChoices):
        PAIR = "pair"
        REPEAT = "repeat"
        GOLD = "gold"

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="assignments", db_index=False)
    kind = models.CharField(max_length=6, choices=Kind, default=Kind.PAIR)
    attribute = models.CharField(max_length=40)
    left = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="assignments_as_left")
    right = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="assignments_as_right")
    gold = models.ForeignKey(GoldPair, models.PROTECT, null=True, related_name="+", db_index=False)
    expected = models.SmallIntegerField(null=True)
    """The right outcome of a gold pair, or the outcome of a repeat that agrees with the first answer."""
    outcome = models.SmallIntegerField(null=True)

    class Meta:
        indexes = [models.Index(fields=["worker", "outcome"])]


class Pace(models.Model):
    """How many answers a study got in one minute."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="pace", db_index=False)
    minute = models.DateTimeField()
    answers = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "minute"], name="one_count_per_minute")]


class Payout(models.Model):
    """One payment file. What it holds is in no later one."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="payouts")
    platform_study = models.CharField(max_length=64, blank=True)
    """Prolific takes a file for each of its own studies."""
    created_at = models.DateTimeField(default=timezone.now)

    @property
    def file_name(self) -> str:
        return f"payments-{self.pk}{self.platform_study and '-for-'}{self.platform_study}.csv"


class Payment(models.Model):
    payout = models.ForeignKey(Payout, models.CASCADE, related_name="payments")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="payments")
    amount = models.DecimalField(max_digits=10, decimal_places=2)
    is_left_out = models.BooleanField(default=False)
    """Prolific did not know the id, and refused the whole file for it."""


class RatingUpdate(models.Model):
    """The last time that a gallery's ratings and workers were brought up to date."""

    gallery = models.OneToOneField(Gallery, models.CASCADE, primary_key=True, related_name="+")
    finished_at = models.DateTimeField()
    seconds = models.FloatField()
    fingerprint = models.CharField(max_length=64)
    dealt_through = models.BigIntegerField()
    """The id of the last assignment when it began."""


class Scale(models.Model):
    """The state of one attribute's labels in a gallery."""

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="scales", db_index=False)
    attribute = models.CharField(max_length=40)
    inputs = models.CharField(max_length=64, blank=True)
    """A digest of what the ratings were computed from, so that an untouched attribute is skipped."""
    labels = models.PositiveBigIntegerField(default=0)
    unsure = models.PositiveBigIntegerField(default=0)
    faces = models.PositiveBigIntegerField(default=0)
    pairs = models.PositiveBigIntegerField(default=0)
    largest_island = models.PositiveBigIntegerField(default=0)
    islands = models.PositiveBigIntegerField(default=0)
    inferred = models.PositiveBigIntegerField(null=True)
    """Empty where there are too many faces to infer over."""
    agreement = models.FloatField(null=True)
    slope = models.FloatField(null=True)
    curve = models.JSONField(default=list)
    """See `semface_core.ratings.learning.curve`."""

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["gallery", "attribute"], name="one_scale_per_attribute")
        ]


class Rating(models.Model):
    """A labelled face, or one that a study shows, on one attribute."""

    scale = models.ForeignKey(Scale, models.CASCADE, related_name="ratings", db_index=False)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="crowd_ratings")
    labels = models.PositiveIntegerField()
    elo = models.FloatField()
    mean = models.FloatField()
    sd = models.FloatField()
    """`elo`, `mean` and `sd` come from the labels alone."""
    belief_mean = models.FloatField()
    belief_sd = models.FloatField()
    """The belief, by which pairs are chosen, adds what the photos suggest."""
    island = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["scale", "subject"], name="one_rating_per_face")]
