"""Signing in and out is audited."""

from typing import Any

from django.contrib.auth.signals import user_logged_in, user_logged_out
from django.dispatch import receiver

from records.accounts import audit
from records.accounts.models import User


@receiver(user_logged_in)
def _record_sign_in(user: User, **_signal: Any) -> None:
    audit.record(user, "user.signed_in")


@receiver(user_logged_out)
def _record_sign_out(user: User | None, **_signal: Any) -> None:
    if user is not None:
        audit.record(user, "user.signed_out")
