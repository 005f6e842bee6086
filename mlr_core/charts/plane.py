"""The regression plane in three dimensions."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlr_core.base import text
from mlr_core.base.values import Floats
from mlr_core.charts import theme
from mlr_core.lessons.plane import Plane

MOST_POINTS = 400
_FEW_POINTS = 150
_LABELS = "#7a8498"
"""WebGL draws the axes, out of reach of the page's theme; this reads on light and dark."""


def plane_chart(plane: Plane, height: int = 520) -> go.Figure:
    """The surface, the rows and their residual stems."""
    model, surface = plane.model, plane.surface()
    points = plane.points(theme.thin(*plane.floor(), model.rows.residuals, most=MOST_POINTS))
    adjusted, few = len(plane.inputs) > 2, len(points) <= _FEW_POINTS
    x, y, z = (text.for_plotly(name) for name in (plane.x.name, plane.y.name, model.target.column))
    where = f"{x}: %{{x}}<br>{y}: %{{y}}<br>"
    moved = "<br>Adjusted: %{z}" if adjusted else ""
    chart = theme.figure(f"{model.target.column} over {plane.x.name} and {plane.y.name}", height=height)
    mesh = {"show": True, "color": theme.faded(theme.BLUE, 0.7), "highlight": False}
    chart.add_surface(
        x=surface.x,
        y=surface.y,
        z=surface.predicted,
        colorscale=[[0, theme.BLUE], [1, theme.BLUE]],
        opacity=0.35,
        showscale=False,
        contours={"x": mesh, "y": mesh, "z": {"highlight": False}},
        hovertemplate=f"{where}Predicted: %{{z}}<extra></extra>",
    )
    above = points.adjusted >= points.surface
    for name, colour, part in (("Above", theme.GREEN, points[above]), ("Below", theme.PURPLE, points[~above])):
        _add_stems(chart, part, colour, width=3 if few else 1)
        chart.add_scatter3d(
            x=part.x,
            y=part.y,
            z=part.adjusted,
            customdata=list(zip(part.index.tolist(), map(text.number, part.actual), strict=True)),
            mode="markers",
            name=f"{name} the model",
            marker={"color": colour, "size": 3 if few else 2},
            hovertemplate=f"Row %{{customdata[0]:,}}<br>{where}{z}: %{{customdata[1]}}{moved}<extra></extra>",
        )
    if len(points) < model.n:
        theme.note_thinning(chart, len(points), model.n)
    upright = f"{model.target.column}, adjusted" if adjusted else model.target.column
    scene = {
        "xaxis": _axis(plane.x.name, surface.x),
        "yaxis": _axis(plane.y.name, surface.y),
        "zaxis": _axis(upright, np.append(surface.predicted, points.adjusted)),
        "aspectratio": {"x": 1.4, "y": 1.2, "z": 0.95},
        "camera": {"eye": {"x": -0.75, "y": -1.95, "z": 0.4}, "center": {"z": -0.14}},
    }
    return chart.update_layout(scene=scene, margin={"l": 0, "r": 0, "b": 0}, legend_itemsizing="constant")


def with_marker(chart: go.Figure, plane: Plane, x: float, y: float) -> go.Figure:
    """A copy that traces a prediction: in from both axes along the floor, then up to the surface."""
    marked, scene = go.Figure(chart), chart.layout.scene
    left, front, floor = (axis.range[0] for axis in (scene.xaxis, scene.yaxis, scene.zaxis))
    top = float(plane.height(np.array([x]), np.array([y]))[0])
    marked.add_scatter3d(x=[left, x, x], y=[y, y, front], z=[floor] * 3, **_line(theme.ORANGE, 4))
    marked.add_scatter3d(x=[x, x], y=[y, y], z=[floor, top], **_line(theme.ORANGE, 7))
    dot = {"name": "Prediction", "mode": "markers", "marker": {"color": theme.ORANGE, "size": 7, "symbol": "diamond"}}
    return marked.add_scatter3d(x=[x], y=[y], z=[top], **dot, hovertemplate="Predicted: %{z}<extra></extra>")


def _add_stems(chart: go.Figure, points: pd.DataFrame, colour: str, width: int) -> None:
    """One trace, with a gap after each stem."""
    gaps = np.full(len(points), np.nan)
    ends = {"x": (points.x, points.x), "y": (points.y, points.y), "z": (points.surface, points.adjusted)}
    lines = {axis: np.column_stack([*pair, gaps]).ravel() for axis, pair in ends.items()}
    chart.add_scatter3d(**lines, **_line(colour, width))


def _line(colour: str, width: int) -> dict[str, Any]:
    return {"mode": "lines", "line": {"color": colour, "width": width}, "hoverinfo": "skip", "showlegend": False}


def _axis(title: str, values: Floats) -> dict[str, Any]:
    finite = values[np.isfinite(values)]
    margin = 0.03 * (np.ptp(finite) or 1)
    return theme.SPACE_AXIS | {
        # Titles in three dimensions obey tags but know no entities, so escaping would show.
        "title": {"text": title.replace("<", "＜").replace(">", "＞"), "font": {"size": 14, "color": _LABELS}},
        "range": [float(finite.min() - margin), float(finite.max() + margin)],
        "nticks": 6,
        # Titles do not make way for long ticks here.
        **({"tickformat": "~s", "hoverformat": ",.0f"} if np.ptp(finite) >= 10_000 else {}),
        "tickfont": {"size": 12, "color": _LABELS},
        "gridcolor": theme.GREY,
        "gridwidth": 1,
        "zeroline": False,
        "showspikes": False,
    }
