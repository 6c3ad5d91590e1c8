from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Role(models.TextChoices):
    ADMINISTRATOR = "administrator", _("Administrator")
    RESEARCHER = "researcher", _("Researcher")
    INVESTIGATOR = "investigator", _("Investigator")
    DATA_PROTECTION = "data_protection", _("Data-protection officer")


class User(AbstractBaseUser):
    """A member of staff. Witnesses and crowd workers have no account. Users are deactivated, not deleted."""

    username = models.CharField(
        _("username"), max_length=150, unique=True, validators=[UnicodeUsernameValidator()]
    )
    full_name = models.CharField(_("full name"), max_length=200, blank=True)
    role = models.CharField(_("role"), max_length=20, choices=Role)
    is_active = models.BooleanField(_("may sign in"), default=True)

    USERNAME_FIELD = "username"
    objects = BaseUserManager["User"]()

    class Meta:
        ordering = ["username"]

    def __str__(self) -> str:
        return self.full_name or self.username

    @property
    def is_administrator(self) -> bool:
        return self.role == Role.ADMINISTRATOR

    def acts_as(self, *roles: Role) -> bool:
        """An administrator may do the work of any role. Cases are opened by assignment, never by role."""
        return self.is_administrator or self.role in roles


class ProviderIdentity(models.Model):
    """Who a user is to the organisation's OpenID Connect provider. Such a user has no password here."""

    user = models.OneToOneField(User, models.CASCADE, related_name="provider_identity")
    issuer = models.CharField(max_length=500)
    sub = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "sub"], name="one_user_per_identity")]


class ApiToken(models.Model):
    """Lets a script act as its user. Only a hash is kept, and revoking one deletes the row."""

    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    last_used_on = models.DateField(null=True)

    class Meta:
        ordering = ["created_at"]

    @property
    def is_expired(self) -> bool:
        return self.expires_at <= timezone.now()


class Submission(models.Model):
    """A form or keyed API call that has arrived, so that a repeat is not acted on. See `repeats`."""

    digest = models.CharField(max_length=64, primary_key=True)
    at = models.DateTimeField(default=timezone.now)
    is_done = models.BooleanField(default=False)
    is_page = models.BooleanField(default=False)
    """Whether the reply shows something, and is not a redirect."""
    reply = models.TextField(blank=True)
    """Encrypted, and emptied after an hour."""


class AuditEvent(models.Model):
    """One link of the hash chain. It names things by id only, so erasure never has to rewrite it."""

    sequence = models.PositiveBigIntegerField(primary_key=True)
    at = models.DateTimeField()
    actor = models.CharField(max_length=150, blank=True)
    """A username; empty for the command line, a schedule or someone without an account."""
    action = models.CharField(max_length=60, db_index=True)
    target = models.CharField(max_length=100, blank=True, db_index=True)
    case_id = models.BigIntegerField(null=True, db_index=True)
    details = models.TextField()
    """JSON, kept as the text that was hashed: PostgreSQL's jsonb would respell its numbers."""
    digest = models.CharField(max_length=64)

    forbidden_writes = ("UPDATE", "DELETE")

    class Meta:
        ordering = ["sequence"]


class AuditHead(models.Model):
    """The end of the chain. Writers lock this single row, and it shows if the last events are removed."""

    sequence = models.PositiveBigIntegerField(default=0)
    digest = models.CharField(max_length=64, default="")
