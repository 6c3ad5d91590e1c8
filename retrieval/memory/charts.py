import math
from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from foundation.ui.charts import Mark, Series, line_chart, row_chart
from foundation.ui.wording import WORDING
from retrieval.interviews.models import Interview
from retrieval.memory.models import Condition
from retrieval.memory.noise import AttributeNoise
from retrieval.memory.results import Tally


def timing(condition: Condition) -> str:
    return _("%(seconds)s s look, %(minutes)s min delay") % {
        "seconds": condition.exposure_seconds,
        "minutes": condition.delay_minutes,
    }


def cmc_charts(tallies: Sequence[Tally], ranks: Sequence[int]) -> list[SafeString]:
    """A chart per form of interview, with a curve per timing."""
    charts = []
    for form in Interview.Form:
        curves = [
            Series(timing(tally.condition), ranks, *zip(*map(tally.found_by, ranks), strict=True))
            for tally in tallies
            if tally.condition.form == form and tally.ranks
        ]
        if curves:
            title = _("%(form)s: targets found by each rank, with 95%% intervals") % {"form": form.label}
            charts.append(
                line_chart(
                    title, curves, x_label=_("Rank"), y_label=_("Found"), y_range=(0, 1), y_format="{:.0%}"
                )
            )
    return charts


def table_rows(tallies: Sequence[Tally]) -> list[dict[str, Any]]:
    def text(value: float, low: float, high: float) -> str:
        return (
            "\N{EN DASH}"
            if math.isnan(value)
            else f"{value:.0%} ({100 * low:.0f}\N{EN DASH}{100 * high:.0f})"
        )

    return [
        {
            "form": Interview.Form(tally.condition.form).label,
            "timing": timing(tally.condition),
            "cells": [
                tally.joined,
                len(tally.ranks),
                *(text(*tally.found_by(rank)) for rank in (1, 5, 10)),
                len(tally.false_leads),
                text(*tally.false_lead_rate),
            ],
        }
        for tally in tallies
    ]


def noise_chart(estimates: Mapping[str, AttributeNoise]) -> SafeString:
    rows = [
        (
            f"{wording.name} ({levels['witnesses']})",
            [Mark(value, (low, high)) for value, low, high in (levels["answer"], levels["memory"])],
        )
        for key, wording in WORDING.items()
        if (levels := estimates.get(key))
    ]
    return row_chart(
        _("Noise by feature (participants), with 90% intervals"),
        rows,
        names=[_("Answer noise"), _("Memory noise")],
        x_label=_("Standard deviations between people"),
    )
