"""The path diagram of a mediation. It is made of lines and text alone, so that it can be drawn without a browser."""

import math
import textwrap

import plotly.graph_objects as go

from mlr_core.analysis.mediation import Mediation, PathEffect
from mlr_core.base import text
from mlr_core.charts import theme
from mlr_core.explaining import mediation as wording
from mlr_core.model.printing import display, naming

Point = tuple[float, float]

# The picture is 100 wide, and a unit of height is about as long as one of width.
_CAUSE_X, _MEDIATOR_X, _TARGET_X = 12, 50, 88
_HALF_WIDTH, _HALF_HEIGHT = 11.5, 4
_ROW_HEIGHT = 15
_PIXELS_A_UNIT = 6.5
_LETTERS_IN_A_LINE = 20
_HEAD_LENGTH, _HEAD_HALF_WIDTH = 2.0, 0.7


def path_diagram(found: Mediation) -> go.Figure:
    """The cause, the mediators and the target as boxes, with each path's coefficient on its arrow."""
    count = len(found.mediators)
    above = math.ceil(count / 2)
    rows = [*range(above, 0, -1), *range(-1, above - count - 1, -1)]
    top, bottom = _ROW_HEIGHT * above + 6, _ROW_HEIGHT * min(*rows, 0) - 7
    chart = theme.figure(wording.title(found), height=round(70 + _PIXELS_A_UNIT * (top - bottom)))
    start, end = _CAUSE_X + _HALF_WIDTH, _TARGET_X - _HALF_WIDTH
    _add_box(chart, (_CAUSE_X, 0), wording.cause_label(found))
    _add_box(chart, (_TARGET_X, 0), naming.target(found.model))
    _add_arrow(chart, (start, 0), (end, 0), found.direct)
    _add_text(chart, (_MEDIATOR_X, 2.2), f"c′ = {_figure(found, found.direct)}")
    _add_text(chart, (_MEDIATOR_X, -2.4), f"(c = {_figure(found, found.total)})")
    for row, label, mediator in zip(rows, wording.mediator_labels(found), found.mediators.values(), strict=True):
        y = _ROW_HEIGHT * row
        side = math.copysign(1, row)
        # Each further row's arrows leave the boxes further out, so that no two cross.
        inset = 3 + 17 * (abs(row) - 1) / above
        _add_box(chart, (_MEDIATOR_X, y), label)
        _add_arrow(chart, (start - inset, side * _HALF_HEIGHT), (_MEDIATOR_X - _HALF_WIDTH, y), mediator.a)
        _add_arrow(chart, (_MEDIATOR_X + _HALF_WIDTH, y), (end + inset, side * _HALF_HEIGHT), mediator.b)
        _add_text(chart, (_MEDIATOR_X - _HALF_WIDTH - 9, y + side), f"a = {_figure(found, mediator.a)}")
        _add_text(chart, (_MEDIATOR_X + _HALF_WIDTH + 9, y + side), f"b = {_figure(found, mediator.b)}")
    hidden = {"visible": False, "fixedrange": True}
    chart.update_layout(xaxis=hidden | {"range": [0, 100]}, yaxis=hidden | {"range": [bottom, top]})
    return theme.subtitle(chart.update_layout(showlegend=False, hovermode=False), _stars_key(found))


def key(found: Mediation) -> str:
    """How to read the diagram, for the note under a paper's figure."""
    return f"c′ is the direct effect and c the total. Paths without an asterisk are dashed. {_stars_key(found)}"


def _stars_key(found: Mediation) -> str:
    return f"* The {display.confidence_label(found.model)} interval excludes zero."


def _figure(found: Mediation, effect: PathEffect) -> str:
    return wording.figures(found, effect)[0] + ("*" if effect.clear else "")


def _add_text(chart: go.Figure, at: Point, words: str) -> None:
    chart.add_scatter(x=[at[0]], y=[at[1]], mode="text", text=[text.for_plotly(words)])


def _add_box(chart: go.Figure, centre: Point, label: str) -> None:
    """A box with a label of up to three lines."""
    x, y = centre
    corners = [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]
    xs = [x + across * _HALF_WIDTH for across, _ in corners]
    ys = [y + up * _HALF_HEIGHT for _, up in corners]
    chart.add_scatter(x=xs, y=ys, mode="lines", line={"color": theme.BLUE, "width": 1.5})
    lines = textwrap.wrap(label, _LETTERS_IN_A_LINE, max_lines=3, placeholder="…")
    for number, line in enumerate(lines):
        _add_text(chart, (x, y + 2.3 * ((len(lines) - 1) / 2 - number)), line)


def _add_arrow(chart: go.Figure, start: Point, end: Point, effect: PathEffect) -> None:
    length = math.dist(start, end)
    along_x, along_y = (end[0] - start[0]) / length, (end[1] - start[1]) / length
    base_x, base_y = end[0] - _HEAD_LENGTH * along_x, end[1] - _HEAD_LENGTH * along_y
    line = {"color": theme.GREY, "width": 1.5, "dash": "solid" if effect.clear else "dash"}
    chart.add_scatter(x=[start[0], base_x], y=[start[1], base_y], mode="lines", line=line)
    xs = [end[0], base_x - _HEAD_HALF_WIDTH * along_y, base_x + _HEAD_HALF_WIDTH * along_y]
    ys = [end[1], base_y + _HEAD_HALF_WIDTH * along_x, base_y - _HEAD_HALF_WIDTH * along_x]
    chart.add_scatter(x=xs, y=ys, mode="none", fill="toself", fillcolor=theme.GREY)
