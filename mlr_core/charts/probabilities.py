"""The charts of a logistic model's own checks. One row's residual says little, so most show bands of rows."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.base.values import Floats
from mlr_core.charts import theme
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.model.checks import CheckName, curves
from mlr_core.model.checks.logistic import events
from mlr_core.model.checks.logistic.calibration import bands_of, reliability
from mlr_core.model.fitting.logistic_rows import LogisticRows
from mlr_core.model.printing import naming
from mlr_core.model.printing.document import Figure
from mlr_core.model.printing.quantity import Probability

_MOST_BARS = 10
_LONGEST_LEVEL = 26
_Z = 1.96
_WIDEST_EFFECT = 30
"""An effect that spans more log-odds, as of two inputs that cancel each other, would hide any bend."""


def figures_for(model: Model, name: CheckName, predictor: str | None, height: int) -> list[Figure]:
    """The charts of linearity, calibration or events, the main one first."""
    rows = model.rows
    assert isinstance(rows, LogisticRows)
    if name == "events":
        return [events_needed(model, height), *filter(None, [thinnest_levels(model, height)])]
    if name == "calibration":
        table = reliability(rows.actual, rows.predicted, rows.case_weights)
        return [calibration_chart(table, naming.event(model), height), predictions_by_outcome(model, height)]
    along = [] if predictor is None else [log_odds_along(rows, predictor, height)]
    return [binned_residuals(rows, height), *along]


def _band_count(rows: LogisticRows) -> int:
    """As many bands as leave each about fifteen of the rarer outcome, between 4 and 30."""
    rarer = min(rows.actual.sum(), (1 - rows.actual).sum())
    return int(np.clip(rarer // 15, 4, 30))


def _add_bands(chart: go.Figure, x: Floats, estimate: Floats, margin: Floats, counts: np.ndarray) -> None:
    table = pd.DataFrame({"estimate": estimate, "low": estimate - margin, "high": estimate + margin})
    table.index = pd.Index([text.count(int(count), "row") for count in counts])
    theme.add_intervals(chart, table, x, theme.BLUE, along="y", showlegend=False)


def binned_residuals(rows: LogisticRows, height: int) -> Figure:
    """The mean of actual less predicted in bands of the predicted probability, with what chance would give."""
    bands = bands_of(rows.predicted.round(10), _band_count(rows))
    weights = rows.case_weights
    totals = np.bincount(bands, weights)
    predicted = np.bincount(bands, weights * rows.predicted) / totals
    residuals = np.bincount(bands, weights * rows.actual) / totals - predicted
    margins = _Z * np.sqrt(np.bincount(bands, weights * rows.weights())) / totals
    chart = theme.figure("Binned residuals", "Predicted probability", "Actual less predicted", height=height)
    _add_bands(chart, predicted, residuals, margins, np.bincount(bands))
    theme.add_rule(chart, "y", 0, "dash")
    return Figure(chart, "Each dot is a band of rows. About 19 whiskers in 20 should cross zero, with no bow or S.")


def log_odds_along(rows: LogisticRows, name: str, height: int) -> Figure:
    """A predictor's effect on the log-odds as the model has it, and as bands of the rows show it."""
    along = curves.predictor(rows, name)
    kept = ~rows.separated
    values = along.values[kept]
    component = curves.component(rows, along.variable)[kept]
    component -= component.mean()
    is_swamped = not along.levels and np.ptp(component) > _WIDEST_EFFECT
    if is_swamped:
        component = np.zeros(len(values))
    variances = rows.root_weights[kept] ** 2
    bands = np.unique(values, return_inverse=True)[1] if along.levels else bands_of(values, _band_count(rows))
    information = np.bincount(bands, variances)
    partial = np.bincount(bands, variances * (component + rows.residuals[kept])) / information
    centres = np.bincount(bands, variances * values) / information
    margins = _Z * np.sqrt(np.bincount(bands, variances * rows.case_weights[kept])) / information
    axis = "Log-odds less the model's" if is_swamped else "Effect on the log-odds"
    chart = theme.figure(f"Log-odds along {name}", name, axis, height=height)
    _add_bands(chart, centres, partial, margins, np.bincount(bands))
    if along.levels:
        chart.update_xaxes(theme.named_ticks(along.levels, _LONGEST_LEVEL), zeroline=False, showgrid=False)
        return Figure(chart, "Each level's effect with its uncertainty, with the other terms held equal.")
    drawn = theme.thin(values, most=300)
    drawn = drawn[np.argsort(values[drawn])]
    theme.add_line(chart, values[drawn], component[drawn], colour=theme.GREEN, dash="dash")
    return Figure(chart, "With the other terms held equal, the bands of rows (blue) should follow the model (green).")


def calibration_chart(table: pd.DataFrame, event: str, height: int) -> Figure:
    """The observed share of events against the predicted probability, from a table of `reliability`."""
    chart = theme.figure(f"Calibration of {event}", "Predicted probability", "Observed share", height=height)
    chart.update_layout(xaxis_tickformat=Probability.tick_format, yaxis_tickformat=Probability.tick_format)
    reach = min(1.0, 1.05 * float(max(table.high.max(), table.predicted.max())))
    theme.add_line(chart, [0, reach], [0, reach], colour=theme.GREY, dash="dash")
    dots = table.rename(columns={"observed": "estimate"}).set_axis([text.count(rows, "row") for rows in table.rows])
    theme.add_intervals(chart, dots, table.predicted, theme.BLUE, along="y", showlegend=False)
    return Figure(chart, "Each dot is a band of rows with like predictions. Its whisker should cross the dashed line.")


def predictions_by_outcome(model: Model, height: int) -> Figure:
    """How the predicted probabilities are spread among the rows with the event, and among those without."""
    rows = model.rows
    edges = np.linspace(0, max(float(rows.predicted.max()), 1e-9), 21)
    chart = theme.figure("Predictions by outcome", "Predicted probability", "Share of the rows", height=height)
    for outcome, name, colour in ((0, "Without the event", theme.BLUE), (1, "With the event", theme.ORANGE)):
        counts, _ = np.histogram(rows.predicted[rows.actual == outcome], edges)
        middles = (edges[:-1] + edges[1:]) / 2
        theme.add_line(chart, middles, counts / counts.sum(), colour, name=name)
    return Figure(chart, "The less the two curves overlap, the better the model tells the outcomes apart.")


def events_needed(model: Model, height: int) -> Figure:
    """The rows with and without the event, beside the number of each that the coefficients call for."""
    counts = pd.Series(events.outcome_counts(model), ["With the event", "Without it"])
    needed = events.ENOUGH * max(events.slopes_in(model), 1)
    chart = theme.named_rows_figure(f"Rows by outcome: {naming.event(model)}", "Rows", counts.index, height)
    colours = [theme.BLUE if count >= needed else theme.AMBER for count in counts]
    theme.add_bars(chart, counts, [text.number(round(count)) for count in counts], colours)
    theme.add_rule(chart, "x", needed, "dash", theme.AMBER)
    chart.update_layout(xaxis_range=[0, 1.2 * max(needed, counts.max())])
    return Figure(chart, f"Both bars should pass the dashed line at {needed:,}: {events.ENOUGH} for each coefficient.")


def thinnest_levels(model: Model, height: int) -> Figure | None:
    """The levels with the fewest rows of their rarer outcome; None for a model without categories."""
    rows = model.rows
    design = model.own_design
    counts: dict[str, float] = {}
    for coding in (coding for coding in design.codings if coding.levels):
        levels = coded_values(design, coding, rows.block, rows.at).astype(np.intp)
        with_event = np.bincount(levels, rows.actual, len(coding.levels))
        rarer = np.minimum(with_event, np.bincount(levels, minlength=len(coding.levels)) - with_event)
        counts |= {f"{coding.variable.name}: {level}": count for level, count in zip(coding.levels, rarer, strict=True)}
    if not counts:
        return None
    shown = pd.Series(list(counts.values()), list(counts), dtype=float).nsmallest(_MOST_BARS)
    chart = theme.named_rows_figure("The thinnest levels", "Rows with the level's rarer outcome", shown.index, height)
    colours = [theme.BLUE if count >= events.TOO_FEW else theme.AMBER for count in shown]
    theme.add_bars(chart, shown, [text.number(count) for count in shown], colours)
    chart.update_layout(xaxis_range=[0, 1.2 * max(shown.max(), 1)])
    return Figure(chart, f"A level at 0 has no odds ratio, and one under {events.TOO_FEW} has only a rough one.")
