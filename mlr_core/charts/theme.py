"""The look that all charts share. Backgrounds are clear and colours mid-toned, so one figure suits light and dark."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
import plotly.graph_objects as go

from mlr_core.base import text

BLUE = "#4a7bea"
ORANGE = "#e8792b"
GREEN = "#1f9e78"
RED = "#e0504f"
PURPLE = "#9a6be0"
AMBER = "#cf9a12"
BLUE, ORANGE, GREEN, RED, PURPLE, AMBER = "#4a7bea", "#e8792b", "#1f9e78", "#e0504f", "#9a6be0", "#cf9a12"
GREY = "#858fa3"
NOTEBOOK_TYPE = "#767f91"
"""A grey that can be read on white and on black, for where the page's theme is not known."""
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, RED, "#22a3c4", AMBER, "#d863a8", "#7f9c2c", GREY)
CLEAR = "rgba(0,0,0,0)"

CONFIG = {"displaylogo": False, "showSendToCloud": False, "responsive": True}
"""Plotly's `config`, for the app and for exported HTML."""

MOST_POINTS = 4000
_MOST_SVG_POINTS = 1000
"""More points than this are drawn with WebGL."""
_EXTREMES_KEPT = 25
"""Thinning keeps up to this many points at each end of each axis."""
_THINNING_GRID_SIDE = 40
_LONGEST_NAME = 30


def faded(colour: str, opacity: float = 0.18) -> str:
    """A '#rrggbb' colour made partly transparent, for bands and fills."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


# Numbers are written in full up to a billion and as ×10ⁿ beyond, in ticks and in a hover's plain %{x} alike.
_NUMBER_FORMAT = {"exponentformat": "power", "minexponent": 8}
_AXIS = _NUMBER_FORMAT | {"gridcolor": faded(GREY), "zerolinecolor": faded(GREY, 0.45), "linecolor": faded(GREY, 0.45)}
_FLAT_AXIS = _AXIS | {"automargin": True, "title": {"standoff": 10, "font": {"size": 13}}}
SPACE_AXIS = _NUMBER_FORMAT | {"linecolor": faded(GREY, 0.45), "showbackground": False, "color": GREY}
_TEMPLATE = go.layout.Template(
    layout={
        "colorway": PALETTE,
        "font": {"family": '"Source Sans", system-ui, sans-serif', "size": 13},
        "title": {"x": 0, "xref": "container", "y": 1, "yanchor": "top", "pad": {"t": 12, "l": 2}},
        "margin": {"l": 10, "r": 16, "t": 58, "b": 10},
        "legend": {"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom", "bgcolor": CLEAR},
        "hoverlabel": {"bgcolor": "#252c3b", "bordercolor": GREY, "font": {"color": "#fff"}, "namelength": -1},
        "hovermode": "closest",
        "modebar": {"bgcolor": CLEAR, "color": GREY, "activecolor": BLUE},
        "xaxis": _FLAT_AXIS,
        "yaxis": _FLAT_AXIS,
        "shapedefaults": {"line": {"color": GREY, "width": 1.5}},
        "annotationdefaults": {"arrowcolor": GREY},
    }
)


def figure(title: str, x: str = "", y: str = "", *, height: int = 360, base: go.Figure | None = None) -> go.Figure:
    """An empty chart in the shared look, or `base` (from `make_subplots`, say) in that look. Titles are plain text."""
    layout = {
        "template": _TEMPLATE,
        "title": {"text": text.for_plotly(title), "font": {"size": 15, "weight": 600}},
        "height": height,
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
    }
    if x:
        layout["xaxis"] = {"title": {"text": text.for_plotly(x)}}
    if y:
        layout["yaxis"] = {"title": {"text": text.for_plotly(y)}}
    return go.Figure(layout=layout) if base is None else base.update_layout(layout)


def for_paper(chart: go.Figure) -> go.Figure:
    """Give the chart a document's smaller, darker type, and return it."""
    font = {"family": "system-ui, sans-serif", "size": 11, "color": "#2a3140"}
    axis = {"title": {"font": {"size": 11}}}
    return chart.update_layout(font=font, title_font_size=13, xaxis=axis, yaxis=axis)


def subtitle(chart: go.Figure, plain: str) -> go.Figure:
    """Put a line of plain text under the chart's title, and return the chart."""
    return chart.update_layout(title_subtitle={"text": text.for_plotly(plain), "font": {"size": 12, "color": GREY}})


def note_thinning(chart: go.Figure, drawn: int, total: int) -> go.Figure:
    return subtitle(chart, f"{drawn:,} of {total:,} points drawn, the extreme ones included")


def label(name: str, most: int) -> str:
    """A name escaped for Plotly and cut to `most` characters. The middle goes, since a dummy's level is at the end."""
    head = most // 2
    return text.for_plotly(name if len(name) <= most else f"{name[:head]}…{name[head + 1 - most :]}")


def named_ticks(names: Iterable[str], most: int, first: int = 0) -> dict[str, Any]:
    """An axis's ticks for names at whole positions, which keeps apart names that look like numbers or are cut alike."""
    labels = [label(name, most) for name in names]
    return {"tickvals": list(range(first, first + len(labels))), "ticktext": labels}


def named_rows_figure(title: str, axis: str, names: Iterable[str], height: int | None = None) -> go.Figure:
    """An empty chart with a row for each name, from the top down at 0, 1, 2…"""
    ticks = named_ticks(names, _LONGEST_NAME)
    rows = len(ticks["tickvals"])
    chart = figure(title, axis, height=height or 135 + 24 * max(rows, 4))
    bare = {"range": [rows - 0.4, -0.6], "showgrid": False, "zeroline": False, "ticklabelstandoff": 6}
    return chart.update_layout(yaxis=ticks | bare, showlegend=False)


def add_bars(
    chart: go.Figure, lengths: "pd.Series[float]", labels: Sequence[str], colours: str | Sequence[str]
) -> None:
    """A bar for each row of a `named_rows_figure` chart, with its label at the end and its whole name on hovering."""
    chart.add_bar(
        x=lengths.tolist(),
        y=list(range(len(lengths))),
        orientation="h",
        marker_color=colours,
        text=labels,
        textposition="outside",
        cliponaxis=False,
        hovertext=[text.for_plotly(str(name)) for name in lengths.index],
        hovertemplate="%{hovertext}: %{text}<extra></extra>",
    )


def add_intervals(
    chart: go.Figure, table: pd.DataFrame, places: npt.ArrayLike, colour: str, along: str = "x", **trace: Any
) -> None:
    """A dot with whiskers for each row of estimate, low and high. Hovering shows its figures under its index."""
    above = (table.high - table.estimate).tolist()
    below = (table.estimate - table.low).tolist()
    dots = {
        along: table.estimate.tolist(),
        "y" if along == "x" else "x": np.asarray(places).tolist(),
        f"error_{along}": {"array": above, "arrayminus": below, "color": colour, "thickness": 2, "width": 0},
    }
    hovers = interval_hovers(table, chart.layout[f"{along}axis"].tickformat)
    chart.add_scatter(**dots, **hovers, mode="markers", marker={"color": colour, "size": 9}, **trace)


def interval_hovers(table: pd.DataFrame, tick_format: str | None = None) -> dict[str, Any]:
    """The trace properties that show each row's index, estimate and interval on hovering, in percent if its axis is."""

    def number(value: float) -> str:
        return text.percent(value, 1) if (tick_format or "").endswith("%") else text.number(value)

    def hover_text(name: object, estimate: float, low: float, high: float) -> str:
        interval = "no interval" if np.isnan(low) else f"{number(low)} to {number(high)}"
        return f"{text.for_plotly(str(name))}<br>{number(estimate)} ({interval})"

    return {"hovertext": list(map(hover_text, table.index, table.estimate, table.low, table.high)), "hoverinfo": "text"}


def dodge(place: int, groups: int) -> float:
    """The sideways offset of one of several groups, so that their whiskers do not overlap."""
    return (place - (groups - 1) / 2) * min(0.22, 0.8 / groups)


def add_line(
    chart: go.Figure, x: npt.ArrayLike, y: npt.ArrayLike, colour: str = ORANGE, dash: str = "solid", **trace: Any
) -> None:
    """Add a line, which is in the legend only if it has a `name`.

    It is drawn with WebGL if the chart's points are, since those would cover an SVG line.
    """
    uses_webgl = any(drawn.type == "scattergl" for drawn in chart.data)
    add = chart.add_scattergl if uses_webgl else chart.add_scatter
    line = {"color": colour, "width": 2.5 if dash == "solid" else 2, "dash": dash}
    hover = None if "hovertemplate" in trace else "skip"
    defaults = {"mode": "lines", "line": line, "hoverinfo": hover, "showlegend": "name" in trace}
    add(x=x, y=y, **defaults | trace)


def add_rule(chart: go.Figure, along: str, at: Any, dash: str = "dot", colour: str = GREY, **shape: Any) -> None:
    """Add a line across the whole chart at a value of the axis `along`.

    Plotly's own `add_vline` takes as long as building a chart.
    """
    across = "y" if along == "x" else "x"
    ends = {f"{along}0": at, f"{along}1": at, f"{across}0": 0, f"{across}1": 1, f"{across}ref": "paper"}
    chart.add_shape(ends, type="line", line={"color": colour, "dash": dash}, **shape)


def add_band(
    chart: go.Figure, x: npt.ArrayLike, low: npt.ArrayLike, high: npt.ArrayLike, colour: str, group: str = ""
) -> None:
    """Add a shaded band from `low` to `high`, passing over points without a `low`.

    `group` is the legend group of the line whose legend entry hides the band too.
    """
    is_known = ~np.isnan(low)
    x, low, high = (np.asarray(values)[is_known] for values in (x, low, high))
    outline = {"x": np.append(x, np.flip(x)).tolist(), "y": np.append(low, np.flip(high)).tolist(), "mode": "none"}
    style = {"fill": "toself", "fillcolor": faded(colour), "hoverinfo": "skip", "showlegend": False}
    chart.add_scatter(**outline, **style, legendgroup=group)


def thin(*axes: npt.ArrayLike, most: int = MOST_POINTS, keep: npt.ArrayLike = ()) -> npt.NDArray[np.intp]:
    """Sorted positions of the finite points worth drawing: all of them, or about `most`.

    Those are the positions in `keep`, the extremes of each axis, a point from every occupied cell of a grid over the
    first two axes (so that no stray point is lost), and a seeded random sample of the rest.
    """
    values = [np.asarray(axis, dtype=np.float64) for axis in axes]
    finite = np.flatnonzero(np.logical_and.reduce([np.isfinite(axis) for axis in values]))
    if len(finite) <= most:
        return finite
    if len(finite) < len(values[0]):
        values = [axis[finite] for axis in values]
    ends = min(_EXTREMES_KEPT, max(1, most // 20))
    extremes = [np.argpartition(sign * axis, ends)[:ends] for axis in values for sign in (1, -1)]
    side = min(_THINNING_GRID_SIDE, int((most / 2) ** 0.5) + 1)
    needed = np.unique(np.concatenate([*extremes, _one_per_cell(values[:2], side)]))
    sample = np.random.default_rng(0).choice(len(finite), max(0, most - len(needed)), replace=False)
    return np.union1d(finite[np.union1d(needed, sample)], np.asarray(keep, dtype=np.intp))


def _one_per_cell(axes: list[npt.NDArray[np.float64]], side: int) -> npt.NDArray[np.intp]:
    """The position of one point in every occupied cell of a grid with `side` cells along each axis."""
    cells = np.zeros(len(axes[0]), dtype=np.intp)
    for axis in axes:
        cells_per_unit = (side - 0.001) / (np.ptp(axis) or 1)  # just under `side`, so the maximum is in the last cell
        cells = cells * side + ((axis - axis.min()) * cells_per_unit).astype(np.intp)
    occupant = np.full(side ** len(axes), -1, dtype=np.intp)
    occupant[cells] = np.arange(len(cells))
    return occupant[occupant >= 0]


def add_points(
    chart: go.Figure,
    x: npt.ArrayLike,
    y: npt.ArrayLike,
    rows: npt.ArrayLike | None = None,
    *,
    name: str = "",
    colour: str = BLUE,
    most: int = MOST_POINTS,
    keep: npt.ArrayLike = (),
    **trace: Any,
) -> npt.NDArray[np.intp]:
    """Scatter any number of points, each with its source row number in `customdata`. Returns the positions drawn.

    Past `most` they are thinned, and the subtitle says so. `trace` overrides the trace's properties.
    """
    xs = np.asarray(x)
    ys = np.asarray(y)
    shown = thin(xs, ys, most=most, keep=keep)
    has_few_points = len(shown) <= _MOST_SVG_POINTS
    x_title = chart.layout.xaxis.title.text or "x"
    y_title = chart.layout.yaxis.title.text or "y"
    row_hover = "" if rows is None else "Row %{customdata:,}<br>"
    scatter = go.Scatter if has_few_points else go.Scattergl
    points = scatter(
        x=xs[shown],
        y=ys[shown],
        customdata=None if rows is None else np.asarray(rows)[shown].tolist(),
        mode="markers",
        name=text.for_plotly(name),
        showlegend=bool(name),
        marker={"color": colour, "size": 7 if has_few_points else 4, "opacity": 0.75 if has_few_points else 0.5},
        hovertemplate=f"{row_hover}{x_title}: %{{x}}<br>{y_title}: %{{y}}<extra></extra>",
    )
    chart.add_trace(points.update(trace))
    if len(xs) > most and len(shown) < len(xs):
        note_thinning(chart, len(shown), len(xs))
    return shown
