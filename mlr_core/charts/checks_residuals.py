"""Residuals against the fitted values, a predictor, the normal curve and the order of the rows."""

import math
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import plotly.graph_objects as go

from mlr_core.charts import theme
from mlr_core.checks import curves, independence
from mlr_core.checks.normality import normal_scores
from mlr_core.model import Model
from mlr_core.values import Floats, numbers_of

HEIGHT = 320
_MOST_LAGS = 30
_LONGEST_LEVEL = 26


class Picture(NamedTuple):
    figure: go.Figure
    how_to_read: str


def residuals_against_fitted(model: Model) -> Picture:
    rows = model.rows
    chart = theme.figure("Residuals against fitted values", _fitted_title(model), _residual_title(model), height=HEIGHT)
    theme.add_points(chart, rows.fitted, rows.weighted_residuals, rows.numbers)
    add_line(chart, *curves.smooth(_fitted(model), rows.weighted_residuals))
    return Picture(chart, "The orange smoother should run flat along zero. A bow or an S is a curve the model misses.")


def partial_residuals(model: Model, name: str) -> Picture:
    """`name` is one of `curves.predictors_of(model.rows)`."""
    along = curves.predictor(model.rows, name)
    component = curves.component(model.rows, along.variable)
    partial = component + model.rows.residuals
    chart = theme.figure(f"Partial residuals of {name}", name, f"Effect on {model.target.name}", height=HEIGHT)
    _add_rows(chart, model, along, partial)
    if along.levels:
        add_line(chart, *_steps(*curves.binned(along.values, component)[:2]))
        return Picture(chart, "Each level's effect (orange) among its rows, with the other terms held equal.")
    some = theme.thin(along.values, most=300)
    some = some[np.argsort(along.values[some])]
    add_line(chart, along.values[some], component[some], colour=theme.GREEN, dash="dash")
    add_line(chart, *curves.smooth(along.values, partial))
    return Picture(chart, "With the other terms held equal, the data (orange) should follow the model (green).")


def cone(model: Model, name: str | None = None) -> Picture:
    """Against the fitted values, or one of `curves.predictors_of(model.rows)`."""
    residuals = model.rows.weighted_residuals
    along = None if name is None else curves.predictor(model.rows, name)
    title = f"Spread of the residuals along {name or 'the fitted values'}"
    chart = theme.figure(title, name or _fitted_title(model), _residual_title(model), height=HEIGHT)
    by_level = along is not None and bool(along.levels)
    at, low, high = curves.envelope(_fitted(model) if along is None else along.values, residuals, by_level)
    if along is None:
        theme.add_points(chart, model.rows.fitted, residuals, model.rows.numbers)
    else:
        _add_rows(chart, model, along, residuals)
    if not by_level:
        theme.add_band(chart, at, low, high, theme.ORANGE)
    for edge in (low, high):
        add_line(chart, *(_steps(at, edge) if by_level else (at, edge)))
    wanted = "be as far apart in every level" if by_level else "stay equally far apart: no cone"
    return Picture(chart, f"The orange lines, two standard deviations each way, should {wanted}.")


def qq(model: Model) -> Picture:
    scaled = _scaled(model)
    order = np.argsort(scaled)
    chart = theme.figure("Normal Q-Q plot", "Expected if normal", "Standardised residual", height=HEIGHT)
    at, low, high = curves.normal_band(len(scaled))
    theme.add_band(chart, at, low, high, theme.GREY)
    add_line(chart, at[[0, -1]], at[[0, -1]], colour=theme.GREY, dash="dash")
    theme.add_points(chart, normal_scores(len(scaled)), scaled[order], model.rows.numbers[order])
    return Picture(chart, "Normal residuals follow the line, most within the 95% band. A curled end is a long tail.")


def histogram(model: Model) -> Picture:
    residuals = model.rows.weighted_residuals
    mean, spread = residuals.mean(), residuals.std() or 1
    bins = int(np.clip(3 * len(residuals) ** (1 / 3), 5, 100))
    counts, edges = np.histogram((residuals - mean) / spread, bins)
    width = edges[1] - edges[0]
    chart = theme.figure("Histogram of the residuals", _residual_title(model), "Rows", height=HEIGHT)
    middles, marker = mean + spread * (edges[:-1] + width / 2), {"color": theme.faded(theme.BLUE, 0.7)}
    chart.add_bar(x=middles, y=counts, marker=marker, hovertemplate="%{y:,} rows near %{x}<extra></extra>")
    z = np.linspace(-3.5, 3.5, 100)
    add_line(chart, mean + spread * z, len(residuals) * width * np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi))
    chart.update_layout(bargap=0.05, showlegend=False)
    return Picture(chart, "The bars should roughly fill the orange normal curve, with one peak and even tails.")


def residuals_in_order(model: Model) -> Picture:
    rows, name = model.rows, model.choices.preparing.order
    order = independence.order_in(rows, name)
    column = rows.numbers.to_series() if name is None else rows.column(name)
    residuals, title = rows.weighted_residuals[order], name or "Row"
    if column.dtype.kind in "fiuM":
        x, shown = numbers_of(column)[order], column.to_numpy()[order]
    else:
        x = shown = np.arange(1.0, len(residuals) + 1)
        title = f"Place in order of {name}"
    heading = "Residuals in file order" if name is None else f"Residuals in order of {name}"
    chart = theme.figure(heading, title, _residual_title(model), height=HEIGHT)
    joined: dict[str, Any] = {"mode": "lines+markers", "line": {"width": 1, "color": theme.faded(theme.BLUE, 0.4)}}
    theme.add_points(chart, shown, residuals, rows.numbers[order], **(joined if len(x) <= 1000 else {}))
    at, trend = curves.smooth(x, residuals)
    add_line(chart, (at * 86_400).astype("datetime64[s]") if column.dtype.kind == "M" else at, trend)
    return Picture(chart, "There should be no pattern: no drift, no waves and no long runs on one side of zero.")


def autocorrelation(model: Model) -> Picture:
    residuals = model.rows.weighted_residuals[independence.order_in(model.rows, model.choices.preparing.order)]
    lags = np.arange(1, min(_MOST_LAGS, max(1, model.n // 4)) + 1)
    values, chance = independence.autocorrelations(residuals, len(lags)), 1.96 / math.sqrt(model.n)
    chart = theme.figure("Autocorrelation of the residuals", "Rows apart", "Correlation", height=HEIGHT)
    theme.add_band(chart, np.array([0.5, len(lags) + 0.5]), np.full(2, -chance), np.full(2, chance), theme.GREY)
    hover = "%{x} apart: %{y:.3f}<extra></extra>"
    chart.add_bar(x=lags, y=values, width=0.5, marker_color=theme.BLUE, hovertemplate=hover, showlegend=False)
    # Never so close up that a trifle looks large.
    reach = 1.1 * max(0.3, chance, np.abs(values).max())
    chart.update_layout(yaxis_range=[-reach, reach], xaxis_dtick=1 if len(lags) <= 12 else 5)
    return Picture(chart, "Chance alone keeps 19 bars in 20 within the grey band. Tall bars at the left matter most.")


def add_line(
    chart: go.Figure, x: npt.ArrayLike, y: npt.ArrayLike, colour: str = theme.ORANGE, dash: str = "solid"
) -> None:
    """Drawn the way the chart's points are, since WebGL points would cover an SVG line."""
    kind = go.Scattergl if any(trace.type == "scattergl" for trace in chart.data) else go.Scatter
    line = {"color": colour, "width": 2.5 if dash == "solid" else 2, "dash": dash}
    chart.add_trace(kind(x=x, y=y, mode="lines", line=line, hoverinfo="skip", showlegend=False))


def _add_rows(chart: go.Figure, model: Model, along: curves.Predictor, y: Floats) -> None:
    if not along.levels:
        theme.add_points(chart, along.values, y, model.rows.numbers)
        return
    jittered = along.values + np.random.default_rng(0).uniform(-0.25, 0.25, len(y))
    theme.add_points(chart, jittered, y, model.rows.numbers, hovertemplate="Row %{customdata:,}: %{y}<extra></extra>")
    chart.update_xaxes(theme.named_ticks(along.levels, _LONGEST_LEVEL), zeroline=False, showgrid=False)


def _steps(at: Floats, heights: Floats) -> tuple[Floats, Floats]:
    """A short level line for each level of a category."""
    return (at[:, None] + [-0.38, 0.38, np.nan]).ravel(), heights.repeat(3)


def _fitted(model: Model) -> Floats:
    """Without the last digits, in which the rows of one group differ."""
    actual, fitted = model.rows.actual, model.rows.fitted
    return np.asarray(actual[0] + np.round((fitted - actual[0]) / np.ptp(actual), 9) * np.ptp(actual))


def _scaled(model: Model) -> Floats:
    residuals = model.rows.weighted_residuals
    return np.asarray((residuals - residuals.mean()) / (residuals.std() or 1))


def _fitted_title(model: Model) -> str:
    return f"Fitted {model.labels.variable(model.target, unit=True)}"


def _residual_title(model: Model) -> str:
    return "Weighted residual" if model.design.weights else "Residual"
