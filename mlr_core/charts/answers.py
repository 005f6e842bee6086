"""Charts of the answers to questions: adjusted means, simple slopes, Johnson–Neyman regions and contours."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlr_core.base import text
from mlr_core.base.values import dates_of
from mlr_core.charts import theme
from mlr_core.explaining import outcomes
from mlr_core.explaining.answers import Found
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import display, naming
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions.means import Means
from mlr_core.questions.slopes import Slopes
from mlr_core.questions.trace import Surface

MOST_ROWS = 40


def answer_chart(fit: FitResult, answer: Found) -> go.Figure | None:
    """The chart that suits an answer; None if there is nothing to draw."""
    if isinstance(answer, Means) and answer.table.estimate.notna().any():
        return means_chart(fit, answer)
    if isinstance(answer, Slopes) and answer.moderated:
        return slopes_chart(fit, answer) if answer.curve.empty else johnson_neyman_chart(fit, answer)
    return None


def means_chart(fit: FitResult, answer: Means) -> go.Figure:
    """Adjusted means with their intervals: a row for each level, and a colour for each group."""
    table = answer.table
    shown = list(dict.fromkeys(answer.table.level))[:MOST_ROWS]
    groups = list(table.groupby("by", sort=False))[: len(theme.PALETTE)]
    title = f"Adjusted {display.centres(fit)} ({display.confidence_label(fit)} intervals)"
    height = 150 + max(len(shown), 4) * (16 + 10 * len(groups))
    quantity = quantity_of(fit)
    chart = theme.named_rows_figure(title, quantity.axis, shown, height).update_xaxes(tickformat=quantity.tick_format)
    for place, (name, rows) in enumerate(groups):
        drawn = rows[rows.level.isin(shown)]  # of a nested category, each group has its own levels
        places = pd.Index(shown).get_indexer(pd.Index(drawn.level)) + theme.dodge(place, len(groups))
        legend = text.for_plotly(f"{fit.labels.name(answer.by or '')} {name}")
        theme.add_intervals(chart, drawn, places, theme.PALETTE[place], name=legend)
    if len(table) > len(shown) * len(groups):
        theme.subtitle(chart, f"{len(shown) * len(groups):,} of {len(table):,} drawn")
    return chart.update_layout(showlegend=answer.by is not None, margin_t=70, xaxis_zeroline=False)


def slopes_chart(fit: FitResult, answer: Slopes) -> go.Figure:
    """Simple slopes with their intervals, a row for each value of the moderator."""
    rows = answer.table.iloc[:MOST_ROWS]
    by = answer.by.shown if answer.by else ""
    title = f"Simple slopes by {by} ({display.confidence_label(fit)} intervals)"
    chart = theme.named_rows_figure(
        title, f"{naming.fitted_scale(fit, unit=True)} per unit of {answer.of.shown}", rows.index
    )
    theme.add_intervals(chart, rows, np.arange(len(rows)), theme.BLUE)
    theme.add_rule(chart, "x", 0)
    return chart


def johnson_neyman_chart(fit: FitResult, answer: Slopes) -> go.Figure:
    """A slope along a numeric moderator, with its band and the bounds at which it becomes significant."""
    curve = answer.curve
    by = answer.by
    assert by is not None
    title = f"Slope of {answer.of.shown} along {by.shown}"
    y_title = f"Slope, in {naming.fitted_scale(fit, unit=True)}"
    chart = theme.figure(title, by.axis, y_title)
    on_axis = dates_of if by.date_part == "days" else np.asarray
    x = on_axis(curve.index.to_numpy()).tolist()
    bounds = np.array(answer.johnson_neyman)[answer.in_data]
    theme.add_band(chart, x, curve.low, curve.high, theme.BLUE)
    is_significant = (curve.low > 0) | (curve.high < 0)
    for name, in_stretch, colour in (
        ("Could be none", ~is_significant, theme.GREY),
        ("Clear", is_significant, theme.BLUE),
    ):
        # Each stretch takes one more point, so that it meets the next.
        slope = curve.estimate.where(in_stretch | in_stretch.shift(fill_value=False)).tolist()
        theme.add_line(chart, x, slope, colour, name=name, hoverinfo="all")
    for bound, position in zip(bounds.tolist(), on_axis(bounds).tolist(), strict=True):
        theme.add_rule(chart, "x", position, "dash")
        placement = {"x": position, "xanchor": "left", "y": 1, "yref": "paper", "yanchor": "top"}
        chart.add_annotation(placement, text=by.words(bound), showarrow=False)
    theme.add_rule(chart, "y", 0)
    return chart


def contour_chart(
    fit: FitResult, surface: Surface, names: tuple[str, str], case: tuple[float, float], rows: pd.DataFrame | None
) -> go.Figure:
    """Contours of the prediction over two inputs, with the current `case` marked.

    `rows` holds those two columns of the data, if it is at hand.
    """
    title = f"Predicted {outcomes.predicted(fit)}"
    chart = theme.figure(title, *map(fit.labels.axis, names), height=390)
    x, y = map(text.for_plotly, names)
    chart.add_contour(
        x=surface.x,
        y=surface.y,
        z=surface.predicted,
        colorscale=[[0, theme.faded(theme.BLUE, 0.03)], [1, theme.faded(theme.BLUE, 0.3)]],
        contours={"showlabels": True, "labelfont": {"color": theme.BLUE, "size": 13}, "coloring": "heatmap"},
        line={"color": theme.BLUE, "width": 1},
        ncontours=10,
        showscale=False,
        hovertemplate=f"{x}: %{{x}}<br>{y}: %{{y}}<br>{text.for_plotly(title)}: %{{z}}<extra></extra>",
    )
    if percent := quantity_of(fit).tick_format:
        chart.update_traces(contours_labelformat=percent, zhoverformat=percent)
    outside_x, outside_y = (coordinates[surface.outside] for coordinates in np.meshgrid(surface.x, surface.y))
    faint = {"symbol": "line-ne", "size": 6, "line": {"color": theme.faded(theme.GREY, 0.6), "width": 1}}
    chart.add_scatter(x=outside_x, y=outside_y, mode="markers", marker=faint, name="Beyond the data", hoverinfo="skip")
    if rows is not None:
        dots = {"color": theme.GREY, "size": 6 if len(rows) < 300 else 3, "opacity": 0.7}
        theme.add_points(chart, rows[names[0]], rows[names[1]], rows.index, name="Rows", most=2000, marker=dots)
    marker = {"color": theme.ORANGE, "size": 14, "symbol": "diamond"}
    # Many rows are drawn with WebGL, which would cover a plain marker.
    add = chart.add_scattergl if any(trace.type == "scattergl" for trace in chart.data) else chart.add_scatter
    add(x=[case[0]], y=[case[1]], mode="markers", name="This case", marker=marker)
    return chart.update_layout(margin_t=55, legend={"yref": "container", "y": 0, "yanchor": "bottom"})
