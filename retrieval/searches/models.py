from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from labelling.training.models import Method, Snapshot
from records.accounts.models import User
from records.cases.access import outside_cases_or_assigned
from records.cases.models import Authorisation, Case
from records.gallery.filters import described
from records.gallery.models import Gallery, Subject
from semface_core.search.ranking import CHANCE_LEVEL


class SearchQuerySet(models.QuerySet["Search"]):
    def visible_to(self, user: User) -> "SearchQuerySet":
        """Outside a case, a look-up is as private as its video."""
        searches = self.filter(outside_cases_or_assigned(user), gallery__in=Gallery.objects.visible_to(user))
        if user.is_administrator:
            return searches
        own = Q(created_by=user) | Q(video_lookup__video__uploaded_by=user)
        return searches.filter(own | Q(kind=Search.Kind.WITNESS) | Q(case__isnull=False))


class Search(models.Model):
    """One ranking of a gallery, with all that is needed to compute it again. It never changes."""

    class Kind(models.TextChoices):
        WITNESS = "witness", _("Witness description")
        SIGNATURE = "signature", _("Attributes seen in a video")
        IDENTITY = "identity", _("Face recognition from a video")

    class Outcome(models.TextChoices):
        RANKED = "ranked", _("Ranked")
        TOO_LITTLE = "too_little", _("Too little information")
        NO_ONE_CLOSE = "no_one_close", _("No one close")

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="searches")
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="searches")
    authorisation = models.ForeignKey(Authorisation, models.PROTECT, null=True, related_name="+")
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    """Empty for a mock witness."""
    created_at = models.DateTimeField(default=timezone.now)
    reason = models.TextField(blank=True)
    """Why it was repeated."""

    kind = models.CharField(max_length=10, choices=Kind)
    source_key = models.CharField(max_length=200)
    """The same for searches from the same interviews, or the same person in a video."""
    source_label = models.CharField(max_length=200)
    source_url = models.CharField(max_length=200, blank=True)

    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, null=True, related_name="searches")
    method = models.CharField(max_length=10, choices=Method, blank=True)
    """Both are empty for an identity search, which reads no signatures."""
    probe = models.JSONField()
    """See `probes`."""
    parameters = models.JSONField()

    outcome = models.CharField(max_length=12, choices=Outcome)
    refusal = models.TextField(blank=True)
    """Why there was too little information."""
    gallery_size = models.PositiveBigIntegerField()
    candidate_count = models.PositiveIntegerField()
    """As stored. Erasure deletes candidates and leaves gaps in the ranks."""
    chance = models.FloatField(null=True)
    """How often a gallery without the person would put someone as far ahead as the first candidate."""
    list_length = models.PositiveBigIntegerField(null=True)
    """Holds the person 9 times in 10, if present. Both are set for witness descriptions under `bayes`."""

    objects = SearchQuerySet.as_manager()
    forbidden_writes = ("UPDATE",)

    class Meta:
        verbose_name_plural = "searches"

    def __str__(self) -> str:
        return _("Search %(number)s") % {"number": self.pk}

    def get_absolute_url(self) -> str:
        return reverse("searches:detail", args=[self.pk])

    @property
    def clip_search(self) -> "Search | None":
        """For a ranking by a witness and a clip together, the clip's own search."""
        return Search.objects.get(pk=self.probe["clip"]) if "clip" in self.probe else None

    @property
    def filters(self) -> list[str]:
        return described(self.parameters.get("where", {}))

    @property
    def no_useful_lead(self) -> bool:
        return self.chance is not None and self.chance > CHANCE_LEVEL


class Candidate(models.Model):
    search = models.ForeignKey(Search, models.CASCADE, related_name="candidates", db_index=False)
    rank = models.PositiveIntegerField()
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    score = models.FloatField()
    """Higher is closer. It orders one list, and is no probability."""

    forbidden_writes = ("UPDATE",)

    class Meta:
        ordering = ["rank"]
        constraints = [models.UniqueConstraint(fields=["search", "rank"], name="one_candidate_per_rank")]


class NoiseSetting(models.Model):
    """Noise levels adopted for a gallery, by attribute key. The newest row is in force."""

    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="noise_settings")
    answer = models.JSONField()
    memory = models.JSONField()
    """An attribute that is missing from either keeps its default."""
    basis = models.CharField(max_length=200, blank=True)
    """Where the levels came from."""
    adopted_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    adopted_at = models.DateTimeField(default=timezone.now)

    forbidden_writes = ("UPDATE",)
