"""Signing in and out is audited."""

from typing import Any

from axes.signals import user_locked_out
from django.contrib.auth.signals import user_logged_in, user_logged_out
from django.dispatch import receiver
from django.http import HttpRequest

from records.accounts import audit, idleness
from records.accounts.models import User


@receiver(user_logged_in)
def _record_sign_in(request: HttpRequest, user: User, **_signal: Any) -> None:
    idleness.note_activity(request)
    audit.record(user, "user.signed_in")


@receiver(user_logged_out)
def _record_sign_out(user: User | None, **_signal: Any) -> None:
    if user is not None:
        audit.record(user, "user.signed_out")


@receiver(user_locked_out)
def _record_lockout(request: HttpRequest, username: str | None, **_signal: Any) -> None:
    # The signal repeats for each refused try, but only the one that caused the lock-out was counted.
    if getattr(request, "axes_failures_since_start", None):
        audit.record(None, "user.locked_out", User.objects.filter(username=username).first())
