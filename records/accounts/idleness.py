"""Staff are signed out when they have been idle. Witnesses and crowd workers have no sign-in to lose."""

import time
from contextlib import suppress

from django.conf import settings
from django.contrib import auth, messages
from django.contrib.sessions.backends.base import UpdateError
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

from records.accounts import audit
from records.accounts.models import User

ACTIVE_AT = "active_at"
NOTED_EVERY_SECONDS = 30
"""Each note is a write to the database, and one page may load dozens of images."""


def note_activity(request: HttpRequest) -> None:
    request.session[ACTIVE_AT] = time.time()


class IdleMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> None:
        if auth.SESSION_KEY not in request.session or not settings.IDLE_MINUTES:
            return
        idle = time.time() - request.session.get(ACTIVE_AT, 0)
        if idle > 60 * settings.IDLE_MINUTES:
            _time_out(request)
        elif idle > NOTED_EVERY_SECONDS and "X-Background" not in request.headers:
            note_activity(request)
            # Now, so that a slow request never writes back a stale session. On a full disk, pages still open.
            with suppress(UpdateError):
                request.session.save()
            request.session.modified = False


def _time_out(request: HttpRequest) -> None:
    """Unlike `logout`, this keeps the rest of the session, which a witness on this device may be using."""
    user = User.objects.filter(pk=request.session.pop(auth.SESSION_KEY)).first()
    request.session["timed_out"] = True
    audit.record(user, "user.timed_out")


def explain_time_out(request: HttpRequest) -> None:
    if (
        request.method == "GET"
        and "X-Background" not in request.headers
        and request.session.pop("timed_out", False)
    ):
        messages.info(request, _("You were signed out because you had been away for a while."))
