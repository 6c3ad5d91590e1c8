from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from records.accounts import tokens
from records.accounts.models import User


class NewUserForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["username", "full_name", "role"]


class UserForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["full_name", "role", "is_active"]


class CodeForm(forms.Form):
    code = forms.CharField(
        label=_("Six-digit code from your authenticator app"),
        max_length=20,
        widget=forms.TextInput({"autocomplete": "one-time-code", "autofocus": True}),
    )


class TwoFactorForm(CodeForm):
    """Asks for the password too, so that an unattended screen is not enough to change how one signs in."""

    password = forms.CharField(
        label=_("Your password"),
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        self.user = user
        self.fields["code"].widget.attrs["autofocus"] = False

    def clean_password(self) -> str:
        if not self.user.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError(_("This is not your password."))
        return self.cleaned_data["password"]


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What it is for"), max_length=100)
    days = forms.IntegerField(
        label=_("Days until it expires"), min_value=1, max_value=tokens.MAX_DAYS, initial=tokens.DEFAULT_DAYS
    )
