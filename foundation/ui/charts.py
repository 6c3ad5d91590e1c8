"""Charts drawn on the server. Each function returns HTML to put in a template.

Positions are percentages, so a chart fits any width while its text keeps its size, and each chart
carries its numbers as a table.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

Numbers = Any
"""A sequence or array of floats. NaN leaves a gap."""


@dataclass(frozen=True)
class Series:
    name: Any
    x: Numbers
    y: Numbers
    low: Numbers = None
    high: Numbers = None


@dataclass(frozen=True)
class Mark:
    """A value, with an interval and a thicker inner box (such as the quartiles) if given."""

    value: float
    interval: tuple[float, float] | None = None
    box: tuple[float, float] | None = None


@dataclass(frozen=True)
class Axis:
    low: float
    high: float

    @classmethod
    def around(cls, values: Iterable[float]) -> "Axis":
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        return cls(low, high if high > low else low + 1)

    def percent(self, value: float) -> float:
        return round(min(max(100 * float(value - self.low) / float(self.high - self.low), 0), 100), 2)

    def span(self, start: float, end: float) -> dict[str, float]:
        left, right = sorted((self.percent(start), self.percent(end)))
        return {"x": left, "width": round(right - left, 2)}

    def ticks(self) -> list[float]:
        rough = (self.high - self.low) / 5
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [round(count * step, 10) for count in range(first, last + 1)]


def line_chart(
    title: Any,
    series: Sequence[Series],
    *,
    x_label: Any,
    y_label: Any,
    y_range: tuple[float, float] | None = None,
    x_format: str = "{:,g}",
    y_format: str = "{:,.4g}",
) -> SafeString:
    """Up to six lines, each with a band if it has `low` and `high`."""
    x_axis = Axis.around(x for line in series for x in line.x)
    heights = (
        y for line in series for part in (line.y, line.low, line.high) if part is not None for y in part
    )
    y_axis = Axis(*y_range) if y_range else Axis.around([0, *heights])

    def points(xs: Numbers, ys: Numbers) -> list[str]:
        pairs = zip(xs, ys, strict=True)
        return [f"{x_axis.percent(x)},{100 - y_axis.percent(y):.2f}" for x, y in pairs if math.isfinite(y)]

    lines = [
        {
            "name": line.name,
            "points": " ".join(points(line.x, line.y) * (2 if len(line.x) == 1 else 1)),
            "band": line.low is not None
            and " ".join(points(line.x, line.low) + points(line.x, line.high)[::-1]),
            "values": [(x_format.format(x), _text(y, y_format)) for x, y in zip(line.x, line.y, strict=True)],
        }
        for line in series
    ]
    context = {
        "title": title,
        "lines": lines,
        "x_label": x_label,
        "y_label": y_label,
        "x_ticks": [(x_axis.percent(tick), x_format.format(tick)) for tick in x_axis.ticks()],
        "y_ticks": [(100 - y_axis.percent(tick), y_format.format(tick)) for tick in y_axis.ticks()],
    }
    return render_to_string("ui/charts/lines.html", context)


def row_chart(
    title: Any,
    rows: Sequence[tuple[Any, Sequence[Mark]]],
    *,
    names: Sequence[Any] = (),
    bars: bool = False,
    value_range: tuple[float, float] | None = None,
    value_format: str = "{:,.2f}",
    x_label: Any = "",
) -> SafeString:
    """A labelled row per item, with a dot (or bar) for each of its marks. `names` are the legend."""
    extent = [
        value for _label, marks in rows for mark in marks for value in (mark.value, *(mark.interval or ()))
    ]
    axis = Axis(*value_range) if value_range else Axis.around([0, *extent] if bars else extent)

    def drawn(mark: Mark) -> dict[str, Any]:
        if not math.isfinite(mark.value):
            return {"text": _text(mark.value, value_format)}
        interval = mark.interval if mark.interval and all(map(math.isfinite, mark.interval)) else None
        return {
            "known": True,
            "x": axis.percent(mark.value),
            "bar": bars and axis.span(0, mark.value),
            "interval": interval and axis.span(*interval),
            "box": mark.box and axis.span(*mark.box),
            "text": value_format.format(mark.value),
            "limits": interval and [value_format.format(limit) for limit in interval],
        }

    context = {
        "title": title,
        "names": names,
        "x_label": x_label,
        "rows": [(label, [drawn(mark) for mark in marks]) for label, marks in rows],
        "zero": axis.percent(0) if axis.low < 0 < axis.high else None,
        "ends": [value_format.format(axis.low), value_format.format(axis.high)],
    }
    return render_to_string("ui/charts/rows.html", context)


def bar_chart(title: Any, values: Iterable[tuple[Any, float]], **options: Any) -> SafeString:
    """A bar per label; takes the options of `row_chart`."""
    return row_chart(title, [(label, [Mark(value)]) for label, value in values], bars=True, **options)


def heatmap(title: Any, labels: Sequence[Any], correlations: Numbers) -> SafeString:
    """A square matrix of values from -1 to 1."""

    def cell(value: float) -> tuple[str, str]:
        level = round(abs(value) * 4) if math.isfinite(value) else 0
        return f"{'negative' if value < 0 else 'positive'}-{level}", _text(value, "{:.1f}")

    rows = [(label, [cell(value) for value in row]) for label, row in zip(labels, correlations, strict=True)]
    return render_to_string("ui/charts/heatmap.html", {"title": title, "rows": rows})


def _text(value: float, pattern: str) -> str:
    return pattern.format(value) if math.isfinite(value) else "\N{EN DASH}"
