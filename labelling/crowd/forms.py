from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from foundation.ui.wording import ATTRIBUTE_CHOICES
from labelling.crowd.models import Study
from labelling.crowd.studies import DESIGN, FIXED_ONCE_OPEN
from records.gallery.models import Gallery

EXPORT_CHOICES = [
    ("comparisons", _("Comparisons, without excluded workers")),
    ("all-comparisons", _("Comparisons, with excluded workers marked")),
    ("crowd-kit", _("Comparisons for crowd-kit, without “can't tell”")),
    ("inferred", _("Relations inferred along chains")),
    ("ratings", _("Ratings from the labels alone")),
    ("workers", _("Workers and their quality")),
    ("manifest", _("Manifest of the published training run")),
]


class StudyForm(forms.ModelForm):
    attributes = forms.MultipleChoiceField(label=_("Attributes"), widget=forms.CheckboxSelectMultiple)

    class Meta:
        model = Study
        fields = DESIGN
        widgets = {"information": forms.Textarea({"rows": 4})}

    def __init__(self, *args: Any, gallery: Gallery, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        choices = [(key, name) for key, name in ATTRIBUTE_CHOICES if key in gallery.attribute_keys]
        self.fields["attributes"].choices = choices  # type: ignore[attr-defined]
        if self.instance.pk is None:
            self.initial["attributes"] = gallery.attribute_keys
        elif self.instance.state != Study.State.DRAFT:
            for name in FIXED_ONCE_OPEN:
                del self.fields[name]


class ImportForm(forms.Form):
    file = forms.FileField(
        allow_empty_file=True,
        label=_("File"),
        help_text=_(
            "CSV or xlsx with the columns worker, attribute, left, right and label (crowd-kit), or left, "
            "right and winner (evalica), or Label Studio's JSON or CSV export."
        ),
    )
    attribute = forms.ChoiceField(
        label=_("Attribute"), choices=[("", _("As the file says")), *ATTRIBUTE_CHOICES], required=False
    )


class ExportForm(forms.Form):
    what = forms.ChoiceField(label=_("What"), choices=EXPORT_CHOICES)
    attribute = forms.ChoiceField(
        label=_("Attribute"), choices=[("", _("All")), *ATTRIBUTE_CHOICES], required=False
    )
    run = forms.IntegerField(required=False, min_value=0, max_value=2**62, widget=forms.HiddenInput)


class AnswerForm(forms.Form):
    pair = forms.IntegerField()
    outcome = forms.IntegerField(min_value=-1, max_value=1)
