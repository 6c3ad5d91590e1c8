from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from foundation.ui.forms import DateInput
from records.gallery.models import NAME_LENGTH, Gallery, Subject
from semface_core.vision.packs import PACKS

SETTINGS_FIELDS = ["name", "source", "legal_basis", "expires_on", "asks_general_descriptors"]


class GalleryForm(forms.ModelForm):
    class Meta:
        model = Gallery
        fields = SETTINGS_FIELDS
        widgets = {
            "source": forms.Textarea({"rows": 2}),
            "legal_basis": forms.Textarea({"rows": 2}),
            "expires_on": DateInput,
        }


class NewGalleryForm(GalleryForm):
    class Meta(GalleryForm.Meta):
        fields = ["name", "purpose", *SETTINGS_FIELDS[1:]]


class PackForm(forms.Form):
    pack = forms.ChoiceField(
        label=_("Identity models"),
        choices=[(pack, pack) for pack in PACKS],
        help_text=_("Used for video searches and to spot duplicates. Fetch a pack first with pull_models."),
    )


class ManyFilesInput(forms.FileInput):
    allow_multiple_selected = True


class ManyFilesField(forms.FileField):
    widget = ManyFilesInput

    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        return [forms.FileField.clean(self, file) for file in data or [None]]


class UploadForm(forms.Form):
    files = ManyFilesField(  # type: ignore[assignment]
        label=_("Photos or zip files"),
        allow_empty_file=True,
        help_text=_(
            "One face per photo. Each file is a person, named by the file name; in a zip, a folder is one "
            "person. For more than 900 photos, use a zip."
        ),
    )
    role = forms.ChoiceField(
        label=_("These faces are"),
        widget=forms.RadioSelect,
        initial=Subject.Role.SEARCH,
        choices=[
            (Subject.Role.SEARCH, _("Searchable: people who can be found")),
            (Subject.Role.REFERENCE, _("References: shown to witnesses and the crowd, never found")),
            (Subject.Role.STUDY, _("For the crowd only")),
        ],
    )
    subject = forms.CharField(
        label=_("One person's name"),
        required=False,
        max_length=NAME_LENGTH,
        help_text=_("Fill this in only if every photo shows the same person."),
    )
