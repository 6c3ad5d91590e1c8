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


FEATURES = {
    "shape": _("Shape of the head, jaw and chin"),
    "hair": _("Hairline and hair"),
    "eyebrows": _("Forehead and eyebrows"),
    "eyes": _("Eyes"),
    "nose": _("Nose"),
    "mouth": _("Mouth"),
    "ears": _("Ears"),
    "marks": _("Marks, lines and scars"),
}


class Finding(models.TextChoices):
    ALIKE = "alike", _("Alike")
    DIFFERENT = "different", _("Different")
    UNCLEAR = "unclear", _("Cannot tell")


def findings(features: dict[str, str]) -> list[tuple[str, list[str]]]:
    """Each finding in words, with the features that it was made of."""
    grouped = {
        str(finding.label): [str(name) for key, name in FEATURES.items() if features.get(key) == finding]
        for finding in Finding
    }
    return [(label, names) for label, names in grouped.items() if names]


class Review(models.Model):
    """One person's opinion of a candidate, formed without the name or the other reviewer's verdict."""

    candidate = models.ForeignKey("searches.Candidate", models.CASCADE, related_name="reviews")
    reviewer = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    verdict = models.CharField(_("your verdict"), max_length=12, choices=Verdict)
    reasons = models.TextField(
        _("your reasons"), max_length=TEXT_LENGTH, help_text=_("What agrees, and what does not.")
    )
    features = models.JSONField(default=dict)
    """A `Finding` for each of the `FEATURES` that the reviewer looked at."""
    by_custodian = models.BooleanField(null=True)
    """Whether the reviewer had ever been able to browse the gallery. Empty from before it had custodians."""
    at = models.DateTimeField(default=timezone.now)

    forbidden_writes = ("UPDATE",)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["candidate", "reviewer"], name="one_review_each")]

    @property
    def findings(self) -> list[tuple[str, list[str]]]:
        return findings(self.features)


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
