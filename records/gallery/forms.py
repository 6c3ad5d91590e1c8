from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from foundation.ui.forms import DateInput
from records.gallery.galleries import clean_name
from records.gallery.manifests import USES, Layout
from records.gallery.models import NAME_LENGTH, Gallery, Subject
from records.gallery.values import DateOrder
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
        label=_("Photos, zip files or a manifest"),
        allow_empty_file=True,
        help_text=_(
            "To import records, send the export (CSV or xlsx) with its photos; you will see a preview first. "
            "Without one, each file is a person, and so is each folder in a zip. Zip more than 900 photos."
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
        label=_("One person's name or key"),
        required=False,
        max_length=NAME_LENGTH,
        help_text=_("Fill this in only if every photo shows the same person."),
    )
    syncs = forms.BooleanField(
        label=_("Make the gallery match this manifest"),
        required=False,
        help_text=_("People whom it does not list are erased, once you have seen who they are and agreed."),
    )


class LayoutForm(forms.Form):
    """How to read a manifest's columns, starting from how the last preview read them."""

    id_column = forms.ChoiceField(
        label=_("Key"),
        help_text=_("The column that tells one person from another, such as a custody number."),
    )
    dates = forms.ChoiceField(
        label=_("Order in dates"), required=False, choices=[("", _("Not stated")), *DateOrder.choices]
    )

    def __init__(self, layout: Mapping[str, Any], data: Any = None) -> None:
        super().__init__(data, initial=dict(layout))
        self.headings = {
            f"column_{place}": heading for place, heading in enumerate(layout.get("headings", ()))
        }
        choices = [("", _("Choose a column")), *((heading, heading) for heading in self.headings.values())]
        self.fields["id_column"].choices = choices  # type: ignore[attr-defined]
        for name, heading in self.headings.items():
            use = layout["columns"][heading]
            self.fields[name] = forms.ChoiceField(label=heading, choices=USES.items(), initial=use)

    def columns(self) -> list[forms.BoundField]:
        return [self[name] for name in self.headings]

    def chosen_layout(self) -> Layout:
        columns = {heading: self.cleaned_data[name] for name, heading in self.headings.items()}
        return Layout(self.cleaned_data["id_column"], self.cleaned_data["dates"], columns, list(columns))


class DeletionForm(forms.Form):
    name = forms.CharField(label=_("Type the gallery's name to confirm"))

    def __init__(self, gallery: Gallery, data: Any = None) -> None:
        super().__init__(data)
        self.gallery = gallery

    def clean_name(self) -> None:
        if clean_name(self.cleaned_data["name"]).casefold() != clean_name(self.gallery.name).casefold():
            raise forms.ValidationError(_("That is not this gallery's name."))
