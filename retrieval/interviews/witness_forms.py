from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from foundation.ui.forms import DateInput
from foundation.ui.wording import ATTRIBUTE_CHOICES
from retrieval.interviews import replies
from retrieval.interviews.errors import InterviewError
from retrieval.interviews.models import Answer, Confidence, Description

CHOSEN_CONDITIONS = ["duration", "distance", "lighting", "view", "familiarity"]
MOST_FACES = 32_767


class DescriptionForm(forms.ModelForm):
    class Meta:
        model = Description
        fields = ["words", "seen_when", "seen_on", *CHOSEN_CONDITIONS, "remarks"]
        widgets = dict.fromkeys(CHOSEN_CONDITIONS, forms.RadioSelect) | {
            "words": forms.Textarea({"rows": 5}),
            "seen_on": DateInput,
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


class SentForm(forms.Form):
    as_of = forms.DateTimeField(required=False)


class AnswerForm(SentForm, QuestionForm):
    key = forms.UUIDField()
    value = forms.ChoiceField(choices=Answer.Value.choices)


class ReplyQuestionForm(forms.Form):
    question = forms.ChoiceField(choices=[(question, question) for question in replies.QUESTIONS])


class ReplyForm(SentForm, ReplyQuestionForm):
    """A button sends `value`. Without one, the answer is what was ticked or typed, as `given`."""

    key = forms.UUIDField()
    value = forms.CharField(required=False)
    given = forms.Field(required=False, widget=forms.MultipleHiddenInput)

    def clean(self) -> dict[str, Any]:
        reply = self.cleaned_data
        given, question = reply.pop("given", None) or [], reply.get("question")
        if question in replies.SCREEN_OF or question == replies.FEATURES:
            if not (given or reply.get("value")):
                raise InterviewError(_("Choose at least one, or “None of these”."))
            ticked = [int(each) if each.isdecimal() and len(each) < 6 else each for each in given]
            reply["value"] = [] if reply.get("value") else ticked
        else:
            reply["value"] = reply.get("value") or " ".join(" ".join(given).split())
        return reply
