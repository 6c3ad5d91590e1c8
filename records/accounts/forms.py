from django import forms

from records.accounts.models import User


class NewUserForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["username", "full_name", "role"]


class UserForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["full_name", "role", "is_active"]
