"""Forms for staff."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from foundation.ui.forms import DateInput
from labelling.training.models import Method
from records.accounts.models import User
from records.cases.models import Case
from records.gallery.models import Gallery
from retrieval.interviews.models import TEXT_LENGTH, Interview, Witness, not_in_future
from retrieval.interviews.ranking import companions

FORM_CHOICES = [
    (
        Interview.Form.SHORT,
        _("Short interview: own words, plain questions, likenesses and a few comparisons"),
    ),
    (Interview.Form.TEN_FACES, _("Ten-face form: own words, then the same ten faces on every feature")),
]


def reason_field(label: Any, **options: Any) -> forms.CharField:
    return forms.CharField(label=label, max_length=TEXT_LENGTH, widget=forms.Textarea({"rows": 2}), **options)


class WitnessOfCaseForm(forms.Form):
    """Which gallery is to be searched, and whether the witness is already on record."""

    gallery = forms.ModelChoiceField(Gallery.objects.none(), label=_("Gallery"), empty_label=None)
    witness = forms.ModelChoiceField(
        Witness.objects.none(), label=_("Witness"), required=False, empty_label=_("A new witness")
    )
    repeat_reason = reason_field(
        _("Reason for a repeat"),
        required=False,
        help_text=_("Needed if this witness has given a description before."),
    )

    def __init__(self, *args: Any, case: Case | None, again: Interview | None, **options: Any) -> None:
        super().__init__(*args, **options)
        fields: dict[str, Any] = self.fields
        if case:
            galleries = Gallery.objects.filter(pk__in=case.authorisations.in_force().values("gallery"))
            witnesses = Witness.objects.filter(pk__in=case.interviews.values("witness"))
        else:
            galleries = Gallery.objects.filter(purpose=Gallery.Purpose.RESEARCH)
            witnesses = Witness.objects.filter(pk=again.witness_id) if again else Witness.objects.none()
        fields["gallery"].queryset = galleries
        fields["witness"].queryset = witnesses.filter(erased_at=None, is_restricted=False)
        if not witnesses.exists():
            del fields["witness"], fields["repeat_reason"]
        self.has_galleries = galleries.exists()


class PlanForm(WitnessOfCaseForm):
    form = forms.ChoiceField(
        label=_("Questions"), choices=FORM_CHOICES, initial=Interview.Form.SHORT, widget=forms.RadioSelect
    )
    interviewer = forms.ModelChoiceField(
        User.objects.none(),
        label=_("Interviewer"),
        empty_label=None,
        help_text=_("They see no ranking for this case until their interviews have ended."),
    )
    field_order = ["gallery", "form", "interviewer"]

    def __init__(self, *args: Any, case: Case | None, **options: Any) -> None:
        super().__init__(*args, case=case, **options)
        fields: dict[str, Any] = self.fields
        if case:
            fields["interviewer"].queryset = User.objects.filter(pk__in=case.assignments.values("user"))
        else:
            del fields["interviewer"]


class StatementForm(WitnessOfCaseForm):
    words = forms.CharField(
        label=_("What the witness said of the person"),
        max_length=TEXT_LENGTH,
        widget=forms.Textarea({"rows": 6}),
        help_text=_("Their own words, as they were taken down. It cannot be changed afterwards."),
    )
    source = forms.CharField(
        label=_("Where the statement comes from"),
        max_length=200,
        help_text=_("Such as its exhibit number, or who took it. Leave out the witness's name."),
    )
    given_on = forms.DateField(label=_("When it was given"), widget=DateInput, validators=[not_in_future])
    seen_on = forms.DateField(label=_("When the person was seen"), widget=DateInput, required=False)
    field_order = ["gallery", "words", "source", "given_on", "seen_on"]


class AbandonForm(forms.Form):
    reason = reason_field(_("Why is it being abandoned?"))


class CompanionsField(forms.ModelMultipleChoiceField):
    widget = forms.CheckboxSelectMultiple

    def label_from_instance(self, interview: Any) -> str:
        return f"{interview.witness} ({interview})"


class RankForm(forms.Form):
    method = forms.ChoiceField(label=_("Method"), choices=Method.choices, initial=Method.BAYES)
    together_with = CompanionsField(
        Interview.objects.none(),
        label=_("Rank together with"),
        required=False,
        help_text=_("Other witnesses who saw the same person."),
    )
    reason = reason_field(
        _("Reason for a repeat"), required=False, help_text=_("Needed if this search was made before.")
    )

    def __init__(self, *args: Any, interview: Interview, **options: Any) -> None:
        super().__init__(*args, **options)
        fields: dict[str, Any] = self.fields
        fields["together_with"].queryset = others = companions(interview)
        if not others.exists():
            del fields["together_with"]
        if not (interview.case_id and interview.searches.exists()):
            del fields["reason"]
