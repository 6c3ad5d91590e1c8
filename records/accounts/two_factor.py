"""Optional time-based codes (RFC 6238) as a second step of signing in."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django_otp.plugins.otp_totp.models import TOTPDevice

from records.accounts import audit
from records.accounts.models import User
from semface_core.errors import RefusedInputError


def _devices(user: User) -> QuerySet[TOTPDevice]:
    return TOTPDevice.objects.filter(user=user)


def is_on(user: User) -> bool:
    return _devices(user).filter(confirmed=True).exists()


def begin_setup(user: User) -> TOTPDevice:
    """The device that waits to be confirmed. It stays the same, so that a reload does not undo a scan."""
    return _devices(user).first() or _devices(user).create(user=user, name="app", confirmed=False)


def check_code(user: User, code: str) -> None:
    """A code works once, and each wrong one doubles the wait. Call it outside any transaction."""
    with transaction.atomic():
        device = _devices(user).select_for_update().first()
        may_try = device is not None and device.verify_is_allowed()[0]
        is_right = device is not None and device.verify_token("".join(code.split()))
    if not may_try:
        raise RefusedInputError(_("Too many wrong codes. Wait a little, then try again."))
    if not is_right:
        raise RefusedInputError(_("This code is wrong or has been used. Try the next one."))


@transaction.atomic
def turn_on(user: User, *, password: str) -> None:
    """Whatever was obtained with the password alone stops working: other sessions, and API tokens."""
    _devices(user).update(confirmed=True)
    # Sessions are tied to the password's hash, which gets a new salt.
    user.set_password(password)
    user.save(update_fields=["password"])
    user.api_tokens.all().delete()
    audit.record(user, "user.two_factor_on", user)


@transaction.atomic
def turn_off(user: User, *, by: User | None = None) -> None:
    _devices(user).delete()
    audit.record(by, "user.two_factor_off", user)
