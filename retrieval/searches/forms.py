from collections.abc import Iterator
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from foundation.ui.wording import WORDING
from retrieval.searches.models import NoiseSetting
from retrieval.searches.noise import HIGHEST, LOWEST
from semface_core.attributes import COLUMN, KEYS
from semface_core.search.probe import Noise

KINDS = {"answer": _("Answer noise"), "memory": _("Memory noise")}


class NoiseForm(forms.Form):
    """Two levels per attribute. An empty field keeps the default, which is its placeholder."""

    basis = forms.CharField(label=_("Where these levels come from"), max_length=200, required=False)

    def __init__(self, data: Any, setting: NoiseSetting | None, defaults: Noise) -> None:
        super().__init__(data)
        for kind, label in KINDS.items():
            for key in KEYS:
                attrs = {
                    "placeholder": f"{getattr(defaults, kind)[COLUMN[key]]:.2f}",
                    "aria-label": f"{WORDING[key].name}: {label}",
                }
                self.fields[f"{kind}_{key}"] = forms.FloatField(
                    required=False,
                    min_value=LOWEST,
                    max_value=HIGHEST,
                    initial=getattr(setting, kind).get(key) if setting else None,
                    widget=forms.NumberInput(attrs),
                )

    def rows(self) -> Iterator[tuple[Any, list[forms.BoundField]]]:
        for key in KEYS:
            yield WORDING[key].name, [self[f"{kind}_{key}"] for kind in KINDS]

    def levels(self, kind: str) -> dict[str, float]:
        entered = {key: self.cleaned_data[f"{kind}_{key}"] for key in KEYS}
        return {key: level for key, level in entered.items() if level is not None}
