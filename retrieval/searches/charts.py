"""The plots of a result."""

from collections.abc import Sequence

import numpy as np
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from foundation.ui.charts import Mark, bar_chart, row_chart
from retrieval.searches.explanation import Explanation
from semface_core.types import Signatures

NINETY_PERCENT = 1.645
MOST_SERIES = 6
FULL_BAR = 2.0


def description_chart(explanation: Explanation) -> SafeString:
    return _ratings_chart(_("The description"), explanation, [explanation.description])


def witnesses_chart(explanation: Explanation) -> SafeString:
    estimates = [witness.estimate() for witness in explanation.witnesses[:MOST_SERIES]]
    return _ratings_chart(_("Each witness alone"), explanation, estimates, explanation.labels[:MOST_SERIES])


def comparison_chart(explanation: Explanation, subject_id: int) -> SafeString:
    both = [explanation.description, explanation.ratings([subject_id])]
    names = [_("The description"), _("This face")]
    return _ratings_chart(_("This face beside the description"), explanation, both, names)


def agreement_chart(explanation: Explanation, subject_id: int) -> SafeString:
    values = explanation.terms([subject_id])[0]
    reach = max(FULL_BAR, float(np.ceil(np.abs(values).max(initial=0))))
    return bar_chart(
        _("What speaks for and against this face"),
        zip(explanation.reason_names, values.tolist(), strict=True),
        value_range=(-reach, reach),
        value_format="{:+z.1f}",
        x_label=_("Left: against this face. Right: for it."),
    )


def _ratings_chart(
    title: str, explanation: Explanation, series: Sequence[Signatures], names: Sequence[str] = ()
) -> SafeString:
    def mark(signature: Signatures, column: int) -> Mark:
        mean, reach = float(signature.mean[0, column]), NINETY_PERCENT * float(signature.sd[0, column])
        return Mark(mean, (mean - reach, mean + reach))

    rows = [
        (attribute.name, [mark(signature, column) for signature in series])
        for attribute, column in zip(explanation.attributes, explanation.columns, strict=True)
    ]
    return row_chart(
        title,
        rows,
        names=names,
        value_range=(-3, 3),
        value_format="{:+z.1f}",
        x_label=_("Less or more than the average face, in standard deviations, with 90% intervals"),
    )
