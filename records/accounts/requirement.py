from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from records.accounts import two_factor


class TwoFactorRequirementMiddleware(MiddlewareMixin):
    """Where two-factor sign-in is required, a session without it can only set it up or sign out."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        user = request.user
        if not (settings.REQUIRE_TWO_FACTOR and user.is_authenticated and two_factor.is_overdue(user)):
            return None
        is_allowed = request.path in map(reverse, ("accounts:two_factor", "accounts:sign_out"))
        return None if is_allowed else redirect("accounts:two_factor")
