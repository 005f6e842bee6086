"""Charts of rows made fit to share: points become cells of a coarse grid, without their row numbers or order."""

import math

import numpy as np
import plotly.graph_objects as go

from mlr_core.base.values import Floats

CELLS = (60, 40)
"""The grid is at most this fine, across and up."""
_LINE_GRID_REFINEMENT = 4
"""Lines are rounded to a grid that is this many times finer."""


def without_row_details(chart: go.Figure) -> go.Figure:
    """A copy of a scatter chart on numeric axes, with its points merged into the cells of a coarse grid.

    Lines are rounded too, as they may pass through points.
    """
    traces = [trace for trace in chart.data if trace.type in ("scatter", "scattergl")]
    points = [trace for trace in traces if "markers" in (trace.mode or "")]
    if not points:
        return chart
    all_points = np.vstack([_xy_pairs(trace) for trace in points])
    step = np.array([_cell_size(values, cells) for values, cells in zip(all_points.T, CELLS, strict=True)])
    shared = go.Figure(layout=chart.layout.to_plotly_json())
    for trace in traces:
        if trace in points:
            cells, rows = np.unique(np.round(_xy_pairs(trace) / step), axis=0, return_counts=True)
            colour = trace.marker.color if isinstance(trace.marker.color, str) else None
            opacity = 1 - 0.4 * 0.75 ** (rows - 1)  # darker where a cell holds more rows
            marker = {"color": colour, "size": 5, "opacity": opacity.round(2).tolist()}
            shared.add_scatter(**_xy_lists(cells * step), mode="markers", marker=marker)
        else:
            fine = step / _LINE_GRID_REFINEMENT
            style = {name: trace[name] for name in ("mode", "fill", "fillcolor")}
            line = {name: trace.line[name] for name in ("color", "width", "dash")}
            shared.add_scatter(**_xy_lists(np.round(_xy_pairs(trace) / fine) * fine), **style, line=line)
    # Labels name rows, and a set range may end at one.
    shared.layout.annotations = ()
    for axis, size in zip((shared.layout.xaxis, shared.layout.yaxis), step, strict=True):
        if axis.range:
            axis.range = [math.floor(axis.range[0] / size) * size, math.ceil(axis.range[1] / size) * size]
    return shared.update_layout(showlegend=False, hovermode=False)


def _xy_pairs(trace: go.Scatter) -> Floats:
    return np.column_stack([trace.x, trace.y]).astype(float)


def _xy_lists(pairs: Floats) -> dict[str, list[float]]:
    return {"x": pairs[:, 0].tolist(), "y": pairs[:, 1].tolist()}


def _cell_size(values: Floats, cells: int) -> float:
    """The size of one cell along an axis: a round number, so that the grid does not give away the extremes."""
    finite = values[np.isfinite(values)]
    span = float(np.ptp(finite)) if len(finite) else 0.0
    smallest_step = span / cells or 1.0
    unit = 10.0 ** math.floor(math.log10(smallest_step))
    return math.ceil(2 * smallest_step / unit) * unit / 2
