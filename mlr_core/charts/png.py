"""A chart as a PNG, without a browser. Matplotlib draws what documents use: points, lines, bands, bars and rules."""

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
from matplotlib.figure import Figure

from mlr_core.base import text
from mlr_core.charts import fonts, theme, years

_PIXELS_AN_INCH, _DPI = 108, 200
_LETTERS_AN_INCH = 14
_DASHES = {"dash": "--", "dot": ":"}
_LOOK: Any = {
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
_DRAWING = threading.Lock()  # Matplotlib's settings belong to the whole process


def png(chart: go.Figure, inches: float) -> bytes:
    layout, sink = years.with_plain_years(chart).layout, io.BytesIO()
    with _DRAWING, matplotlib.rc_context(_LOOK), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        matplotlib.rcParams["font.family"] = fonts.families_for(_words(chart))
        figure = Figure((inches, layout.height / _PIXELS_AN_INCH), _DPI, layout="constrained")
        axes = figure.add_subplot()
        for trace in chart.data:
            (_bars if trace.type == "bar" else _scatter)(axes, trace)
        for rule in layout.shapes:
            draw, at = (axes.axvline, rule.x0) if rule.x0 == rule.x1 else (axes.axhline, rule.y0)
            draw(at, color=rule.line.color or theme.GREY, linestyle=_DASHES.get(rule.line.dash, "-"), linewidth=0.8)
        _axis(axes, "x", layout.xaxis, inches)
        _axis(axes, "y", layout.yaxis, figure.get_figheight())
        heading = (_wrapped(each, inches) for each in (layout.title.text, layout.title.subtitle.text) if each)
        figure.suptitle("\n".join(heading), x=0.01, ha="left", fontsize=8)
        if layout.showlegend is not False and (named := [each for each in axes.lines if each.get_gid()]):
            names = [str(each.get_gid()) for each in named]
            figure.legend(named, names, loc="outside lower left", ncols=int(inches / 1.4), frameon=False)
        # `savefig` would draw it twice.
        FigureCanvasAgg(figure).print_png(sink)  # type: ignore[no-untyped-call]
    return sink.getvalue()


def _words(chart: go.Figure) -> str:
    """All the text that is drawn."""
    layout = chart.layout
    words = [layout.title.text, layout.title.subtitle.text]
    for axis in (layout.xaxis, layout.yaxis):
        words += [axis.title.text, *(() if axis.ticktext is None else axis.ticktext)]
    for trace in chart.data:
        words.append(trace.name)
        for values in (trace.text, trace.x, trace.y):
            words += [] if values is None else [each for each in values if isinstance(each, str)]
    return html.unescape("".join(filter(None, words)))


def _scatter(axes: Axes, trace: go.Scatter) -> None:
    x, y, mode = list(trace.x), list(trace.y), trace.mode or ""
    if not x:
        return
    if trace.fill == "toself":
        axes.fill(x, y, color=_colour(trace.fillcolor), linewidth=0)
        return
    name = html.unescape(trace.name or "") if trace.showlegend is not False else ""
    colour = _colour(trace.line.color or trace.marker.color)
    look: dict[str, Any] = {"linestyle": _DASHES.get(trace.line.dash, "-") if "lines" in mode else "none"}
    if "markers" in mode:
        look |= {"marker": "o", "markersize": trace.marker.size / 2, "markeredgewidth": 0.6}
        look |= {"markerfacecolor": "white"} if trace.marker.symbol == "circle-open" else {}
        look |= {} if trace.marker.opacity is None else {"alpha": float(np.mean(trace.marker.opacity))}
    axes.plot(x, y, color=colour, linewidth=1.4, gid=name, **look)
    for direction, bars in (("xerr", trace.error_x), ("yerr", trace.error_y)):
        if bars.array is not None:
            lengths: dict[str, Any] = {direction: np.abs(np.array([bars.arrayminus, bars.array], dtype=float))}
            axes.errorbar(x, y, fmt="none", ecolor=colour, elinewidth=1.1, **lengths)


def _bars(axes: Axes, trace: go.Bar) -> None:
    colours = [_colour(each) for each in np.atleast_1d(trace.marker.color)]
    draw: Any = axes.barh if trace.orientation == "h" else axes.bar
    bars = draw(*((trace.y, trace.x) if trace.orientation == "h" else (trace.x, trace.y)), 0.6, color=colours)
    if trace.text:
        axes.bar_label(bars, [html.unescape(each) for each in trace.text], padding=2)


def _axis(axes: Axes, which: str, given: Any, inches: float) -> None:
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_label_text(_wrapped(given.title.text or "", inches - 0.5))
    axis.grid(given.showgrid is not False)
    if given.tickvals is not None:
        names = [html.unescape(each) for each in given.ticktext]
        is_crowded = which == "x" and len(names) * max(map(len, names), default=0) > _LETTERS_AN_INCH * (inches - 0.7)
        slanted: dict[str, Any] = {"rotation": 35, "ha": "right"} if is_crowded else {}
        axis.set_ticks(given.tickvals, names, **slanted)
    elif given.tickformat == ".0%":
        axis.set_major_formatter(ticker.PercentFormatter(1))
    elif not axis.have_units():  # dates have their own
        axis.set_major_locator(ticker.MaxNLocator(int(1.4 * inches) + 1, steps=[1, 2, 5, 10]))
        as_shown = text.Ungrouped if given.tickformat == years.TICK_FORMAT else float
        axis.set_major_formatter(lambda value, _: text.number(as_shown(value), 8))
    if given.range and np.isfinite(given.range).all() and given.range[0] != given.range[1]:
        axes.set(**{f"{which}lim": given.range})


def _wrapped(markup: str, inches: float) -> str:
    return textwrap.fill(text.for_terminal(html.unescape(markup)), int(_LETTERS_AN_INCH * inches), max_lines=3)


def _colour(colour: str | None) -> Any:
    if colour and colour.startswith("rgba("):
        *channels, opacity = map(float, colour[5:-1].split(","))
        return (*(each / 255 for each in channels), opacity)
    return str(colour or theme.BLUE)
