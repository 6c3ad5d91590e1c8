"""API tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.http import HttpRequest
from django.utils import timezone

from records.accounts import audit
from records.accounts.models import ApiToken, User
from semface_core.errors import RefusedInputError

PREFIX = "semface_"
DEFAULT_DAYS = 90
MAX_DAYS = 730


@transaction.atomic
def issue(user: User, *, name: str, days: int = DEFAULT_DAYS, by: User | None = None) -> str:
    """The token's secret, which is shown once."""
    if not 1 <= days <= MAX_DAYS:
        raise RefusedInputError(f"A token lasts from 1 to {MAX_DAYS} days.")
    secret = PREFIX + secrets.token_urlsafe(32)
    expires_at = timezone.now() + timedelta(days=days)
    token = user.api_tokens.create(name=name[:100], digest=_digest(secret), expires_at=expires_at)
    audit.record(by, "token.issued", token, user=user.pk)
    return secret


@transaction.atomic
def revoke(token: ApiToken, *, by: User) -> None:
    audit.record(by, "token.revoked", token, user=token.user_id)
    token.delete()


def secret_in(request: HttpRequest) -> str:
    scheme, _space, secret = request.headers.get("Authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def bearer_of(request: HttpRequest) -> User | None:
    """The user whose valid token the request carries."""
    valid = ApiToken.objects.filter(expires_at__gt=timezone.now(), user__is_active=True)
    token = valid.select_related("user").filter(digest=_digest(secret_in(request))).first()
    if token is None:
        return None
    if token.last_used_on != timezone.localdate():
        ApiToken.objects.filter(pk=token.pk).update(last_used_on=timezone.localdate())
    return token.user


def _digest(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()
