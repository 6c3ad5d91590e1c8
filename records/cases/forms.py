from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from foundation.ui.forms import DateInput
from records.accounts.models import Role, User
from records.cases.models import Authorisation, Case
from records.gallery.models import Gallery

AUTHORISATION_FIELDS = ["gallery", "granted_by", "basis", "valid_until"]


def assignable_users() -> QuerySet[User]:
    return User.objects.filter(is_active=True, role__in=[Role.INVESTIGATOR, Role.ADMINISTRATOR])


class CaseForm(forms.ModelForm):
    class Meta:
        model = Case
        fields = ["reference", "purpose"]
        widgets = {"purpose": forms.Textarea({"rows": 4})}

    def validate_unique(self) -> None:
        """`open_case` does it, in any letter case, and says what to do."""


class AssignmentForm(forms.Form):
    def __init__(self, case: Case, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        others = assignable_users().exclude(pk__in=case.assignments.values("user"))
        self.fields["user"] = forms.ModelChoiceField(others, label=_("Add a colleague"), empty_label="")


class AuthorisationForm(forms.ModelForm):
    gallery = forms.ModelChoiceField(
        Gallery.objects.filter(purpose=Gallery.Purpose.CASEWORK),
        label=_("Gallery"),
        help_text=_("Only casework galleries are listed. A research gallery needs no case."),
    )

    class Meta:
        model = Authorisation
        fields = AUTHORISATION_FIELDS
        widgets = {"basis": forms.Textarea({"rows": 3}), "valid_until": DateInput}
