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

METHOD_NAMES = {"pearson": "Pearson's r", "spearman": "Spearman's ρ", "kendall": "Kendall's τ"}
_MOST_BARS = 20
_PANELS_ACROSS, _PANEL_HEIGHT, _PANEL_GAP = 3, 44, 58
_POINTS_PER_PANEL = 600
_MOST_LABELLED_CELLS = 13
_BARE = {"showgrid": False, "zeroline": False, "ticks": "", "ticklabelstandoff": 4}
# Pale enough for figures in the page's own ink.
_HEAT = [[0, theme.faded(theme.ORANGE, 0.65)], [0.5, theme.faded(theme.GREY, 0.06)], [1, theme.faded(theme.BLUE, 0.65)]]
_LONGEST_LABEL = 26


def _named_axis(names: Sequence[str], most: int = _LONGEST_LABEL, **more: Any) -> dict[str, Any]:
    return theme.named_ticks(names, most) | _BARE | more


def missingness_matrix(shares: pd.DataFrame) -> go.Figure:
    """`shares` as `exploring.blanks.missingness` gives them."""
    names, band = list(shares.columns), int(shares.index[1] - shares.index[0]) if len(shares) > 1 else 1
    chart = theme.figure("Where the blanks are", "Row", height=max(220, 115 + 20 * len(names)))
    where = "Row %{x:,}" if band == 1 else f"The {band:,} rows around row %{{x:,.0f}}"
    chart.add_heatmap(
        z=shares.to_numpy().T,
        x=shares.index.to_numpy() + (band - 1) / 2,
        zmin=0,
        zmax=1,
        ygap=3,
        # One blank among thousands of rows must still show.
        colorscale=[[0, theme.faded(theme.GREY, 0.12)], [1e-9, theme.faded(theme.ORANGE, 0.3)], [1, theme.ORANGE]],
        showscale=False,
        hovertemplate=f"{where}: %{{z:.1~%}} blank<extra></extra>",
    )
    note = "Orange is blank" + ("" if band == 1 else f"; each stripe is {band:,} rows, stronger where more are blank")
    chart.update_layout(yaxis=_named_axis(names, autorange="reversed"), xaxis={"showgrid": False, "zeroline": False})
    return theme.subtitle(chart, note).update_layout(margin_t=66)


def _box(boxes: Sequence[Box], colour: str, across: bool) -> go.Box:
    first, median, third = zip(*(box.quartiles for box in boxes), strict=True)
    low, high = zip(*(box.whiskers for box in boxes), strict=True)
    return go.Box(
        {"y" if across else "x": list(range(len(boxes)))},
        q1=first,
        median=median,
        q3=third,
        lowerfence=low,
        upperfence=high,
        orientation="h" if across else "v",
        line={"color": colour, "width": 1.5},
        fillcolor=theme.faded(colour),
        hoverinfo="x" if across else "y",
    )


def _strays(box: Box, at: int, colour: str, across: bool, most: int) -> go.Scatter:
    shown = theme.thin(box.values, most=most)
    value, level = ("x", "y") if across else ("y", "x")
    return go.Scatter(
        {value: box.values[shown], level: np.full(len(shown), at)},
        customdata=box.rows[shown].tolist(),
        mode="markers",
        marker={"color": colour, "size": 6 if across else 4, "opacity": 0.65},
        hovertemplate=f"Row %{{customdata:,}}: %{{{value}}}<extra></extra>",
    )


def box_plots(boxes: Sequence[Box], ticked: Collection[str]) -> go.Figure:
    """One for each column, on its own scale. Points outside the fences of a ticked column are orange."""
    counts = (f"{len(box.rows):,} outside" if box.fence else "no fences" for box in boxes)
    titles = [f"{theme.label(box.label, _LONGEST_LABEL)} · {count}" for box, count in zip(boxes, counts, strict=True)]
    across, down = min(_PANELS_ACROSS, len(boxes)), math.ceil(len(boxes) / _PANELS_ACROSS)
    inner = down * _PANEL_HEIGHT + (down - 1) * _PANEL_GAP
    gaps = {"vertical_spacing": _PANEL_GAP / inner if down > 1 else 0, "horizontal_spacing": 0.06}
    grid = make_subplots(down, across, subplot_titles=titles, **gaps).update_annotations(font_size=13)
    chart = theme.figure("Each column's spread, with the rows outside its fences", height=inner + 105, base=grid)
    for index, box in enumerate(boxes):
        on, place = box.label in ticked, {"row": index // across + 1, "col": index % across + 1}
        chart.add_trace(_box([box], theme.BLUE if on else theme.GREY, across=True), **place)
        chart.add_trace(_strays(box, 0, theme.ORANGE if on else theme.GREY, True, 200), **place)
        if box.fence:
            beyond = {box.fence.low: box.values < box.fence.low, box.fence.high: box.values > box.fence.high}
            crossed = [fence for fence, rows in beyond.items() if rows.any()]
            mark = {"symbol": "line-ns", "size": 26, "line": {"color": theme.GREY, "width": 1}}
            look = {"mode": "markers", "marker": mark, "hovertemplate": "Fence: %{x}<extra></extra>"}
            chart.add_scatter(x=crossed, y=[0] * len(crossed), **look, **place)
    chart.update_layout(showlegend=False, margin_t=68)
    return chart.update_yaxes(visible=False, range=[-0.4, 0.4]).update_xaxes(zeroline=False, nticks=6, tickangle=0)


def heat_map(found: Correlations, height: int = 460) -> go.Figure:
    chart = correlation_map(found.matrix, f"{METHOD_NAMES[found.method]} between each pair", height)
    return theme.subtitle(chart, f"Estimated from a random {found.rows:,} rows") if found.estimated else chart


def correlation_map(matrix: pd.DataFrame, title: str, height: int) -> go.Figure:
    """Cells that are NaN stay empty."""
    names, rows = list(matrix.columns), list(matrix.index)
    chart = theme.figure(title, height=height)
    chart.add_heatmap(
        z=matrix.to_numpy(),
        zmin=-1,
        zmax=1,
        xgap=1,
        ygap=1,
        colorscale=_HEAT,
        colorbar={"thickness": 10, "outlinewidth": 0, "tickvals": [-1, -0.5, 0, 0.5, 1]},
        customdata=[[text.for_plotly(f"{row} and {name}") for name in names] for row in rows],
        hovertemplate="%{customdata}: %{z:.3f}<extra></extra>",
        hoverongaps=False,
    )
    if len(names) <= _MOST_LABELLED_CELLS:
        # Text of its own, because a heat map picks black or white as if its colours were opaque.
        down, along = np.indices(matrix.shape).reshape(2, -1)
        figures = ["" if np.isnan(value) else text.fixed(value, 2) for value in matrix.to_numpy().ravel()]
        size = 13 if len(names) <= 6 else 11
        chart.add_scatter(x=along, y=down, text=figures, mode="text", textfont_size=size, hoverinfo="skip")
    return chart.update_layout(
        xaxis=_named_axis(names, 18, range=[-0.5, len(names) - 0.5], tickangle=-45),
        yaxis=_named_axis(rows, 18, range=[len(rows) - 0.5, -0.5]),
    )


def ranking_bars(
    ranked: pd.DataFrame, target: str, threshold: float, height: int = 460, method: Method = "pearson"
) -> go.Figure:
    """`ranked` as `exploring.correlation.ranking` gives it. Terms whose Pearson's r is below the threshold are grey."""
    weak, measure = ranked.pearson.abs() < threshold, METHOD_NAMES[method]
    chart = theme.by_name(f"Correlation with {target}", f"Size of {measure}", ranked.index, height)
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


def column_chart(found: Description, name: str, target: str | None, height: int) -> go.Figure:
    """A column's histogram or bars; with a `target`, that against it. Small, and without a title."""
    chart = theme.figure("", height=height).update_layout(showlegend=False, margin={"t": 6, "b": 4, "l": 4, "r": 8})
    is_date = found.kinds[name] == "date"
    if target is not None:
        _add_against(chart, found.against(name, target), is_date)
        return chart.update_yaxes(title_text=theme.label(target, _LONGEST_LABEL), nticks=5)
    if levels := found.levels.get(name):
        shown = pd.Series(levels).loc[lambda rows: rows.rank(method="first", ascending=False) <= _MOST_BARS]
        names, hover = list(map(text.for_plotly, shown.index)), "%{hovertext}: %{y} rows<extra></extra>"
        chart.add_bar(y=shown.tolist(), hovertext=names, hovertemplate=hover)
        chart.update_xaxes(_named_axis(list(shown.index), 10))
    else:
        counts, edges = found.histogram(name)
        middles = (edges[:-1] + edges[1:]) / 2
        hover = "About %{x}: %{y} rows<extra></extra>"
        chart.add_bar(x=dates_of(middles) if is_date else middles, y=counts, hovertemplate=hover)
        chart.update_layout(bargap=0.06)
    return chart.update_traces(marker_color=theme.BLUE).update_yaxes(title_text="Rows", nticks=4)


def _add_against(chart: go.Figure, view: Scatter | list[Box], is_date: bool) -> None:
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
        chart.add_trace(_box(view, theme.BLUE, across=False))
        for at, box in enumerate(view):
            chart.add_trace(_strays(box, at, theme.BLUE, False, 40))
        chart.update_xaxes(_named_axis([box.label for box in view], 10))
