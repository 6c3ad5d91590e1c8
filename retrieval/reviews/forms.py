from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from records.cases.models import TEXT_LENGTH, Case
from retrieval.reviews.models import FEATURES, Finding, Lead, Review, Verdict
from retrieval.searches import joint
from retrieval.searches.models import Search


class ReviewForm(forms.ModelForm):
    verdict = forms.ChoiceField(
        label=Review.verdict.field.verbose_name, choices=Verdict, widget=forms.RadioSelect
    )

    class Meta:
        model = Review
        fields = ["verdict", "reasons"]
        widgets = {"reasons": forms.Textarea({"rows": 3})}

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        for key, name in FEATURES.items():
            self.fields[key] = forms.ChoiceField(
                label=name, choices=Finding, required=False, widget=forms.RadioSelect
            )

    @property
    def checklist(self) -> list[forms.BoundField]:
        return [self[key] for key in FEATURES]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        features = {key: finding for key in FEATURES if (finding := given.pop(key, ""))}
        return given | {"features": features}


class LeadForm(forms.ModelForm):
    class Meta:
        model = Lead
        fields = ["evidence"]
        widgets = {"evidence": forms.Textarea({"rows": 4})}


class SearchField(forms.ModelChoiceField):
    def label_from_instance(self, search: Search) -> str:
        return f"{search}: {search.source_label} · {search.gallery}"


class JointSearchForm(forms.Form):
    def __init__(self, case: Case, *args: Any) -> None:
        super().__init__(*args)
        for name, label, searches in (
            ("witness_search", _("The witness's search"), joint.witness_searches(case)),
            ("clip_search", _("The clip's search"), joint.clip_searches(case)),
        ):
            listed = searches.select_related("gallery").defer("probe", "parameters").order_by("-pk")
            self.fields[name] = SearchField(listed, label=label, empty_label=None)
        self.fields["reason"] = forms.CharField(
            label=_("Reason, if this is a repeat"), required=False, max_length=TEXT_LENGTH
        )
        self.is_possible = joint.witness_searches(case).exists() and joint.clip_searches(case).exists()
