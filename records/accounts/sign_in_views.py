"""Signing in. Nobody counts as signed in, on a page or in the API, until they have passed every step."""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import redirect, resolve_url
from django.utils.decorators import method_decorator
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_safe
from django.views.generic import FormView

from foundation.ui.forms import refusals_shown_on
from records.accounts import idleness, provider, two_factor
from records.accounts.forms import CodeForm
from records.accounts.models import User
from semface_core.errors import SemFaceError

HALF_WAY = "awaiting_code"
AFTER_PROVIDER = "after_provider"
CODE_STEP_SECONDS = 300

View = Callable[[HttpRequest], HttpResponse]


class PasswordStep(LoginView):
    template_name = "accounts/sign_in.html"

    def get_context_data(self, **kwargs: Any) -> dict[str, Any]:
        return super().get_context_data(has_provider=bool(settings.OIDC_ISSUER), **kwargs)

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        idleness.explain_time_out(request)
        return super().get(request, *args, **kwargs)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        user = form.get_user()
        if not two_factor.is_on(user):
            return super().form_valid(form)
        self.request.session.cycle_key()
        self.request.session[HALF_WAY] = {
            "user": user.pk,
            "password": user.get_session_auth_hash(),
            "until": time.time() + CODE_STEP_SECONDS,
            "backend": vars(user)["backend"],
            "next": self.get_success_url(),
        }
        return redirect("accounts:sign_in_code")


@method_decorator(login_not_required, name="dispatch")
class CodeStep(FormView):
    template_name = "accounts/sign_in_code.html"
    form_class = CodeForm

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        begun = request.session.get(HALF_WAY, {})
        user = User.objects.filter(pk=begun.get("user"), is_active=True).first()
        if not user or begun["until"] < time.time() or begun["password"] != user.get_session_auth_hash():
            return redirect("accounts:sign_in")
        self.user = user
        return super().dispatch(request, *args, **kwargs)

    def form_valid(self, form: CodeForm) -> HttpResponse:
        with refusals_shown_on(form, "code"):
            two_factor.check_code(self.user, form.cleaned_data["code"])
            begun = self.request.session.pop(HALF_WAY)
            login(self.request, self.user, begun["backend"])
            return redirect(begun["next"])
        return self.form_invalid(form)


def _provider_step(step: View) -> View:
    """Without a provider, or if it refuses, the visitor is back at the password page."""

    @login_not_required
    @require_safe
    @wraps(step)
    def view(request: HttpRequest) -> HttpResponse:
        try:
            if settings.OIDC_ISSUER:
                return step(request)
        except SemFaceError as error:
            messages.error(request, str(error))
        return redirect("accounts:sign_in")

    return view


@_provider_step
def go_to_provider(request: HttpRequest) -> HttpResponse:
    wanted = request.GET.get("next", "")
    request.session[AFTER_PROVIDER] = wanted if url_has_allowed_host_and_scheme(wanted, None) else ""
    return provider.begin(request)


@_provider_step
def return_from_provider(request: HttpRequest) -> HttpResponse:
    user, wanted = provider.finish(request), request.session.pop(AFTER_PROVIDER, "")
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    return HttpResponseRedirect(wanted or resolve_url(settings.LOGIN_REDIRECT_URL))
