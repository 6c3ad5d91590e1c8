import math

from hypothesis import given
from hypothesis import strategies as st

from foundation.ui.charts import Axis, Mark, Series, heatmap, line_chart, row_chart


@given(st.lists(st.floats(-1e6, 1e6).map(lambda value: round(value, 4)), min_size=1))
def test_an_axis_holds_its_values_and_has_a_few_ticks(values):
    axis = Axis.around(values)
    assert all(0 <= axis.percent(value) <= 100 for value in values)
    assert 2 <= len(axis.ticks()) <= 7


def test_labels_stay_text_and_unknown_values_draw_nothing():
    label = "<script>"
    for html in (
        row_chart(label, [(label, [Mark(math.nan)]), ("b", [Mark(1, (math.nan, 2))])]),
        line_chart(label, [Series(label, [1, 2], [math.nan, 1])], x_label=label, y_label=label),
        heatmap(label, [label], [[math.nan]]),
    ):
        assert label not in html
        assert "nan" not in html
