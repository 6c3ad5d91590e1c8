"""A form that is sent twice, by a double click or a reload, is acted on once and answered the same twice.

Django masks the CSRF token afresh for every page, so the token and the form's contents together name one
submission, and no form needs anything more. An API client names one with an `Idempotency-Key` header.
"""

import json
import time
from base64 import urlsafe_b64encode
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus
from typing import Any, TypeVar

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import DatabaseError
from django.http import (
    HttpRequest,
    HttpResponse,
    HttpResponseBase,
    HttpResponseRedirect,
    JsonResponse,
    UnreadablePostError,
)
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.shortcuts import render
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _
from rest_framework.permissions import SAFE_METHODS

from records.accounts.models import Submission
from records.accounts.tokens import bearer_of

KEEP_REPLIES = timedelta(hours=1)
WAIT_SECONDS = 30
CLAIM = "semface.submission"

View = TypeVar("View", bound=Callable[..., HttpResponseBase])


def only_reads(view: View) -> View:
    """For a view that takes a POST only to keep a name out of the address. A repeat gets a fresh answer."""
    vars(view)["only_reads"] = True
    return view


def forget_replies() -> None:
    """A page that was kept may show someone who has now been erased."""
    Submission.objects.filter(is_page=True).exclude(reply="").update(reply="")


@dataclass(frozen=True)
class Claim:
    digest: str
    cipher: Fernet
    """Its key comes from the request, so the server alone cannot read a reply that holds a secret."""
    user_id: int | None
    session: str

    @classmethod
    def of(cls, request: HttpRequest) -> "Claim | None":
        if not (name := _name_of(request)):
            return None
        digest, key = (
            salted_hmac(f"semface.repeats.{use}", json.dumps(name), algorithm="sha256").digest()
            for use in ("digest", "key")
        )
        user = request.user if request.user.is_authenticated else bearer_of(request)
        session = request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")
        return cls(digest.hex(), Fernet(urlsafe_b64encode(key)), user.pk if user else None, session)

    def seal(self, response: HttpResponse) -> str:
        reply = {
            "user": self.user_id,
            "session": self.session,
            "status": response.status_code,
            "location": response.get("Location"),
            "type": response.get("Content-Type"),
            "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
            "text": response.text,
        }
        return self.cipher.encrypt(json.dumps(reply).encode()).decode()

    def reopen(self, first: Submission) -> HttpResponse | None:
        if not first.reply or first.at < timezone.now() - KEEP_REPLIES:
            return None
        reply = json.loads(self.cipher.decrypt(first.reply))
        # The device may be in a witness's hands by now. A redirect's target checks for itself.
        if first.is_page and reply["user"] != self.user_id:
            return None
        if first.is_page:
            response = HttpResponse(reply["text"], reply["type"], reply["status"])
        else:
            response = HttpResponseRedirect(reply["location"])
        # A browser drops the answer to the first of two clicks, cookies and all.
        if reply["session"] == self.session:
            for cookie in reply["cookies"]:
                response.cookies.load(cookie)
        return response


def _name_of(request: HttpRequest) -> list[Any] | None:
    """All that two sendings of one submission share, or None for a request that names none."""
    if request.path.startswith("/api/"):
        key = request.headers.get("Idempotency-Key")
        if not key:
            return None
        sender = [
            key,
            request.headers.get("Authorization"),
            request.COOKIES.get(settings.SESSION_COOKIE_NAME),
        ]
        if request.content_type != "multipart/form-data":
            return [sender, request.method, request.get_full_path(), request.body.hex()]
    elif len(request.POST.get("csrfmiddlewaretoken", "")) == CSRF_TOKEN_LENGTH:
        sender = []
    else:
        return None
    files = [(field, file.name, file.size) for field, each in request.FILES.lists() for file in each]
    return [sender, request.method, request.get_full_path(), list(request.POST.lists()), files]


class RepeatMiddleware(MiddlewareMixin):
    """It goes before the session's and the CSRF middleware, as signing in or out changes what they check."""

    def process_view(self, request: HttpRequest, view: Any, *_arguments: Any) -> HttpResponse | None:
        if request.method in SAFE_METHODS or getattr(view, "only_reads", False):
            return None
        with suppress(UnreadablePostError):
            if claim := Claim.of(request):
                return _claim_or_answer(request, claim)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        claim = request.META.pop(CLAIM, None)
        if claim is None:
            return response
        own = Submission.objects.filter(pk=claim.digest)
        # The work is done, and its answer matters more than the copy.
        with suppress(DatabaseError):
            is_download = "Content-Disposition" in response
            if isinstance(response, HttpResponse) and response.status_code < 400 and not is_download:
                own.update(is_done=True, is_page=response.status_code < 300, reply=claim.seal(response))
            else:
                # A refusal may be tried again. A file is made, and audited, each time that it is taken.
                own.delete()
        return response


def _claim_or_answer(request: HttpRequest, claim: Claim) -> HttpResponse | None:
    deadline = time.monotonic() + WAIT_SECONDS
    while time.monotonic() < deadline:
        first, is_new = Submission.objects.get_or_create(pk=claim.digest)
        if is_new:
            request.META[CLAIM] = claim
            return None
        if first.is_done:
            return claim.reopen(first) or _conflict(request, _("It was dealt with then, and not again now."))
        time.sleep(0.1)
    return _conflict(request, _("It is still under way, or was interrupted. Check before you do it again."))


def _conflict(request: HttpRequest, detail: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": f"{_('This was sent before.')} {detail}"}, status=HTTPStatus.CONFLICT)
    return render(request, "409.html", {"detail": detail}, status=HTTPStatus.CONFLICT)
