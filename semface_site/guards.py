"""Middleware that turns requests away with a reason: too frequent, too large, or made during an outage."""

import math
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from ipaddress import ip_address
from typing import Any

from django.conf import settings
from django.core.signals import got_request_exception
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _
from limits import RateLimitItemPerMinute
from limits.errors import StorageError
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import FixedWindowRateLimiter, RateLimiter

from foundation.outages import is_disk_full, is_outage, met_an_erasure
from records.accounts.tokens import bearer_of

VISITORS_PER_ADDRESS = 5
"""An office or a classroom shares an address, which may send as much as this many visitors at full rate."""
SIGN_INS_PER_MINUTE = 60
OUTAGE_RETRY_SECONDS = 5
WITH_PORT = re.compile(r"^\[(.+)\](?::\d+)?$|^([\d.]+):\d+$")


class ProxyMiddleware(MiddlewareMixin):
    """Puts the client's address in REMOTE_ADDR, where every limit by address reads it."""

    def process_request(self, request: HttpRequest) -> None:
        # Each proxy appends the address that it saw. Anything before those came from the client.
        forwarded = request.headers.get("X-Forwarded-For")
        if forwarded and settings.PROXIES:
            seen = forwarded.split(",")[-settings.PROXIES :][0].strip()
            # Some proxies add the port, and some send "unknown".
            bare = WITH_PORT.sub(lambda match: match[1] or match[2], seen).partition("%")[0]
            with suppress(ValueError):
                request.META["REMOTE_ADDR"] = str(ip_address(bare))


def refusal(request: HttpRequest, status: HTTPStatus, cause: str, retry_after: int = 0) -> HttpResponse:
    if request.path.startswith("/api/"):
        response: HttpResponse = JsonResponse({"detail": cause}, status=status)
    else:
        response = render(None, "400.html", {"exception": cause}, status=status)
    if retry_after:
        response["Retry-After"] = str(retry_after)
    return response


class RateLimitMiddleware(MiddlewareMixin):
    """Counts in Redis if there is one, else in this process, so a flood never reaches the database."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        super().__init__(get_response)
        self.own = self.shared = FixedWindowRateLimiter(MemoryStorage())
        if settings.REDIS_URL:
            self.shared = FixedWindowRateLimiter(
                RedisStorage(
                    settings.REDIS_URL, wrap_exceptions=True, socket_connect_timeout=1, socket_timeout=1
                )
            )
        self.redis_failed_at = -math.inf

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if not settings.REQUESTS_PER_MINUTE:
            return None
        has_failed = time.monotonic() < self.redis_failed_at + OUTAGE_RETRY_SECONDS
        try:
            wait = _seconds_to_wait(self.own if has_failed else self.shared, request)
        except StorageError:
            self.redis_failed_at = time.monotonic()
            wait = _seconds_to_wait(self.own, request)
        if not wait:
            return None
        cause = _("Too many requests. Try again in %(seconds)d seconds.") % {"seconds": wait}
        return refusal(request, HTTPStatus.TOO_MANY_REQUESTS, cause, wait)


def _seconds_to_wait(limiter: RateLimiter, request: HttpRequest) -> int:
    address = request.META["REMOTE_ADDR"]
    # A witness or a crowd worker is known by the key in their path.
    visitor = (
        request.headers.get("Authorization")
        or request.COOKIES.get(settings.SESSION_COOKIE_NAME)
        or request.path
    )
    # The narrowest comes first, so that one visitor's refused requests do not use up the address's.
    rates = {f"visitor {address} {visitor}": settings.REQUESTS_PER_MINUTE}
    if request.method == "POST" and request.path.startswith("/sign-in/"):
        rates[f"sign-in {address}"] = SIGN_INS_PER_MINUTE
    rates[f"address {address}"] = settings.REQUESTS_PER_MINUTE * VISITORS_PER_ADDRESS
    for name, rate in rates.items():
        # Hashed, since it holds a credential.
        limit, key = RateLimitItemPerMinute(rate), salted_hmac("semface.rates", name).hexdigest()
        if not limiter.hit(limit, key):
            return max(int(limiter.get_window_stats(limit, key).reset_time - time.time()), 0) + 1
    return 0


class RequestLimitMiddleware(MiddlewareMixin):
    """Decides from the headers, because the CSRF check would first write a whole upload to the disk."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return refusal(request, HTTPStatus.BAD_REQUEST, _("The address holds a null character."))
        length = int(request.META.get("CONTENT_LENGTH") or 0)
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if length > limit and request.content_type == "multipart/form-data":
            if not (request.user.is_authenticated or bearer_of(request)):
                return refusal(request, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, _("Sign in to upload files."))
            limit = settings.MAX_UPLOAD_BYTES
        if length > limit:
            cause = _("The request is larger than %(limit)s MB.") % {"limit": f"{limit // 10**6:,}"}
            return refusal(request, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, cause)
        return None


@receiver(got_request_exception)
def _keep_error(request: HttpRequest | None, **_signal: Any) -> None:
    """`process_exception` would miss errors in middleware, which is where sessions and uploads are read."""
    if request:
        request.META["semface.error"] = sys.exception()


class OutageMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        error = request.META.pop("semface.error", None)
        if error and met_an_erasure(error):
            cause = _(
                "Something that this needed has gone, most likely erased a moment ago. Try again, and if "
                "that fails too, tell an administrator."
            )
            return refusal(request, HTTPStatus.CONFLICT, cause)
        if error is None or not is_outage(error):
            return response
        if is_disk_full(error):
            cause = _("The server's disk is full. What was saved before is safe. Tell an administrator.")
        else:
            cause = _("The database or file store is not answering. Try again in a moment.")
        return refusal(request, HTTPStatus.SERVICE_UNAVAILABLE, cause, OUTAGE_RETRY_SECONDS)
