"""The API takes a token or a signed-in browser. A password would sidestep the second factor."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed

from records.accounts import tokens
from records.accounts.models import User


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Any) -> tuple[User, None] | None:
        if not tokens.secret_in(request):
            return None
        if user := tokens.bearer_of(request):
            return user, None
        raise AuthenticationFailed("This token is unknown, revoked or expired.")


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = TokenAuthentication
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "Make one under Your account."}
