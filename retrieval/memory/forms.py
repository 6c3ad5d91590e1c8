import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from retrieval.interviews.forms import FORM_CHOICES
from retrieval.interviews.models import TEXT_LENGTH, Interview
from retrieval.memory.studies import CONSENT_TEXT, MOST_PLACES


class WholeNumbersField(forms.CharField):
    def clean(self, value: Any) -> list[int]:
        text = super().clean(value)
        # "1,440" and "0,5" each read as one number or two.
        if re.search(r"(?<!\d)0,\d(?!\d|,)|,\d{3}(?!\d)", text):
            raise forms.ValidationError(
                _("A comma here could be part of a number. Put spaces between numbers.")
            )
        numbers = re.findall(r"[^\s,;]+", text)
        if not all(number.isdecimal() for number in numbers):
            raise forms.ValidationError(_("Give whole numbers without units, such as 5, 30."))
        return [int(number) for number in numbers]


class StudyForm(forms.Form):
    title = forms.CharField(label=_("Title"), max_length=200, help_text=_("Participants see it."))
    interview_forms = forms.MultipleChoiceField(
        label=_("Interviews"),
        choices=FORM_CHOICES,
        initial=[Interview.Form.SHORT],
        widget=forms.CheckboxSelectMultiple,
    )
    exposures_seconds = WholeNumbersField(
        label=_("Viewing times, in seconds"),
        max_length=100,
        initial="10",
        help_text=_("One or several, such as 5, 30."),
    )
    delays_minutes = WholeNumbersField(
        label=_("Delays, in minutes"),
        max_length=100,
        initial="1",
        help_text=_("From the face to the interview. A day is 1440."),
    )
    absent_percent = forms.IntegerField(
        label=_("Trials without the target in the gallery, in percent"),
        min_value=0,
        max_value=100,
        initial=25,
    )
    places = forms.IntegerField(label=_("Most participants"), min_value=1, max_value=MOST_PLACES, initial=200)
    shows_result = forms.BooleanField(
        label=_("Tell participants afterwards where the face ranked"), required=False, initial=True
    )
    consent_text = forms.CharField(
        label=_("Consent text"),
        max_length=TEXT_LENGTH,
        initial=CONSENT_TEXT,
        widget=forms.Textarea({"rows": 8}),
        help_text=_("Add who runs the study, how to reach them, and its ethics approval."),
    )


class ConsentForm(forms.Form):
    agreed = forms.BooleanField(label=_("I am 18 or over, and I agree to take part"))


class DemoForm(forms.Form):
    form = forms.ChoiceField(
        label=_("Questions"), choices=FORM_CHOICES, initial=Interview.Form.SHORT, widget=forms.RadioSelect
    )
