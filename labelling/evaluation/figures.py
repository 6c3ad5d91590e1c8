"""An evaluation's tables as charts and words."""

import math
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.utils.safestring import SafeString
from django.utils.translation import gettext_lazy as _

from foundation.ui.charts import Mark, Series, bar_chart, heatmap, line_chart, row_chart
from foundation.ui.wording import WORDING
from labelling.evaluation.models import Evaluation
from labelling.training.models import Method
from semface_core.evaluation import protocol

Row = dict[str, Any]
PERCENT = "{:.0%}"
RANKS_PLOTTED = 100

TABLES = {
    "retrieval": _("Retrieval"),
    "cmc": _("Match curves"),
    "attributes": _("Attributes"),
    "correlations": _("Correlations"),
    "correspondence": _("Correspondence"),
    "groups": _("Groups"),
}
SCENARIOS = {
    protocol.AUTOMATIC_GALLERY: _("Human probe, automatic gallery"),
    protocol.HUMAN: _("Human probe, human gallery"),
    protocol.AUTOMATIC_PROBE: _("Automatic probe, human gallery"),
}
PHOTOS = {
    protocol.UNSEEN: _("People left out of training"),
    protocol.OTHER_PHOTO: _("Another photo of people trained on"),
    protocol.SEEN: _("The very photos trained on"),
}


def figures(evaluation: Evaluation) -> dict[str, Any]:
    retrieval, attributes = _rows(evaluation, "retrieval"), _rows(evaluation, "attributes")
    kinds = [kind for kind in PHOTOS if any(row["photos"] == kind for row in retrieval)]
    retrieval.sort(
        key=lambda row: (kinds.index(row["photos"] or kinds[0]), list(SCENARIOS).index(row["scenario"]))
    )
    names = [WORDING[row["attribute"]].name for row in attributes]
    unit = _("Elo points") if evaluation.method == Method.PAPER else _("Standard deviations between people")
    return {
        "smallest_group": protocol.SMALLEST_GROUP,
        "headline": retrieval[0],
        "retrieval": [(SCENARIOS[row["scenario"]], PHOTOS.get(row["photos"]), row) for row in retrieval],
        "curves": [_curves(_rows(evaluation, "cmc"), kind) for kind in kinds],
        "correspondence": _correspondence(_rows(evaluation, "correspondence"), kinds),
        "distributions": row_chart(
            _("The crowd's ratings: range, quartiles and median"),
            [
                (
                    name,
                    [
                        Mark(
                            row["median"],
                            (row["minimum"], row["maximum"]),
                            (row["lower_quartile"], row["upper_quartile"]),
                        )
                    ],
                )
                for name, row in zip(names, attributes, strict=True)
            ],
            value_format="{:,.0f}" if evaluation.method == Method.PAPER else "{:z.1f}",
            x_label=unit,
        ),
        "information": bar_chart(
            _("Mutual information: how far the face settles the label"),
            sorted(
                zip(names, map(itemgetter("mutual_information"), attributes), strict=True),
                key=lambda bar: -bar[1],
            ),
            value_range=(0, 1),
            x_label=_("0 is guessing, 1 always the same answer"),
        ),
        "coverage": bar_chart(
            _("Coverage: the share of all pairs that were compared"),
            zip(names, map(itemgetter("coverage"), attributes), strict=True),
            value_range=(0, 1),
            value_format="{:.1%}",
        ),
        "correlations": heatmap(
            _("Correlation between the crowd's ratings"),
            names,
            [list(row.values())[1:] for row in _rows(evaluation, "correlations")],
        ),
        "groups": [
            _groups(grouping, list(rows))
            for grouping, rows in groupby(_rows(evaluation, "groups"), itemgetter("grouping"))
        ],
    }


def _rows(evaluation: Evaluation, name: str) -> list[Row]:
    table = evaluation.tables[name]
    return [
        {
            column: math.nan if cell is None else cell
            for column, cell in zip(table["columns"], row, strict=True)
        }
        for row in table["rows"]
    ]


def _curves(rows: list[Row], kind: str) -> SafeString:
    series = []
    for scenario, name in SCENARIOS.items():
        curve = [row for row in rows if row["scenario"] == scenario and row["photos"] in (kind, "")]
        columns = ([row[key] for row in curve[:RANKS_PLOTTED]] for key in ("rank", "found", "low", "high"))
        series.append(Series(name, *columns))
    return line_chart(
        PHOTOS[kind],
        series,
        x_label=_("Rank"),
        y_label=_("Found by this rank"),
        y_range=(0, 1),
        y_format=PERCENT,
    )


def _correspondence(rows: list[Row], kinds: list[str]) -> SafeString:
    marks = {
        (row["attribute"], row["photos"]): Mark(row["spearman"], (row["low"], row["high"])) for row in rows
    }
    return row_chart(
        _("Correspondence of ratings from photos with the crowd's"),
        [
            (WORDING[key].name, [marks[key, kind] for kind in kinds])
            for key in dict.fromkeys(row["attribute"] for row in rows)
        ],
        names=[PHOTOS[kind] for kind in kinds],
        value_range=(-0.5, 1),
        x_label=_("Spearman's correlation"),
    )


def _groups(grouping: str, rows: list[Row]) -> SafeString:
    return row_chart(
        grouping.replace("_", " ").capitalize(),
        [
            (
                f"{row['group']} (n = {row['people']})",
                [
                    Mark(row["label_error"], (row["label_error_low"], row["label_error_high"])),
                    Mark(row["missed_at_rank_10"], (row["missed_low"], row["missed_high"])),
                ],
            )
            for row in rows
        ],
        names=[_("Labels predicted wrongly"), _("Not in the top ten")],
        value_range=(0, 1),
        value_format=PERCENT,
    )
