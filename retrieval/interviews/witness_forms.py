from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from foundation.ui.wording import ATTRIBUTE_CHOICES
from retrieval.interviews.models import Answer, Confidence, Description

CHOSEN_CONDITIONS = ["duration", "distance", "lighting", "view", "familiarity"]
MOST_FACES = 32_767


class DescriptionForm(forms.ModelForm):
    class Meta:
        model = Description
        fields = ["words", "seen_when", *CHOSEN_CONDITIONS, "remarks"]
        widgets = dict.fromkeys(CHOSEN_CONDITIONS, forms.RadioSelect) | {
            "words": forms.Textarea({"rows": 6}),
            "remarks": forms.Textarea({"rows": 2}),
        }
        help_texts = {
            "words": _("Whatever you remember, in any order. Leave out what you would have to guess."),
            "seen_when": _("The day and time, as near as you can say."),
            "remarks": _("Such as fear, alcohol, your eyesight, or pictures that you have seen since."),
        }

    def __init__(self, *args: Any, is_mock: bool = False, **options: Any) -> None:
        super().__init__(*args, **options)
        for name in CHOSEN_CONDITIONS:
            self.fields[name].choices = getattr(Description, name).field.choices  # type: ignore[attr-defined]
        if is_mock:
            # The study sets the viewing conditions, and records them itself.
            self.fields = {"words": self.fields["words"]}


class ConfidenceForm(forms.ModelForm):
    class Meta:
        model = Confidence
        fields = ["words"]
        widgets = {"words": forms.Textarea({"rows": 4})}
        help_texts = {"words": _("Say it in your own words. There is no right answer.")}


class QuestionForm(forms.Form):
    attribute = forms.ChoiceField(choices=ATTRIBUTE_CHOICES)
    face = forms.IntegerField(min_value=1, max_value=MOST_FACES, required=False)


class AnswerForm(QuestionForm):
    key = forms.UUIDField()
    value = forms.ChoiceField(choices=Answer.Value.choices)
