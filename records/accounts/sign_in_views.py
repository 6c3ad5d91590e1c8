"""Signing in. Nobody counts as signed in, on a page or in the API, until they have passed every step."""

import time
from typing import Any

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.decorators import method_decorator
from django.views.generic import FormView

from foundation.ui.forms import refusals_shown_on
from records.accounts import idleness, two_factor
from records.accounts.forms import CodeForm
from records.accounts.models import User

HALF_WAY = "awaiting_code"
CODE_STEP_SECONDS = 300


class PasswordStep(LoginView):
    template_name = "accounts/sign_in.html"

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
