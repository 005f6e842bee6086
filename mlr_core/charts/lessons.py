"""The charts of the Learn page."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlr_core.analysis.model import Model
from mlr_core.charts import theme
from mlr_core.charts.checks import HEIGHT
from mlr_core.charts.theme import add_line
from mlr_core.lessons import dummies, p_values
from mlr_core.model.checks import CheckName
from mlr_core.model.fitting.gradient import Descent

_MOST_LOSSES = 500


def quartet_chart(name: str, model: Model) -> go.Figure:
    """One set of Anscombe's quartet with its fitted line, on the axes that all four share."""
    chart = theme.figure(f"Set {name}", "x", "y", height=210)
    theme.add_points(chart, model.rows.column("x"), model.rows.actual, model.rows.numbers)
    ends = pd.DataFrame({"x": [2.0, 20.0]})
    add_line(chart, ends.x, model.predict(ends).predicted)
    return chart.update_layout(xaxis_range=[2, 20], yaxis_range=[2, 14], margin_t=36)


def exhibit_chart(name: CheckName, model: Model) -> go.Figure:
    """The data with its fitted line and prediction band; for collinearity, one predictor against the other."""
    rows = model.rows
    x = rows.column("x")
    if name == "collinearity":
        chart = theme.figure("The two predictors", "x", "other", height=HEIGHT)
        theme.add_points(chart, x, rows.column("other"), rows.numbers)
        return chart.update_layout(yaxis_range=[-3, 13])
    chart = theme.figure("The data, the fitted line and its 95% prediction band", "x", "y", height=HEIGHT)
    along = pd.DataFrame({"x": np.linspace(0, x.max(), 20)})
    line = model.predict(along)
    theme.add_points(chart, x, rows.actual, rows.numbers)
    add_line(chart, along.x, line.predicted)
    for edge in (line.low, line.high):
        add_line(chart, along.x, edge, dash="dash")
    if name == "outliers":
        dragged = {"marker_color": theme.RED, "marker_size": 12}
        theme.add_points(chart, x[-1:], rows.actual[-1:], rows.numbers[-1:], **dragged)  # type: ignore[arg-type]
        return chart.update_layout(xaxis_range=[-1, 23], yaxis_range=[-15, 55])
    return chart.update_layout(yaxis_range=[-2, 50] if name == "linearity" else [0, 42])


def cities_chart(coded: dummies.DummyCoding) -> go.Figure:
    """The salaries with a line for each city.

    The lines come from the coefficients as they stand, so they would move if the predictions did.
    """
    chart = theme.figure("One line for each city", "Years of experience", "Salary (thousands)", height=340)
    data = dummies.salaries().assign(predicted=coded.predicted).sort_values(dummies.YEARS)
    for (city, rows), colour in zip(data.groupby(dummies.CITY), theme.PALETTE, strict=False):
        theme.add_points(chart, rows[dummies.YEARS], rows[dummies.SALARY], name=str(city), colour=colour)
        add_line(chart, rows[dummies.YEARS], rows.predicted, colour)
    return chart


def p_values_chart(p: pd.Series) -> go.Figure:
    """The p-value of each column of noise, with the significant ones in red."""
    chart = theme.figure("The p-value of each column of noise", "Column", "p-value", height=270)
    places = np.arange(1, len(p) + 1)
    is_significant = (p < p_values.LEVEL).to_numpy()
    chart.add_hrect(0, p_values.LEVEL, fillcolor=theme.faded(theme.RED), line_width=0, layer="below")
    for name, colour, part in (
        ("p ≥ 0.05", theme.BLUE, ~is_significant),
        ("p < 0.05: “significant”", theme.RED, is_significant),
    ):
        hover = "x%{x}: p = %{y:.3f}<extra></extra>"
        theme.add_points(chart, places[part], p[part], name=name, colour=colour, marker_size=10, hovertemplate=hover)
    chart.update_xaxes(range=[0, len(p) + 1], dtick=1 if len(p) <= 20 else 5, showgrid=False, zeroline=False)
    chart.update_yaxes(range=[-0.04, 1.04], tickvals=[0.05, 0.25, 0.5, 0.75, 1], zeroline=False)
    return chart.update_layout(showlegend=True)


def loss_chart(descent: Descent) -> go.Figure:
    """The loss at each iteration of gradient descent, above that of the exact solution."""
    diverged = descent.outcome == "diverged"
    axis = "Training MSE (log scale)" if diverged else "Training MSE"
    chart = theme.figure("The loss at each iteration", "Iteration", axis, height=340)
    # The early steps are where the curve bends, so they are all kept.
    steps = np.unique(np.geomspace(1, descent.steps + 1, _MOST_LOSSES).round().astype(int)) - 1
    colour = theme.RED if diverged else theme.BLUE
    mode = "lines+markers" if descent.steps <= 50 else "lines"
    hover = "Iteration %{x:,}: %{y}<extra></extra>"
    add_line(chart, steps, descent.losses[steps], colour, mode=mode, name="Gradient descent", hovertemplate=hover)
    least = [descent.least_loss] * 2
    hover = "The least possible: %{y}<extra></extra>"
    add_line(chart, [0, descent.steps], least, theme.GREY, "dash", name="Exact solution", hovertemplate=hover)
    return chart.update_yaxes(type="log" if diverged else "linear", rangemode="tozero")
