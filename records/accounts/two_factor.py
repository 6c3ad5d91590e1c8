"""Time-based codes (RFC 6238) as a second step of signing in, with recovery codes for a lost phone."""

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django_otp.plugins.otp_static.models import StaticDevice, StaticToken
from django_otp.plugins.otp_totp.models import TOTPDevice

from records.accounts import audit
from records.accounts.models import User
from semface_core.errors import RefusedInputError

RECOVERY_CODES = 10
APP_CODE_LENGTH = 6


def _devices(user: User) -> QuerySet[TOTPDevice]:
    return TOTPDevice.objects.filter(user=user)


def is_on(user: User) -> bool:
    return _devices(user).filter(confirmed=True).exists()


def is_overdue(user: User) -> bool:
    """The organisation's provider sees to the second factor of those who sign in there."""
    return settings.REQUIRE_TWO_FACTOR and user.has_usable_password() and not is_on(user)


def recovery_codes_left(user: User) -> int:
    return StaticToken.objects.filter(device__user=user).count()


@transaction.atomic
def new_recovery_codes(user: User) -> list[str]:
    """They replace any earlier ones."""
    StaticDevice.objects.filter(user=user).delete()
    device = StaticDevice.objects.create(user=user, name="recovery")
    codes = [
        device.token_set.create(token=StaticToken.random_token()).token for _code in range(RECOVERY_CODES)
    ]
    audit.record(user, "user.recovery_codes_made", user)
    return codes


def begin_setup(user: User) -> TOTPDevice:
    """The device that waits to be confirmed. It stays the same, so that a reload does not undo a scan."""
    return _devices(user).first() or _devices(user).create(user=user, name="app", confirmed=False)


def check_code(user: User, code: str) -> None:
    """A code works once, and each wrong one doubles the wait. Call it outside any transaction."""
    code, recovery = "".join(code.split()).lower(), StaticDevice.objects.filter(user=user)
    devices = recovery if len(code) > APP_CODE_LENGTH and recovery.exists() else _devices(user)
    with transaction.atomic():
        device = devices.select_for_update().first()
        may_try = device is not None and device.verify_is_allowed()[0]
        is_right = device is not None and device.verify_token(code)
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
    StaticDevice.objects.filter(user=user).delete()
    audit.record(by, "user.two_factor_off", user)
