"""Adjusted means, slopes, the Johnson–Neyman chart and contours."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlr_core import text
from mlr_core.charts import theme
from mlr_core.charts.explaining import error_bars, hover
from mlr_core.explaining import outcomes
from mlr_core.fitting import FitResult
from mlr_core.printing import display, naming
from mlr_core.questions.means import Means
from mlr_core.questions.profile import Surface
from mlr_core.questions.saved import Found
from mlr_core.questions.slopes import Slopes
from mlr_core.values import dates_of

MOST_ROWS = 40


def answer_chart(fit: FitResult, found: Found) -> go.Figure | None:
    """None where there is nothing to draw."""
    if isinstance(found, Means) and found.table.estimate.notna().any():
        return means_chart(fit, found)
    if isinstance(found, Slopes) and found.moderated:
        return slopes_chart(fit, found) if found.curve.empty else johnson_neyman_chart(fit, found)
    return None


def means_chart(fit: FitResult, found: Means) -> go.Figure:
    table, levels = found.table, list(dict.fromkeys(found.table.level))
    groups = list(table.groupby("by", sort=False))[: len(theme.PALETTE)]
    title = f"Adjusted {display.centre(fit)}s ({display.confidence_label(fit)} intervals)"
    shown = levels[:MOST_ROWS]
    chart = theme.by_name(
        title, fit.labels.axis(fit.target.column), shown, 150 + max(len(shown), 4) * (16 + 10 * len(groups))
    )
    for place, (name, rows) in enumerate(groups):
        aside = (place - (len(groups) - 1) / 2) * min(0.25, 0.8 / len(groups))
        _add_estimates(chart, rows.iloc[:MOST_ROWS], theme.PALETTE[place], aside)
        chart.data[-1].update(name=text.for_plotly(f"{fit.labels.name(found.by or '')} {name}"))
    if len(table) > len(shown) * len(groups):
        theme.subtitle(chart, f"{len(shown) * len(groups):,} of {len(table):,} drawn")
    return chart.update_layout(showlegend=found.by is not None, margin_t=70, xaxis_zeroline=False)


def slopes_chart(fit: FitResult, found: Slopes) -> go.Figure:
    rows, by = found.table.iloc[:MOST_ROWS], found.by.shown if found.by else ""
    title = f"Slope of {found.of.shown} by {by} ({display.confidence_label(fit)} intervals)"
    chart = theme.by_name(title, f"{naming.target(fit, unit=True)} per unit of {found.of.shown}", rows.index)
    _add_estimates(chart, rows, theme.BLUE)
    return chart.add_vline(0, line={"dash": "dot"})


def _add_estimates(chart: go.Figure, rows: pd.DataFrame, colour: str, aside: float = 0.0) -> None:
    bounds = rows[["estimate", "low", "high"]].to_numpy().tolist()
    chart.add_scatter(
        x=rows.estimate.tolist(),
        y=[place + aside for place in range(len(rows))],
        error_x=error_bars(rows.estimate, rows, colour),
        mode="markers",
        marker={"color": colour, "size": 9},
        hovertext=[hover(str(name), *row) for name, row in zip(rows.index, bounds, strict=True)],
        hoverinfo="text",
    )


def johnson_neyman_chart(fit: FitResult, found: Slopes) -> go.Figure:
    curve, by = found.curve, found.by
    assert by is not None
    chart = theme.figure(
        f"Slope of {found.of.shown} along {by.shown}", by.axis, f"Slope, in {naming.target(fit, unit=True)}"
    )
    on_axis = dates_of if by.date_part == "days" else np.asarray
    x, known = on_axis(curve.index.to_numpy()), curve.low.notna().to_numpy()
    theme.add_band(chart, x[known].tolist(), curve.low[known], curve.high[known], theme.BLUE)
    clear = (curve.low > 0) | (curve.high < 0)
    for name, among, colour in (("Could be none", ~clear, theme.GREY), ("Clear", clear, theme.BLUE)):
        slope = curve.estimate.where(among | among.shift(fill_value=False)).tolist()
        chart.add_scatter(x=x.tolist(), y=slope, mode="lines", name=name, line={"color": colour, "width": 2.5})
    for bound in np.array(found.johnson_neyman)[found.in_data].tolist():
        at = on_axis(np.array([bound])).tolist()[0]
        chart.add_shape(type="line", x0=at, x1=at, y0=0, y1=1, yref="paper", line={"dash": "dash"})
        chart.add_annotation(
            x=at, y=1, yref="paper", yanchor="top", xanchor="left", showarrow=False, text=by.words(bound)
        )
    return chart.add_hline(0, line={"dash": "dot"})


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
