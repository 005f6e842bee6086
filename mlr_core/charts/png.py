"""A chart as a PNG, without a browser. Matplotlib draws what documents use: points, lines, bars and contours."""

import html
import io
import textwrap
import threading
import warnings
from typing import Any

import matplotlib
import numpy as np
import plotly.graph_objects as go
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure

from mlr_core.base import text
from mlr_core.charts import fonts, theme, years

_PIXELS_AN_INCH = 108
"""How many of Plotly's pixels of height make an inch on paper."""
_DPI = 200
_LETTERS_AN_INCH = 14
_DASHES = {"dash": "--", "dot": ":"}
_MARKERS: dict[str, Any] = {"diamond": "D", "line-ne": (2, 2, -45)}
_POINTS_A_LINE_PIXEL = 0.56
_SETTINGS: Any = {
    "text.parse_math": False,  # dollar signs in a name are text
    "text.usetex": False,
    "font.size": 7.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": theme.GREY,
    "axes.axisbelow": True,
    "grid.color": "#e6e9ef",
    "date.converter": "concise",
}
_DRAWING_LOCK = threading.Lock()  # Matplotlib's settings belong to the whole process


def png(chart: go.Figure, inches: float) -> bytes:
    """Draw a Plotly chart as a PNG image that is this many inches wide."""
    layout = years.with_plain_years(chart).layout
    sink = io.BytesIO()
    with _DRAWING_LOCK, matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        matplotlib.rcParams["font.family"] = fonts.families_for(_words(chart))
        figure = Figure((inches, layout.height / _PIXELS_AN_INCH), _DPI, layout="constrained")
        axes = figure.add_subplot()
        for trace in chart.data:
            if trace.type == "bar":
                _draw_bars(axes, trace)
            elif trace.type == "contour":
                _draw_contours(axes, trace)
            else:
                _draw_scatter(axes, trace)
        for rule in layout.shapes:
            _draw_rule(axes, rule)
        # Names along the side take their room from the width.
        longest_name = max(map(len, layout.yaxis.ticktext or ()), default=0)
        _format_axis(axes, "x", layout.xaxis, max(1.0, inches - longest_name / _LETTERS_AN_INCH))
        _format_axis(axes, "y", layout.yaxis, figure.get_figheight())
        if layout.xaxis.visible is False and layout.yaxis.visible is False:
            axes.set_axis_off()
        heading = (_wrapped(title, inches) for title in (layout.title.text, layout.title.subtitle.text) if title)
        figure.suptitle("\n".join(heading), x=0.01, ha="left", fontsize=8)
        named = [line for line in axes.lines if line.get_gid()]
        if layout.showlegend is not False and named:
            names = [str(line.get_gid()) for line in named]
            figure.legend(named, names, loc="outside lower left", ncols=int(inches / 1.4), frameon=False)
        # `savefig` would draw it twice.
        FigureCanvasAgg(figure).print_png(sink)  # type: ignore[no-untyped-call]
    return sink.getvalue()


def _words(chart: go.Figure) -> str:
    """All the text in the chart, from which the fonts are chosen."""
    layout = chart.layout
    words = [layout.title.text, layout.title.subtitle.text]
    for axis in (layout.xaxis, layout.yaxis):
        words.append(axis.title.text)
        if axis.ticktext is not None:
            words += axis.ticktext
    for trace in chart.data:
        words.append(trace.name)
        for values in (trace.text, trace.x, trace.y):
            if values is not None:
                words += [value for value in values if isinstance(value, str)]
    return html.unescape("".join(filter(None, words)))


def _draw_rule(axes: Axes, rule: go.layout.Shape) -> None:
    """Draw a vertical or horizontal line across the whole chart."""
    colour = rule.line.color or theme.GREY
    dash = _DASHES.get(rule.line.dash, "-")
    if rule.x0 == rule.x1:
        axes.axvline(rule.x0, color=colour, linestyle=dash, linewidth=0.8)
    else:
        axes.axhline(rule.y0, color=colour, linestyle=dash, linewidth=0.8)


def _draw_scatter(axes: Axes, trace: go.Scatter) -> None:
    """Draw a scatter trace: a filled band, or a line and points with any error bars."""
    x = list(trace.x)
    y = list(trace.y)
    mode = trace.mode or ""
    if not x:
        return
    if trace.fill == "toself":
        axes.fill(x, y, color=_matplotlib_colour(trace.fillcolor), linewidth=0)
        return
    if mode == "text":
        for across, up, words in zip(x, y, trace.text, strict=True):
            axes.text(across, up, html.unescape(words), ha="center", va="center")
        return
    name = html.unescape(trace.name or "") if trace.showlegend is not False else ""
    colour = _matplotlib_colour(trace.line.color or trace.marker.color or trace.marker.line.color)
    style: dict[str, Any] = {"linestyle": _DASHES.get(trace.line.dash, "-") if "lines" in mode else "none"}
    if "markers" in mode:
        marker = _MARKERS.get(trace.marker.symbol, "o")
        style |= {"marker": marker, "markersize": np.max(trace.marker.size or 6) / 2, "markeredgewidth": 0.6}
        if np.ndim(trace.marker.size):  # a point of size zero is there only to carry its text
            style["markevery"] = np.flatnonzero(trace.marker.size).tolist()
        if trace.marker.symbol == "circle-open":
            style["markerfacecolor"] = "white"
        if trace.marker.opacity is not None:
            style["alpha"] = float(np.mean(trace.marker.opacity))
    width = _POINTS_A_LINE_PIXEL * (trace.line.width or 2.5)
    axes.plot(x, y, color=colour, linewidth=width, solid_capstyle="butt", gid=name, **style)
    if "text" in mode:
        for point, label in zip(zip(x, y, strict=True), trace.text, strict=True):
            axes.annotate(_plain(label), point, (2, 0), textcoords="offset points", va="center")
    for direction, bars in (("xerr", trace.error_x), ("yerr", trace.error_y)):
        if bars.array is not None:
            lengths: dict[str, Any] = {direction: np.abs(np.array([bars.arrayminus, bars.array], dtype=float))}
            axes.errorbar(x, y, fmt="none", ecolor=colour, elinewidth=1.1, **lengths)


def _draw_bars(axes: Axes, trace: go.Bar) -> None:
    colours = [_matplotlib_colour(colour) for colour in np.atleast_1d(trace.marker.color)]
    if trace.orientation == "h":
        bars = axes.barh(trace.y, trace.x, 0.6, trace.base, color=colours)
    else:
        bars = axes.bar(trace.x, trace.y, 0.6, trace.base, color=colours)
    axes.use_sticky_edges = trace.base is None  # floating bars need a margin on both sides
    if trace.text:
        axes.bar_label(bars, [html.unescape(label) for label in trace.text], padding=2)


def _draw_contours(axes: Axes, trace: go.Contour) -> None:
    """Draw labelled contour lines over a shaded ground. A flat surface has no lines."""
    heights = np.ma.masked_invalid(np.array(trace.z, dtype=float))
    if not heights.count() or heights.min() == heights.max():
        return
    shades = LinearSegmentedColormap.from_list("", [_matplotlib_colour(colour) for _, colour in trace.colorscale])
    axes.contourf(trace.x, trace.y, heights, trace.ncontours, cmap=shades)
    lines = axes.contour(
        trace.x, trace.y, heights, trace.ncontours, colors=trace.line.color, linewidths=0.7, linestyles="solid"
    )
    in_percent = (trace.contours.labelformat or "").endswith("%")
    axes.clabel(lines, fmt=_percent if in_percent else lambda level: text.number(level, 8))


def _percent(share: float) -> str:
    return f"{text.number(round(100 * share, 6))}%"


def _plain(markup: str) -> str:
    """Plotly's escaped text without the tags that make it bold."""
    return html.unescape(markup.replace("<b>", "").replace("</b>", ""))


def _format_axis(axes: Axes, which: str, given: Any, inches: float) -> None:
    """Give the "x" or "y" axis the title, ticks and range of the Plotly axis `given`."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_label_text(_wrapped(given.title.text or "", inches - 0.5))
    axis.grid(given.showgrid is not False)
    if given.tickvals is not None:
        names = [html.unescape(label) for label in given.ticktext]
        is_crowded = which == "x" and len(names) * max(map(len, names), default=0) > _LETTERS_AN_INCH * (inches - 0.7)
        slanted: dict[str, Any] = {"rotation": 35, "ha": "right"} if is_crowded else {}
        axis.set_ticks(given.tickvals, names, **slanted)
    elif (given.tickformat or "").endswith("%"):
        axis.set_major_locator(ticker.MaxNLocator(max(int(1.4 * inches) + 1, 6), steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda value, _: _percent(value))
    elif not axis.have_units():  # dates have their own
        axis.set_major_locator(ticker.MaxNLocator(int(1.4 * inches) + 1, steps=[1, 2, 5, 10]))
        as_shown = text.Ungrouped if given.tickformat == years.TICK_FORMAT else float
        axis.set_major_formatter(lambda value, _: text.number(as_shown(value), 8))
    if given.range and np.isfinite(given.range).all() and given.range[0] != given.range[1]:
        axes.set(**{f"{which}lim": given.range})


def _wrapped(markup: str, inches: float) -> str:
    """Plotly's escaped text as plain text, in at most three lines of this width."""
    return textwrap.fill(text.for_terminal(html.unescape(markup)), int(_LETTERS_AN_INCH * inches), max_lines=3)


def _matplotlib_colour(colour: str | None) -> Any:
    """A Plotly colour in a form that Matplotlib takes."""
    if colour and colour.startswith("rgba("):
        *channels, opacity = map(float, colour[5:-1].split(","))
        return (*(channel / 255 for channel in channels), opacity)
    return str(colour or theme.BLUE)
