from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from records.accounts.models import Role, User
from records.gallery.models import Gallery

TEXT_LENGTH = 4000


class CaseQuerySet(models.QuerySet["Case"]):
    def visible_to(self, user: User) -> "CaseQuerySet":
        """Assignment alone opens a case. It lapses if the user's role no longer allows casework."""
        if not user.acts_as(Role.INVESTIGATOR):
            return self.none()
        return self.filter(assignments__user=user, assignments__suspended_by=None)

    def open(self) -> "CaseQuerySet":
        return self.filter(closed_at=None)


class Case(models.Model):
    reference = models.CharField(
        _("case reference"), max_length=100, unique=True, help_text=_("As in your case management system.")
    )
    purpose = models.TextField(
        _("purpose"),
        max_length=TEXT_LENGTH,
        help_text=_("What is being investigated, and why a search of faces is needed. It cannot be changed."),
    )
    opened_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    opened_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True)
    legal_hold = models.BooleanField(default=False)
    """While set, the case's witnesses, videos and candidates are restricted instead of erased."""

    objects = CaseQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.reference

    def get_absolute_url(self) -> str:
        return reverse("reviews:case", args=[self.pk])

    @property
    def is_open(self) -> bool:
        return self.closed_at is None


class Assignment(models.Model):
    case = models.ForeignKey(Case, models.CASCADE, related_name="assignments")
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    assigned_at = models.DateTimeField(default=timezone.now)
    suspended_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    """Who reset the user's password, and so could pass as them. While it is set, the case is shut."""

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["case", "user"], name="one_assignment_per_user")]


class AuthorisationQuerySet(models.QuerySet["Authorisation"]):
    def in_force(self) -> "AuthorisationQuerySet":
        unexpired = Q(valid_until=None) | Q(valid_until__gte=timezone.localdate())
        return self.filter(unexpired, withdrawal=None)


class Authorisation(models.Model):
    """Someone with the authority to do so allowed a case to search one gallery."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="authorisations")
    gallery = models.ForeignKey(Gallery, models.PROTECT, related_name="+", verbose_name=_("gallery"))
    granted_by = models.CharField(
        _("granted by"), max_length=200, help_text=_("The name and office of whoever allowed the search.")
    )
    basis = models.TextField(
        _("basis"), max_length=TEXT_LENGTH, help_text=_("The warrant, order or power, with its reference.")
    )
    valid_until = models.DateField(_("valid until"), null=True, blank=True)
    recorded_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    recorded_at = models.DateTimeField(default=timezone.now)

    objects = AuthorisationQuerySet.as_manager()
    forbidden_writes = ("UPDATE", "DELETE")

    class Meta:
        ordering = ["pk"]

    @property
    def has_expired(self) -> bool:
        return self.valid_until is not None and self.valid_until < timezone.localdate()


class Withdrawal(models.Model):
    """Ends an authorisation and leaves its record as it was."""

    authorisation = models.OneToOneField(Authorisation, models.CASCADE, related_name="withdrawal")
    recorded_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    recorded_at = models.DateTimeField(default=timezone.now)

    forbidden_writes = ("UPDATE", "DELETE")


class Exposure(models.Model):
    """When someone first saw a ranking of a case. From then on they interview none of its witnesses."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="exposures")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    forbidden_writes = ("UPDATE", "DELETE")

    class Meta:
        db_table = "reviews_exposure"
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["case", "user"], name="one_exposure_per_user")]
