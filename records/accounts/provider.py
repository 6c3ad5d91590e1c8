"""Signing in at the organisation's OpenID Connect provider, whose groups give each user their role."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _

from records.accounts import audit, users
from records.accounts.models import ProviderIdentity, User
from semface_core.errors import RefusedInputError

TIMEOUT_SECONDS = 10


def begin(request: HttpRequest) -> HttpResponse:
    callback = request.build_absolute_uri(reverse("accounts:provider_return"))
    with _client() as client:
        # A witness may be holding this device, so the provider must not go by a session that it remembers.
        return client.authorize_redirect(request, callback, prompt="login")


def finish(request: HttpRequest) -> User:
    with _client() as client:
        claims = client.authorize_access_token(request).get("userinfo")
    if not claims:
        raise RefusedInputError(_("The provider sent no ID token."))
    return _user_for(claims)


@contextmanager
def _client() -> Iterator[Any]:
    """Authlib checks the state, the nonce, and the token's signature, issuer, audience and age."""
    from authlib.common.errors import AuthlibBaseError
    from authlib.integrations.django_client import OAuth
    from requests import RequestException

    options = {
        "scope": settings.OIDC_SCOPES,
        "code_challenge_method": "S256",
        "default_timeout": TIMEOUT_SECONDS,
    }
    try:
        yield OAuth().register(
            "provider",
            client_id=settings.OIDC_CLIENT_ID,
            client_secret=settings.OIDC_CLIENT_SECRET,
            server_metadata_url=f"{settings.OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration",
            client_kwargs=options,
        )
    except RequestException as error:
        raise RefusedInputError(
            _("Your organisation's sign-in cannot be reached. Try again later.")
        ) from error
    except AuthlibBaseError as error:
        raise RefusedInputError(_("That sign-in was refused or has expired. Please start again.")) from error


def _role_from(claims: Mapping[str, Any]) -> str | None:
    groups = claims.get(settings.OIDC_GROUPS_CLAIM) or []
    held = [groups] if isinstance(groups, str) else groups
    return next((role for role, group in settings.OIDC_ROLES if group in held), None)


def _user_for(claims: Mapping[str, Any]) -> User:
    role, full_name = _role_from(claims), str(claims.get("name", ""))[:200]
    user = User.objects.filter(
        provider_identity__issuer=claims["iss"], provider_identity__sub=claims["sub"]
    ).first()
    if role is None:
        if user:
            users.end_sessions_and_tokens(user)
        raise RefusedInputError(_("You are in none of the groups that may use SemFace."))
    if user is None:
        return _create(claims, role, full_name)
    if not user.is_active:
        raise RefusedInputError(_("An administrator has closed your account here."))
    if (user.role, user.full_name) != (role, full_name):
        with transaction.atomic():
            user.role, user.full_name = role, full_name
            user.save(update_fields=["role", "full_name"])
            audit.record(None, "user.changed", user, role=role, is_active=True)
    return user


@transaction.atomic
def _create(claims: Mapping[str, Any], role: str, full_name: str) -> User:
    """Never matched to an account by name or address: people can often choose those at a provider."""
    username = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    user = User(username=username, role=role, full_name=full_name)
    user.set_unusable_password()
    users.add(user)
    ProviderIdentity.objects.create(user=user, issuer=claims["iss"], sub=claims["sub"])
    return user
