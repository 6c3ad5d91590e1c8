"""Choosing one of the user's open cases, on a page and in the API."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from records.accounts.access import staff
from records.accounts.models import User
from records.cases.models import Case


class CaseField(forms.ModelChoiceField):
    """Made in a form's `__init__`, once the user is known."""

    def __init__(self, user: User, **options: Any) -> None:
        defaults: dict[str, Any] = {
            "label": _("Case"),
            "required": False,
            "empty_label": _("None (research)"),
            "help_text": _("A casework gallery needs an open case that you are assigned to."),
        }
        super().__init__(Case.objects.visible_to(user).open(), **defaults | options)


class CaseRelation(serializers.PrimaryKeyRelatedField):
    """Needs the request in the serializer's context."""

    def __init__(self, **options: Any) -> None:
        defaults: dict[str, Any] = {
            "allow_null": True,
            "default": None,
            "pk_field": serializers.IntegerField(),
        }
        super().__init__(**defaults | options)

    def get_queryset(self) -> QuerySet[Case]:
        return Case.objects.visible_to(staff(self.context["request"]))
