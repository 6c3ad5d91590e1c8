from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from records.cases.models import TEXT_LENGTH

REVIEWS_NEEDED = 2


class Verdict(models.TextChoices):
    FOLLOW_UP = "follow_up", _("Worth following up")
    INCONCLUSIVE = "inconclusive", _("Inconclusive")
    SET_ASIDE = "set_aside", _("Set aside")


class Review(models.Model):
    """One person's opinion of a candidate, formed without the name or the other reviewer's verdict."""

    candidate = models.ForeignKey("searches.Candidate", models.CASCADE, related_name="reviews")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    verdict = models.CharField(_("your verdict"), max_length=12, choices=Verdict)
    reasons = models.TextField(
        _("your reasons"), max_length=TEXT_LENGTH, help_text=_("What agrees, and what does not.")
    )
    at = models.DateTimeField(default=timezone.now)

    forbidden_writes = ("UPDATE",)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["candidate", "reviewer"], name="one_review_each")]


class Lead(models.Model):
    """Evidence for a reviewed candidate that owes nothing to the search. More is added as further rows."""

    candidate = models.ForeignKey("searches.Candidate", models.CASCADE, related_name="leads")
    evidence = models.TextField(
        _("independent evidence"),
        max_length=TEXT_LENGTH,
        help_text=_("What links this person to the case apart from their looks, and where it is recorded."),
    )
    recorded_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    forbidden_writes = ("UPDATE",)

    class Meta:
        ordering = ["pk"]
