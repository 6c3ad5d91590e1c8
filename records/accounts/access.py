"""Role checks, the same for pages and the API."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.utils.translation import gettext as _
from rest_framework.request import Request

from records.accounts.models import Role, User

AnyRequest = HttpRequest | Request


def staff(request: AnyRequest, *roles: Role) -> User:
    """The signed-in user, who must hold one of the roles if any are given."""
    user = request.user
    if not isinstance(user, User):
        raise PermissionDenied(_("Sign in first."))
    if roles and not user.acts_as(*roles):
        raise PermissionDenied(_("Your role does not allow this."))
    return user
