import math
from collections.abc import Sequence

from django.utils.translation import gettext as _

from foundation.ui.charts import Mark, Series, line_chart, row_chart
from foundation.ui.wording import WORDING
from labelling.training.models import Method, Run
from semface_core.attributes import COLUMN
from semface_core.types import Signatures

Z_90 = 1.645


def accuracy_by_attribute(run: Run) -> str:
    if run.accuracy() is None:
        return ""
    rows = [
        (wording.name, [Mark(run.held_out.get(method, {}).get(key, math.nan)) for method in Method])
        for key, wording in WORDING.items()
        if key in run.held_out.get(Method.BAYES, {})
    ]
    title = _("Labels predicted rightly for people left out of the fit")
    options = {"names": Method.labels, "value_format": "{:.0%}", "x_label": _("50% is chance")}
    return row_chart(title, rows, value_range=(0.4, 1), **options)  # type: ignore[arg-type]


def accuracy_by_run(runs: Sequence[Run]) -> str:
    measured = sorted((run for run in runs if run.accuracy() is not None), key=lambda run: run.label_count)
    if len({run.label_count for run in measured}) < 2:
        return ""
    counts = [run.label_count for run in measured]
    series = [
        Series(method.label, counts, [run.accuracy(method) or math.nan for run in measured])
        for method in Method
    ]
    return line_chart(
        _("Held-out accuracy of each run"),
        series,
        x_label=_("Labels"),
        y_label=_("Accuracy"),
        y_range=(0.4, 1),
        x_format="{:,.0f}",
        y_format="{:.0%}",
    )


def signature_chart(signatures: Signatures, keys: Sequence[str]) -> str:
    """The first face's `bayes` ratings, with 90% intervals."""
    rows = []
    for key in keys:
        mean, sd = float(signatures.mean[0, COLUMN[key]]), float(signatures.sd[0, COLUMN[key]])
        rows.append((WORDING[key].name, [Mark(mean, (mean - Z_90 * sd, mean + Z_90 * sd))]))
    return row_chart(
        _("Signature, with 90% intervals"),
        rows,
        value_range=(-4, 4),
        value_format="{:+.1f}",
        x_label=_("Standard deviations from an average face"),
    )
