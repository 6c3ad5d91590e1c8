"""Creating and changing staff accounts."""

import secrets

from axes.utils import reset as lift_lockout
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from records.accounts import audit
from records.accounts.models import ProviderIdentity, Role, User
from semface_core.errors import RefusedInputError

password_reset = Signal()
"""Sent with `user` and `by`, who has seen the new password. `by` is None for the command."""


def find_user(username: str) -> User:
    user = User.objects.filter(username=User.normalize_username(username)).first()
    if user is None:
        raise RefusedInputError(f"There is no user called {username}.")
    return user


@transaction.atomic
def create_user(*, username: str, role: str, full_name: str = "", by: User | None = None) -> tuple[User, str]:
    """The new user and their generated password, which is shown once."""
    user = User(username=username, role=role, full_name=full_name)
    password = _set_new_password(user)
    add(user, by=by)
    return user, password


def add(user: User, *, by: User | None = None) -> None:
    wanted = User.normalize_username(user.username).casefold()
    if any(name.casefold() == wanted for name in User.objects.values_list("username", flat=True)):
        raise RefusedInputError("A user with that name already exists.")
    try:
        user.full_clean()
    except ValidationError as error:
        raise RefusedInputError(" ".join(error.messages)) from error
    user.save()
    audit.record(by, "user.created", user, role=user.role)


@transaction.atomic
def reset_password(user: User, *, by: User | None = None) -> str:
    """This also ends the user's sessions, revokes their API tokens and lifts a lock-out."""
    if ProviderIdentity.objects.filter(user=user).exists():
        raise RefusedInputError(
            "This user signs in with the organisation's account, and has no password here."
        )
    password = _set_new_password(user)
    user.save(update_fields=["password"])
    user.api_tokens.all().delete()
    lift_lockout(username=user.username)
    password_reset.send(User, user=user, by=by)
    audit.record(by, "user.password_reset", user)
    return password


@transaction.atomic
def change_user(user: User, *, full_name: str, role: str, is_active: bool, by: User) -> None:
    if user == by and (role != Role.ADMINISTRATOR or not is_active):
        raise RefusedInputError("You cannot remove your own access. Ask another administrator.")
    # Read afresh, since a form has already written to `user`.
    if User.objects.filter(pk=user.pk).exclude(is_active=is_active).exists():
        end_sessions_and_tokens(user)
    user.full_name, user.role, user.is_active = full_name, role, is_active
    user.save(update_fields=["full_name", "role", "is_active"])
    audit.record(by, "user.changed", user, role=role, is_active=is_active)


def end_sessions_and_tokens(user: User) -> None:
    user.api_tokens.all().delete()
    sessions = Session.objects.filter(expire_date__gt=timezone.now()).iterator()
    own = [each.pk for each in sessions if each.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=own).delete()


def _set_new_password(user: User) -> str:
    password = secrets.token_urlsafe(15)
    user.set_password(password)
    return password
