"""The filters that pages and the API offer. Only commands, on research galleries, take any field at all."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from records.gallery import filters
from records.gallery.values import Sex
from semface_core.errors import RefusedInputError


class FilterForm(forms.Form):
    prefix = "where"

    sex = forms.ChoiceField(label=_("Sex"), required=False, choices=[("", _("Any")), *Sex.choices])
    age = forms.CharField(
        label=_("Age at the sighting"), required=False, max_length=20, help_text=_("Such as 25-40.")
    )
    height = forms.CharField(
        label=_("Height"), required=False, max_length=40, help_text=_("Such as 170-185, or 5 ft 7 to 6 ft.")
    )
    district = forms.CharField(
        label=_("District"), required=False, max_length=200, help_text=_("Put a semicolon between several.")
    )
    marks = forms.CharField(
        label=_("Words in marks"), required=False, max_length=200, help_text=_("Such as: tattoo neck")
    )

    def clean(self) -> None:
        self.where: dict[str, list[Any]] = {}
        for name, text in list(self.cleaned_data.items()):
            try:
                self.where |= filters.read_where(
                    (name.capitalize(), part) for part in text.split(";") if part.strip()
                )
            except RefusedInputError as error:
                self.add_error(name, str(error))


class WhereField(serializers.DictField):
    child = serializers.CharField(max_length=200)

    def __init__(self, **options: Any) -> None:
        about = 'Only people whose record fits or is silent, such as {"sex": "male", "age": "25-40"}.'
        super().__init__(**{"default": dict, "help_text": about, **options})

    def to_internal_value(self, data: Any) -> Any:
        given = super().to_internal_value(data)
        if unknown := given.keys() - FilterForm.base_fields.keys():
            raise serializers.ValidationError(
                f"{min(unknown)} is none of {', '.join(FilterForm.base_fields)}."
            )
        form = FilterForm({f"{FilterForm.prefix}-{name}": text for name, text in given.items()})
        if not form.is_valid():
            raise serializers.ValidationError(
                [str(cause) for causes in form.errors.values() for cause in causes]
            )
        return form.where
