"""Axes that run along years, whose ticks and hover labels must not read 2,006.5."""

import numpy as np
import plotly.graph_objects as go

from mlr_core.base import text

TICK_FORMAT = ".10~r"
_UNGROUPED = {"tickformat": TICK_FORMAT, "hoverformat": ".7~r"}


def with_plain_years(chart: go.Figure) -> go.Figure:
    """Drop the thousands separator on each axis that holds years. The chart itself is changed, and returned."""
    seen = set()
    for trace in chart.data:
        for side in ("x", "y"):
            name = _axis_name(trace, side)
            if name in seen or side not in trace or trace[side] is None:
                continue
            values = np.asarray(trace[side])
            if values.dtype.kind not in "fiu" or not np.isfinite(values).any():
                continue
            seen.add(name)  # an axis is judged by the first numbers on it
            low = np.floor(np.nanmin(values))
            high = np.ceil(np.nanmax(values))
            if high < text.YEARS.start or high >= text.YEARS.stop:
                continue
            axis = chart.layout[name]
            if text.holds_years(axis.title.text or "", low, high) and not axis.tickformat:
                axis.update(_UNGROUPED)
    return chart


def _axis_name(trace: go.Scatter, side: str) -> str:
    """The path of a trace's axis in the layout, such as "xaxis2"."""
    if "scene" in trace:
        return f"{trace.scene or 'scene'}.{side}axis"
    reference = getattr(trace, f"{side}axis", None)
    return f"{side}axis{(reference or side)[1:]}"
