"""The figures and plots of the study and labels dashboards."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Any

import numpy as np
from django.db.models import Count, F, Q, QuerySet, Sum
from django.db.models.functions import Floor
from django.utils import timezone
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from foundation.ui.charts import Mark, Series, bar_chart, line_chart, row_chart
from foundation.ui.wording import WORDING
from labelling.crowd import leases
from labelling.crowd.models import CENT, Rating, Scale, Study, Worker
from records.gallery.models import Gallery
from semface_core.attributes import COLUMN
from semface_core.ratings import graph, learning

COMPARISONS_TO_PROJECT = 4
"""Of each labelled face on each attribute, on average."""
PLOTTED_STEPS = 60
FACES_ON_A_SCALE = 9
PERCENT: dict[str, Any] = {"value_format": "{:.0%}", "value_range": (0, 1)}


@dataclass(frozen=True)
class StudyFigures:
    answered: int
    leased: int
    workers: int
    working: int
    answers_last_hour: int
    spent: Decimal
    hourly_pay: Decimal | None
    """Earnings over time spent answering. Consent, the tutorial and breaks are not timed."""
    is_full: bool
    """No more can be given out, and nothing is leased."""


def study_figures(study: Study) -> StudyFigures:
    ledger = leases.ledger(study)
    workers = study.workers.real().aggregate(count=Count("pk"), seconds=Sum("seconds", default=0))
    last_hour = study.pace.filter(minute__gt=timezone.now() - timedelta(hours=1))
    spent = study.pay_for(ledger.answered)
    return StudyFigures(
        answered=ledger.answered,
        leased=ledger.leased,
        workers=workers["count"],
        working=ledger.working,
        answers_last_hour=last_hour.aggregate(total=Sum("answers", default=0))["total"],
        spent=spent,
        hourly_pay=(spent * 3600 / Decimal(workers["seconds"])).quantize(CENT)
        if workers["seconds"] >= 1
        else None,
        is_full=not ledger.room_for_newcomer and not ledger.leased,
    )


def pace_charts(study: Study) -> list[SafeString]:
    """Throughput and spend from the first answer to the last."""
    pace = list(study.pace.order_by("minute").values_list("minute", "answers"))
    if not pace:
        return []
    minutes = np.array([(minute - pace[0][0]) // timedelta(minutes=1) for minute, _answers in pace])
    step = math.ceil((minutes[-1] + 1) / PLOTTED_STEPS)
    answers = np.r_[0, np.bincount(minutes // step, [count for _minute, count in pace])]
    unit, x_label = (
        (1, _("Minutes since the first answer")) if step < 5 else (60, _("Hours since the first answer"))
    )
    time = np.arange(len(answers)) * step / unit
    axis: dict[str, Any] = {"x_label": x_label, "x_format": "{:,.4g}"}
    throughput = Series(_("Answers a minute"), time, answers / step)
    charts = [line_chart(_("Throughput"), [throughput], y_label=throughput.name, y_format="{:,.0f}", **axis)]
    if study.batch_pay:
        spent = Series(_("Earned"), time, answers.cumsum() * float(study.batch_pay) / study.batch_size)
        cap = Series(_("Budget cap"), time[[0, -1]], [float(study.budget)] * 2)
        charts.append(
            line_chart(_("Spend"), [spent, cap], y_label=study.currency, y_format="{:,.2f}", **axis)
        )
    return charts


def labelled_scales(gallery: Gallery, attributes: Sequence[str] | None = None) -> list[Scale]:
    scales = [
        scale
        for scale in gallery.scales.filter(labels__gt=0)
        if not attributes or scale.attribute in attributes
    ]
    return sorted(scales, key=lambda scale: COLUMN[scale.attribute])


def attribute_charts(scales: Sequence[Scale]) -> list[SafeString]:
    def per_attribute(values: Sequence[float | None]) -> list[tuple[Any, float]]:
        names = (WORDING[scale.attribute].name for scale in scales)
        return [
            (name, math.nan if value is None else value) for name, value in zip(names, values, strict=True)
        ]

    coverage = [
        (
            WORDING[scale.attribute].name,
            [Mark(graph.coverage(pairs, scale.faces)) for pairs in (scale.pairs, closed)],
        )
        for scale in scales
        for closed in [math.nan if scale.inferred is None else scale.pairs + scale.inferred]
    ]
    return [
        row_chart(
            _("Coverage"),
            coverage,
            names=[_("Compared"), _("With inferred relations")],
            x_label=_("Share of all pairs of labelled faces"),
            **PERCENT,
        ),
        bar_chart(
            _("Agreement"),
            per_attribute([scale.agreement for scale in scales]),
            x_label=_(
                "Labels that go the way of other workers' ratings. Chance is 50%, and close pairs lower it."
            ),
            **PERCENT,
        ),
        bar_chart(
            _("Connectivity"),
            per_attribute([scale.largest_island / scale.faces for scale in scales]),
            x_label=_("Labelled faces in the largest connected group"),
            **PERCENT,
        ),
        bar_chart(
            _("Labels that count"), per_attribute([scale.labels for scale in scales]), value_format="{:,.0f}"
        ),
    ]


def learning_curve(scales: Sequence[Scale]) -> dict[str, Any]:
    shares = np.array(learning.SO_FAR + learning.AHEAD)
    labels, accuracy = (
        sum(scale.labels for scale in scales),
        np.mean([scale.curve for scale in scales], axis=0),
    )
    now = len(learning.SO_FAR) - 1
    # Until then further labels mostly reach new faces, and the projection supposes that they do not.
    is_projected = 2 * labels >= COMPARISONS_TO_PROJECT * sum(scale.faces for scale in scales)
    so_far = Series(_("So far"), np.r_[0, labels * shares[: now + 1]], np.r_[0, accuracy[: now + 1]])
    projected = Series(_("Projected"), labels * shares[now:], accuracy[now:])
    chart = line_chart(
        _("Learning curve"),
        [so_far, projected] if is_projected else [so_far],
        x_label=_("Labels"),
        y_label=_("Expected correlation with the true values"),
        y_range=(0, 1),
        x_format="{:,.0f}",
        y_format="{:.2f}",
    )
    ends = {"now": accuracy[now], "doubled": accuracy[shares == 2][0]}
    return {"chart": chart, "labels": labels, "is_projected": is_projected, **ends}


def worker_chart(workers: QuerySet[Worker]) -> SafeString | None:
    tenths = workers.exclude(agreement=None).values(tenth=Floor(F("agreement") * 9.999)).order_by("tenth")
    counts = tenths.annotate(flagged=Count("pk", filter=~Q(flag="")), others=Count("pk", filter=Q(flag="")))
    rows = [
        (
            f"{row['tenth'] * 10:.0f}\N{EN DASH}{row['tenth'] * 10 + 10:.0f}%",
            [Mark(row["others"]), Mark(row["flagged"])],
        )
        for row in counts
    ]
    options: dict[str, Any] = {
        "names": [_("Not flagged"), _("Flagged")],
        "value_format": "{:,.0f}",
        "x_label": _("Workers"),
    }
    return row_chart(_("Workers by agreement with the others"), rows, bars=True, **options) if rows else None


def faces_along(scale: Scale) -> list[Rating]:
    """Faces at even steps of rank, from least to most."""
    rated = scale.ratings.filter(labels__gt=0, subject__is_restricted=False).order_by("mean")
    pks = list(rated.values_list("pk", flat=True))
    steps = np.linspace(0, len(pks) - 1, min(len(pks), FACES_ON_A_SCALE)).round().astype(int)
    return list(rated.filter(pk__in=[pks[step] for step in steps]).select_related("subject"))
