"""A chart as a figure that shares a line of the page with another."""

import plotly.graph_objects as go

from mlr_core.charts import theme
from mlr_core.model.printing.document import Figure

_SMALL_HEIGHT = 260


def small_figure(chart: go.Figure, caption: str = "") -> Figure:
    """The chart as a figure of half the page's width, with its legend below."""
    legend = {"y": -0.28, "yanchor": "top", "x": 0, "xanchor": "left"}
    theme.for_paper(chart).update_layout(
        height=_SMALL_HEIGHT, margin={"t": 42, "r": 8}, legend=legend, title_font_size=12
    )
    return Figure(chart, caption, small=True)
