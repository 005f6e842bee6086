"""Charts of the data before any model: blanks, box plots, correlations."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from mlr_core.analysis.exploring.correlation import Correlations, Method
from mlr_core.analysis.exploring.descriptives import Description, Scatter
from mlr_core.analysis.exploring.outliers import Box
from mlr_core.base import text
from mlr_core.base.values import dates_of
from mlr_core.charts import theme
from mlr_core.data.event import Event
from mlr_core.model.printing.quantity import Probability

METHOD_NAMES = {"pearson": "Pearson's r", "spearman": "Spearman's ρ", "kendall": "Kendall's τ"}
_MOST_BARS = 20
_PANELS_ACROSS = 3
_PANEL_HEIGHT = 44
_PANEL_GAP = 58
_POINTS_PER_PANEL = 600
_MOST_LABELLED_CELLS = 13
_BARE_AXIS = {"showgrid": False, "zeroline": False, "ticks": "", "ticklabelstandoff": 4}
# The colours are pale, so that figures in the page's text colour can be read on them.
_CORRELATION_COLOURS = [
    [0, theme.faded(theme.ORANGE, 0.65)],
    [0.5, theme.faded(theme.GREY, 0.06)],
    [1, theme.faded(theme.BLUE, 0.65)],
]
_LONGEST_LABEL = 26


def _named_axis(names: Sequence[str], most: int = _LONGEST_LABEL, **more: Any) -> dict[str, Any]:
    return theme.named_ticks(names, most) | _BARE_AXIS | more


def missingness_matrix(shares: pd.DataFrame) -> go.Figure:
    """A heat map of where the blanks are, from the shares that `exploring.blanks.missingness` gives."""
    names = list(shares.columns)
    rows_per_stripe = int(shares.index[1] - shares.index[0]) if len(shares) > 1 else 1
    chart = theme.figure("Where the blanks are", "Row", height=max(220, 115 + 20 * len(names)))
    where = "Row %{x:,}" if rows_per_stripe == 1 else f"The {rows_per_stripe:,} rows around row %{{x:,.0f}}"
    chart.add_heatmap(
        z=shares.to_numpy().T,
        x=shares.index.to_numpy() + (rows_per_stripe - 1) / 2,
        zmin=0,
        zmax=1,
        ygap=3,
        # One blank among thousands of rows must still show.
        colorscale=[[0, theme.faded(theme.GREY, 0.12)], [1e-9, theme.faded(theme.ORANGE, 0.3)], [1, theme.ORANGE]],
        showscale=False,
        hovertemplate=f"{where}: %{{z:.1~%}} blank<extra></extra>",
    )
    note = "Orange is blank" + (
        "" if rows_per_stripe == 1 else f"; each stripe is {rows_per_stripe:,} rows, stronger where more are blank"
    )
    chart.update_layout(yaxis=_named_axis(names, autorange="reversed"), xaxis={"showgrid": False, "zeroline": False})
    return theme.subtitle(chart, note).update_layout(margin_t=66)


def _box_trace(boxes: Sequence[Box], colour: str, horizontal: bool) -> go.Box:
    """One trace of boxes and whiskers, at the positions 0, 1, 2…"""
    first, median, third = zip(*(box.quartiles for box in boxes), strict=True)
    low, high = zip(*(box.whiskers for box in boxes), strict=True)
    return go.Box(
        {"y" if horizontal else "x": list(range(len(boxes)))},
        q1=first,
        median=median,
        q3=third,
        lowerfence=low,
        upperfence=high,
        orientation="h" if horizontal else "v",
        line={"color": colour, "width": 1.5},
        fillcolor=theme.faded(colour),
        hoverinfo="x" if horizontal else "y",
    )


def _outlier_trace(box: Box, at: int, colour: str, horizontal: bool, most: int) -> go.Scatter:
    """About `most` of the points outside a box's fences, drawn at the box's position `at`."""
    shown = theme.thin(box.values, most=most)
    value, level = ("x", "y") if horizontal else ("y", "x")
    return go.Scatter(
        {value: box.values[shown], level: np.full(len(shown), at)},
        customdata=box.rows[shown].tolist(),
        mode="markers",
        marker={"color": colour, "size": 6 if horizontal else 4, "opacity": 0.65},
        hovertemplate=f"Row %{{customdata:,}}: %{{{value}}}<extra></extra>",
    )


def box_plots(boxes: Sequence[Box], ticked: Collection[str]) -> go.Figure:
    """A box plot for each column, on its own scale. Points outside the fences of a ticked column are orange."""
    counts = (f"{len(box.rows):,} outside" if box.fence else "no fences" for box in boxes)
    titles = [f"{theme.label(box.label, _LONGEST_LABEL)} · {count}" for box, count in zip(boxes, counts, strict=True)]
    panel_columns = min(_PANELS_ACROSS, len(boxes))
    panel_rows = math.ceil(len(boxes) / _PANELS_ACROSS)
    plot_height = panel_rows * _PANEL_HEIGHT + (panel_rows - 1) * _PANEL_GAP
    gaps = {"vertical_spacing": _PANEL_GAP / plot_height if panel_rows > 1 else 0, "horizontal_spacing": 0.06}
    grid = make_subplots(panel_rows, panel_columns, subplot_titles=titles, **gaps).update_annotations(font_size=13)
    chart = theme.figure("Each column's spread, with the rows outside its fences", height=plot_height + 105, base=grid)
    for index, box in enumerate(boxes):
        is_ticked = box.label in ticked
        place = {"row": index // panel_columns + 1, "col": index % panel_columns + 1}
        chart.add_trace(_box_trace([box], theme.BLUE if is_ticked else theme.GREY, horizontal=True), **place)
        chart.add_trace(
            _outlier_trace(box, 0, theme.ORANGE if is_ticked else theme.GREY, horizontal=True, most=200), **place
        )
        if box.fence:
            beyond = {box.fence.low: box.values < box.fence.low, box.fence.high: box.values > box.fence.high}
            crossed = [fence for fence, rows in beyond.items() if rows.any()]
            mark = {"symbol": "line-ns", "size": 26, "line": {"color": theme.GREY, "width": 1}}
            style = {"mode": "markers", "marker": mark, "hovertemplate": "Fence: %{x}<extra></extra>"}
            chart.add_scatter(x=crossed, y=[0] * len(crossed), **style, **place)
    chart.update_layout(showlegend=False, margin_t=68)
    return chart.update_yaxes(visible=False, range=[-0.4, 0.4]).update_xaxes(zeroline=False, nticks=6, tickangle=0)


def heat_map(correlations: Correlations, height: int = 460) -> go.Figure:
    """A heat map of the correlations between all pairs of columns."""
    chart = correlation_map(correlations.matrix, f"{METHOD_NAMES[correlations.method]} between each pair", height)
    return (
        theme.subtitle(chart, f"Estimated from a random {correlations.rows:,} rows")
        if correlations.estimated
        else chart
    )


def correlation_map(matrix: pd.DataFrame, title: str, height: int) -> go.Figure:
    """A heat map of a matrix of correlations, in which cells that are NaN stay empty."""
    names = list(matrix.columns)
    rows = list(matrix.index)
    chart = theme.figure(title, height=height)
    chart.add_heatmap(
        z=matrix.to_numpy(),
        zmin=-1,
        zmax=1,
        xgap=1,
        ygap=1,
        colorscale=_CORRELATION_COLOURS,
        colorbar={"thickness": 10, "outlinewidth": 0, "tickvals": [-1, -0.5, 0, 0.5, 1]},
        customdata=[[text.for_plotly(f"{row} and {name}") for name in names] for row in rows],
        hovertemplate="%{customdata}: %{z:.3f}<extra></extra>",
        hoverongaps=False,
    )
    if len(names) <= _MOST_LABELLED_CELLS:
        # The figures are a trace of their own, because a heat map picks black or white as if its colours were opaque.
        row_positions, column_positions = np.indices(matrix.shape).reshape(2, -1)
        figures = ["" if np.isnan(value) else text.fixed(value, 2) for value in matrix.to_numpy().ravel()]
        size = 13 if len(names) <= 6 else 11
        chart.add_scatter(
            x=column_positions, y=row_positions, text=figures, mode="text", textfont_size=size, hoverinfo="skip"
        )
    return chart.update_layout(
        xaxis=_named_axis(names, 18, range=[-0.5, len(names) - 0.5], tickangle=-45),
        yaxis=_named_axis(rows, 18, range=[len(rows) - 0.5, -0.5]),
    )


def ranking_bars(
    ranked: pd.DataFrame, target: str, threshold: float, height: int = 460, method: Method = "pearson"
) -> go.Figure:
    """Bars of each term's correlation with the target, from the table of `exploring.correlation.ranking`.

    Terms whose Pearson's r is below the threshold are grey.
    """
    weak = ranked.pearson.abs() < threshold
    measure = METHOD_NAMES[method]
    chart = theme.named_rows_figure(f"Correlation with {target}", f"Size of {measure}", ranked.index, height)
    colours = np.where(weak, theme.faded(theme.GREY, 0.45), np.where(ranked.r < 0, theme.ORANGE, theme.BLUE))
    labels = [text.fixed(r, 2, signed=signed) for r, signed in zip(ranked.r, ranked.signed, strict=True)]
    theme.add_bars(chart, ranked.r.abs(), labels, colours.tolist())
    if method == "pearson":
        theme.add_rule(chart, "x", threshold, layer="below")
    else:
        sample = "Estimated from a random sample of the rows. " if ranked.estimated.any() else ""
        theme.subtitle(chart, f"{sample}Grey: weak by Pearson's r.")
    return chart.update_layout(
        xaxis={"range": [0, 1.12], "tickvals": [0, 0.25, 0.5, 0.75, 1]},
        yaxis_range=[max(len(ranked), 6) - 0.5, -0.5],
    )


def column_chart(description: Description, name: str, target: str | None, height: int) -> go.Figure:
    """A small chart without a title: a column's histogram or bars or, given a `target`, the target against it."""
    chart = theme.figure("", height=height).update_layout(showlegend=False, margin={"t": 6, "b": 4, "l": 4, "r": 8})
    is_date = description.kinds[name] == "date"
    if target is not None:
        _add_against(chart, description.against(name, target), is_date)
        return chart.update_yaxes(title_text=theme.label(target, _LONGEST_LABEL), nticks=5)
    levels = description.levels.get(name)
    if levels:
        shown = pd.Series(levels).loc[lambda rows: rows.rank(method="first", ascending=False) <= _MOST_BARS]
        names = list(map(text.for_plotly, shown.index))
        hover = "%{hovertext}: %{y} rows<extra></extra>"
        chart.add_bar(y=shown.tolist(), hovertext=names, hovertemplate=hover)
        chart.update_xaxes(_named_axis(list(shown.index), 10))
    else:
        counts, edges = description.histogram(name)
        middles = (edges[:-1] + edges[1:]) / 2
        hover = "About %{x}: %{y} rows<extra></extra>"
        chart.add_bar(x=dates_of(middles) if is_date else middles, y=counts, hovertemplate=hover)
        chart.update_layout(bargap=0.06)
    return chart.update_traces(marker_color=theme.BLUE).update_yaxes(title_text="Rows", nticks=4)


def event_chart(description: Description, name: str, event: Event, height: int) -> go.Figure:
    """A small chart without a title: the share of events at each level of a column, or in bands of it."""
    chart = theme.figure("", height=height).update_layout(showlegend=False, margin={"t": 6, "b": 4, "l": 4, "r": 8})
    title = theme.label(f"{event.column} = {event.level}", _LONGEST_LABEL)
    chart.update_yaxes(title_text=title, nticks=5, tickformat=Probability.tick_format, rangemode="tozero")
    shares = description.event_shares(name, event)
    places = shares.index.to_numpy()
    hovers = [text.count(rows, "row") for rows in shares.rows]
    if description.kinds[name] == "category":
        chart.update_xaxes(_named_axis(list(shares.index), 10, range=[-0.5, len(shares) - 0.5]))
        hovers = [f"{level}, {rows}" for level, rows in zip(shares.index, hovers, strict=True)]
        places = np.arange(len(shares))
    elif description.kinds[name] == "date":
        places = np.datetime_as_string(np.asarray(dates_of(places)))
    theme.add_intervals(chart, shares.set_axis(hovers), places, theme.BLUE, along="y", marker_size=7)
    return chart


def _add_against(chart: go.Figure, view: Scatter | list[Box], is_date: bool) -> None:
    """Add the target against a column: a scatter plot for numbers and dates, or a box for each level."""
    if isinstance(view, Scatter):
        shown = theme.thin(view.x, view.y, most=_POINTS_PER_PANEL)
        chart.add_scatter(
            x=dates_of(view.x[shown]) if is_date else view.x[shown],
            y=view.y[shown],
            customdata=view.rows[shown].tolist(),
            mode="markers",
            marker={"color": theme.BLUE, "size": 6 if len(shown) < 200 else 4, "opacity": 0.6},
            hovertemplate="Row %{customdata:,}: %{x}, %{y}<extra></extra>",
        )
        if len(view.x) > _POINTS_PER_PANEL:
            note = f"About {_POINTS_PER_PANEL} points, the extreme ones included"
            chart.update_xaxes(title={"text": note, "font_size": 11})
    elif view:
        chart.add_trace(_box_trace(view, theme.BLUE, horizontal=False))
        for at, box in enumerate(view):
            chart.add_trace(_outlier_trace(box, at, theme.BLUE, horizontal=False, most=40))
        chart.update_xaxes(_named_axis([box.label for box in view], 10))
