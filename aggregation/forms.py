from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from aggregation import lookups
from aggregation.models import CLOCK_RANGE, REASON_LENGTH, Lookup, Shape, Video
from labelling.training.models import Method
from records.accounts.models import User
from records.cases.fields import CaseField
from records.gallery.forms import ManyFilesField
from semface_core.vision import packs


class VideoForm(forms.Form):
    file = ManyFilesField(
        label=_("Video or stills"),
        help_text=_(
            "A video from a phone or recorder, in almost any format, up to 2 hours and 4 GB. "
            "Or up to 32 stills at once."
        ),
        allow_empty_file=True,
    )
    shows_one_person = forms.BooleanField(
        label=_("The stills all show the same person"),
        help_text=_("The main face of each is then taken to be theirs."),
        required=False,
    )

    def __init__(self, user: User, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        case = CaseField(user, help_text=_("Only people assigned to the case will see the video."))
        if case.queryset is not None and case.queryset.exists():
            self.fields["case"] = case
        pulled = list(filter(packs.is_pulled, packs.PACKS))
        if len(pulled) > 1:
            self.fields["pack"] = forms.ChoiceField(
                label=_("Face recognition models"), choices=[(p, p) for p in pulled]
            )

    def clean(self) -> None:
        # Without this, a case that was closed meanwhile would leave its video outside any case.
        if self.data.get("case") and "case" not in self.fields:
            raise forms.ValidationError(_("That case is closed, or you are not assigned to it."))


class PictureForm(forms.Form):
    shape = forms.ChoiceField(
        label=_("Shape"), choices=Shape, help_text=_("Change it if faces look too narrow or too wide.")
    )
    deinterlace = forms.BooleanField(label=_("Remove comb-like lines from moving edges"), required=False)


class ClockForm(forms.Form):
    started_at = forms.DateTimeField(
        label=_("Date and time of the first frame"),
        help_text=_("Read it off the picture. If the recorder's clock was wrong, enter the true time."),
        required=False,
        validators=CLOCK_RANGE,
        widget=forms.DateTimeInput({"type": "datetime-local", "step": 1}, format="%Y-%m-%dT%H:%M:%S"),
    )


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


class LookupForm(_SearchForm):
    gallery: Any = forms.ModelChoiceField(None, label=_("Gallery"), empty_label=None)
    kind = forms.ChoiceField(
        label=_("Compare"),
        widget=forms.RadioSelect,
        initial=Lookup.Kind.IDENTITY,
        choices=[
            (Lookup.Kind.IDENTITY, _("The face itself, by face recognition")),
            (Lookup.Kind.SIGNATURE, _("Only how they look, which is weaker and always lists someone")),
        ],
    )
    nearest = forms.BooleanField(
        label=_("List the nearest faces, even if they are not close"),
        help_text=_("Most of them will be strangers, so it needs a reason."),
        required=False,
    )
    source = "gallery"
    field_order = ["gallery", "kind", "nearest", "reason", "method"]

    def __init__(self, video: Video, user: User, *args: Any, **options: Any) -> None:
        super().__init__(video, lookups.galleries_for(video, user), *args, **options)
        self.fields["method"].label = _("Method, for a look-up by appearance")
        if not video.case:
            self.fields["reason"].help_text = ""


class DescriptionForm(_SearchForm):
    interview: Any = forms.ModelChoiceField(None, label=_("Sealed interview"), empty_label=None)
    source = "interview"
    field_order = ["interview", "method", "reason"]

    def __init__(self, video: Video, user: User, *args: Any, **options: Any) -> None:
        super().__init__(video, lookups.interviews_for(video, user), *args, **options)
        if not video.case:
            del self.fields["reason"]
