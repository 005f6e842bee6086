"""Adjusted means, slopes, the Johnson–Neyman chart and contours."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlr_core.base import text
from mlr_core.base.values import dates_of
from mlr_core.charts import theme
from mlr_core.explaining import outcomes
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import display, naming
from mlr_core.questions.means import Means
from mlr_core.questions.question import Found
from mlr_core.questions.slopes import Slopes
from mlr_core.questions.trace import Surface

MOST_ROWS = 40


def answer_chart(fit: FitResult, found: Found) -> go.Figure | None:
    """None where there is nothing to draw."""
    if isinstance(found, Means) and found.table.estimate.notna().any():
        return means_chart(fit, found)
    if isinstance(found, Slopes) and found.moderated:
        return slopes_chart(fit, found) if found.curve.empty else johnson_neyman_chart(fit, found)
    return None


def means_chart(fit: FitResult, found: Means) -> go.Figure:
    table, shown = found.table, list(dict.fromkeys(found.table.level))[:MOST_ROWS]
    groups = list(table.groupby("by", sort=False))[: len(theme.PALETTE)]
    title = f"Adjusted {display.centre(fit)}s ({display.confidence_label(fit)} intervals)"
    height = 150 + max(len(shown), 4) * (16 + 10 * len(groups))
    chart = theme.by_name(title, fit.labels.axis(fit.target.column), shown, height)
    for place, (name, rows) in enumerate(groups):
        places = np.arange(len(shown)) + theme.dodge(place, len(groups))
        legend = text.for_plotly(f"{fit.labels.name(found.by or '')} {name}")
        theme.add_intervals(chart, rows.iloc[:MOST_ROWS], places[: len(rows)], theme.PALETTE[place], name=legend)
    if len(table) > len(shown) * len(groups):
        theme.subtitle(chart, f"{len(shown) * len(groups):,} of {len(table):,} drawn")
    return chart.update_layout(showlegend=found.by is not None, margin_t=70, xaxis_zeroline=False)


def slopes_chart(fit: FitResult, found: Slopes) -> go.Figure:
    rows, by = found.table.iloc[:MOST_ROWS], found.by.shown if found.by else ""
    title = f"Slopes by {by} ({display.confidence_label(fit)} intervals)"
    chart = theme.by_name(title, f"{naming.target(fit, unit=True)} per unit of {found.of.shown}", rows.index)
    theme.add_intervals(chart, rows, np.arange(len(rows)), theme.BLUE)
    theme.add_rule(chart, "x", 0)
    return chart


def johnson_neyman_chart(fit: FitResult, found: Slopes) -> go.Figure:
    curve, by = found.curve, found.by
    assert by is not None
    title, up = f"Slope of {found.of.shown} along {by.shown}", f"Slope, in {naming.target(fit, unit=True)}"
    chart, on_axis = theme.figure(title, by.axis, up), dates_of if by.date_part == "days" else np.asarray
    x, bounds = on_axis(curve.index.to_numpy()).tolist(), np.array(found.johnson_neyman)[found.in_data]
    theme.add_band(chart, x, curve.low, curve.high, theme.BLUE)
    clear = (curve.low > 0) | (curve.high < 0)
    for name, among, colour in (("Could be none", ~clear, theme.GREY), ("Clear", clear, theme.BLUE)):
        slope = curve.estimate.where(among | among.shift(fill_value=False)).tolist()
        theme.add_line(chart, x, slope, colour, name=name, hoverinfo="all")
    for bound, at in zip(bounds.tolist(), on_axis(bounds).tolist(), strict=True):
        theme.add_rule(chart, "x", at, "dash")
        beside = {"x": at, "xanchor": "left", "y": 1, "yref": "paper", "yanchor": "top"}
        chart.add_annotation(beside, text=by.words(bound), showarrow=False)
    theme.add_rule(chart, "y", 0)
    return chart


def contour_chart(
    fit: FitResult, surface: Surface, names: tuple[str, str], case: tuple[float, float], rows: pd.DataFrame | None
) -> go.Figure:
    """`rows` has the two columns, where the data is at hand."""
    what = f"Predicted {outcomes.predicted(fit)}"
    chart = theme.figure(what, *names, height=390)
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
        hovertemplate=f"{x}: %{{x}}<br>{y}: %{{y}}<br>{text.for_plotly(what)}: %{{z}}<extra></extra>",
    )
    across, up = (each[surface.outside] for each in np.meshgrid(surface.x, surface.y))
    faint = {"symbol": "line-ne", "size": 6, "line": {"color": theme.faded(theme.GREY, 0.6), "width": 1}}
    chart.add_scatter(x=across, y=up, mode="markers", marker=faint, name="Beyond the data", hoverinfo="skip")
    if rows is not None:
        dots = {"color": theme.GREY, "size": 6 if len(rows) < 300 else 3, "opacity": 0.7}
        theme.add_points(chart, rows[names[0]], rows[names[1]], rows.index, name="Rows", most=2000, marker=dots)
    marker = {"color": theme.ORANGE, "size": 14, "symbol": "diamond"}
    chart.add_scatter(x=[case[0]], y=[case[1]], mode="markers", name="This case", marker=marker)
    return chart.update_layout(margin_t=55, legend={"yref": "container", "y": 0, "yanchor": "bottom"})
