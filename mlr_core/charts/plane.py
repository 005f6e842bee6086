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
_LABEL_COLOUR = "#7a8498"
"""The colour of the axes' text. WebGL draws it out of reach of the page's theme, so it must suit light and dark."""


def plane_chart(plane: Plane, height: int = 520) -> go.Figure:
    """The model's surface in three dimensions, with the rows as points and their residuals as stems."""
    model = plane.model
    surface = plane.surface()
    points = plane.points(theme.thin(*plane.floor(), model.rows.residuals, most=MOST_POINTS))
    is_adjusted = len(plane.inputs) > 2
    has_few_points = len(points) <= _FEW_POINTS
    x, y, z = (text.for_plotly(name) for name in (plane.x.name, plane.y.name, model.target.column))
    position_hover = f"{x}: %{{x}}<br>{y}: %{{y}}<br>"
    adjusted_hover = "<br>Adjusted: %{z}" if is_adjusted else ""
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
        hovertemplate=f"{position_hover}Predicted: %{{z}}<extra></extra>",
    )
    point_hover = f"Row %{{customdata[0]:,}}<br>{position_hover}{z}: %{{customdata[1]}}{adjusted_hover}<extra></extra>"
    above = points.adjusted >= points.surface
    for name, colour, part in (("Above", theme.GREEN, points[above]), ("Below", theme.PURPLE, points[~above])):
        _add_stems(chart, part, colour, width=3 if has_few_points else 1)
        chart.add_scatter3d(
            x=part.x,
            y=part.y,
            z=part.adjusted,
            customdata=list(zip(part.index.tolist(), map(text.number, part.actual), strict=True)),
            mode="markers",
            name=f"{name} the model",
            marker={"color": colour, "size": 3 if has_few_points else 2},
            hovertemplate=point_hover,
        )
    if len(points) < model.n:
        theme.note_thinning(chart, len(points), model.n)
    z_title = f"{model.target.column}, adjusted" if is_adjusted else model.target.column
    scene = {
        "xaxis": _axis(plane.x.name, surface.x),
        "yaxis": _axis(plane.y.name, surface.y),
        "zaxis": _axis(z_title, np.append(surface.predicted, points.adjusted)),
        "aspectratio": {"x": 1.4, "y": 1.2, "z": 0.95},
        "camera": {"eye": {"x": -0.75, "y": -1.95, "z": 0.4}, "center": {"z": -0.14}},
    }
    return chart.update_layout(scene=scene, margin={"l": 0, "r": 0, "b": 0}, legend_itemsizing="constant")


def with_marker(chart: go.Figure, plane: Plane, x: float, y: float) -> go.Figure:
    """A copy of the chart that traces a prediction: in from both axes along the floor, then up to the surface."""
    marked = go.Figure(chart)
    scene = chart.layout.scene
    left, front, floor = (axis.range[0] for axis in (scene.xaxis, scene.yaxis, scene.zaxis))
    top = float(plane.height(np.array([x]), np.array([y]))[0])
    marked.add_scatter3d(x=[left, x, x], y=[y, y, front], z=[floor] * 3, **_line(theme.ORANGE, 4))
    marked.add_scatter3d(x=[x, x], y=[y, y], z=[floor, top], **_line(theme.ORANGE, 7))
    dot = {"name": "Prediction", "mode": "markers", "marker": {"color": theme.ORANGE, "size": 7, "symbol": "diamond"}}
    return marked.add_scatter3d(x=[x], y=[y], z=[top], **dot, hovertemplate="Predicted: %{z}<extra></extra>")


def _add_stems(chart: go.Figure, points: pd.DataFrame, colour: str, width: int) -> None:
    """Add a vertical line from the surface to each point, as one trace with a gap after each stem."""
    gaps = np.full(len(points), np.nan)
    ends = {"x": (points.x, points.x), "y": (points.y, points.y), "z": (points.surface, points.adjusted)}
    lines = {axis: np.column_stack([*pair, gaps]).ravel() for axis, pair in ends.items()}
    chart.add_scatter3d(**lines, **_line(colour, width))


def _line(colour: str, width: int) -> dict[str, Any]:
    return {"mode": "lines", "line": {"color": colour, "width": width}, "hoverinfo": "skip", "showlegend": False}


def _axis(title: str, values: Floats) -> dict[str, Any]:
    """The layout of an axis in three dimensions that spans these values."""
    finite = values[np.isfinite(values)]
    margin = 0.03 * (np.ptp(finite) or 1)
    # Titles in three dimensions do not make way for long ticks.
    short_ticks = {"tickformat": "~s", "hoverformat": ",.0f"} if np.ptp(finite) >= 10_000 else {}
    return theme.SPACE_AXIS | {
        # Titles in three dimensions obey tags but know no entities, so escaping would show.
        "title": {"text": title.replace("<", "＜").replace(">", "＞"), "font": {"size": 14, "color": _LABEL_COLOUR}},
        "range": [float(finite.min() - margin), float(finite.max() + margin)],
        "nticks": 6,
        **short_ticks,
        "tickfont": {"size": 12, "color": _LABEL_COLOUR},
        "gridcolor": theme.GREY,
        "gridwidth": 1,
        "zeroline": False,
        "showspikes": False,
    }
