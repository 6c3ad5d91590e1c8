from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from aggregation import lookups
from aggregation.models import REASON_LENGTH, Lookup, Video
from labelling.training.models import Method
from records.accounts.models import User
from records.cases.fields import CaseField
from semface_core.vision import packs


class VideoForm(forms.Form):
    file = forms.FileField(
        label=_("Video"),
        help_text=_("MP4, MOV, MKV, WebM, AVI, MPEG or GIF, up to 2 hours and 4 GB."),
        allow_empty_file=True,
    )

    def __init__(self, user: User, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        case = CaseField(user, help_text=_("Only people assigned to the case will see the video."))
        if case.queryset is not None and case.queryset.exists():
            self.fields["case"] = case
        pulled = list(filter(packs.is_pulled, packs.PACKS))
        if len(pulled) > 1:
            self.fields["pack"] = forms.ChoiceField(
                label=_("Identity models"), choices=[(p, p) for p in pulled]
            )

    def clean(self) -> None:
        # Without this, a case that was closed meanwhile would leave its video outside any case.
        if self.data.get("case") and "case" not in self.fields:
            raise forms.ValidationError(_("That case is closed, or you are not assigned to it."))


class _SearchForm(forms.Form):
    method = forms.ChoiceField(label=_("Method"), choices=Method, initial=Method.BAYES)
    reason = forms.CharField(
        label=_("Reason"),
        required=False,
        max_length=REASON_LENGTH,
        help_text=_("Needed if this has been done before in the case."),
    )
    source: str

    def __init__(self, video: Video, choices: Any, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields[self.source].queryset = choices  # type: ignore[attr-defined]
        self.has_choices = choices.exists()
        if not video.case:
            del self.fields["reason"]


class LookupForm(_SearchForm):
    gallery: Any = forms.ModelChoiceField(None, label=_("Gallery"), empty_label=None)
    kind = forms.ChoiceField(
        label=_("Compare"),
        widget=forms.RadioSelect,
        initial=Lookup.Kind.IDENTITY,
        choices=[
            (Lookup.Kind.IDENTITY, _("The whole face, by identity embedding")),
            (Lookup.Kind.SIGNATURE, _("Its signature of attributes, as a witness would describe it")),
        ],
    )
    source = "gallery"
    field_order = ["gallery", "kind", "method", "reason"]

    def __init__(self, video: Video, user: User, *args: Any, **options: Any) -> None:
        super().__init__(video, lookups.galleries_for(video, user), *args, **options)
        self.fields["method"].label = _("Method, for a signature")


class DescriptionForm(_SearchForm):
    interview: Any = forms.ModelChoiceField(None, label=_("Sealed interview"), empty_label=None)
    source = "interview"
    field_order = ["interview", "method", "reason"]

    def __init__(self, video: Video, user: User, *args: Any, **options: Any) -> None:
        super().__init__(video, lookups.interviews_for(video, user), *args, **options)
