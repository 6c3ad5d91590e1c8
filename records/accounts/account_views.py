"""A user's own password, second factor and API tokens."""

from base64 import b32encode
from textwrap import wrap

import segno
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from foundation.ui.forms import posted, refusals_shown_on
from records.accounts import audit, tokens, two_factor
from records.accounts.access import staff
from records.accounts.forms import TokenForm, TwoFactorForm


def account(request: HttpRequest) -> HttpResponse:
    user = staff(request)
    form = PasswordChangeForm(user, posted(request))
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        audit.record(user, "user.password_changed", user)
        messages.success(request, _("Your password has been changed."))
        return redirect("accounts:account")
    return render(request, "accounts/account.html", {"form": form, "two_factor": two_factor.is_on(user)})


def two_factor_settings(request: HttpRequest) -> HttpResponse:
    user = staff(request)
    is_on = two_factor.is_on(user)
    form = TwoFactorForm(user, posted(request))
    context: dict[str, object] = {
        "form": form,
        "is_on": is_on,
        "is_required": settings.REQUIRE_TWO_FACTOR,
        "codes_left": two_factor.recovery_codes_left(user),
    }
    if not is_on:
        device = two_factor.begin_setup(user)
        context["qr_code"] = segno.make(device.config_url).svg_data_uri(scale=4, light="white")
        context["key"] = " ".join(wrap(b32encode(device.bin_key).decode(), 4))
    if form.is_valid():
        with refusals_shown_on(form, "code"):
            two_factor.check_code(user, form.cleaned_data["code"])
            if is_on and "new_codes" not in request.POST:
                two_factor.turn_off(user, by=user)
                messages.success(request, _("Two-factor sign-in is off."))
                return redirect("accounts:account")
            if not is_on:
                two_factor.turn_on(user, password=form.cleaned_data["password"])
                update_session_auth_hash(request, user)
            return render(
                request, "accounts/recovery_codes.html", {"codes": two_factor.new_recovery_codes(user)}
            )
    return render(request, "accounts/two_factor.html", context)


def token_list(request: HttpRequest) -> HttpResponse:
    user = staff(request)
    form, secret = TokenForm(posted(request)), ""
    if form.is_valid():
        form, secret = TokenForm(), tokens.issue(user, **form.cleaned_data, by=user)
    return render(
        request, "accounts/tokens.html", {"form": form, "secret": secret, "tokens": user.api_tokens.all()}
    )


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    user = staff(request)
    tokens.revoke(get_object_or_404(user.api_tokens, pk=token_id), by=user)
    messages.success(request, _("The token no longer works."))
    return redirect("accounts:tokens")
