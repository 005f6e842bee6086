"""Charts of predictions: one split into contributions, several side by side, and many against the actual values."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlr_core.base import text
from mlr_core.charts import theme
from mlr_core.data import capabilities
from mlr_core.explaining.contributions import Contributions
from mlr_core.model.fitting import FitResult
from mlr_core.model.printing import display, naming
from mlr_core.model.printing.quantity import quantity_of
from mlr_core.questions.phrasing import phrases_for
from mlr_core.questions.trace import Trace

MOST_STEPS = 7
MOST_INPUTS = 10
_MOST_LARGE_POINTS = 500
"""Past this many points, they are drawn smaller."""


def waterfall(fit: FitResult, contributions: Contributions, values: Mapping[str, str]) -> go.Figure:
    """The steps from the typical case's prediction to this one's, an input at a time.

    `values` has each input's value in words.
    """
    quantity = quantity_of(fit)
    steps = [(f"{fit.labels.name(name)} = {values[name]}", amount) for name, amount in contributions.amounts.items()]
    if len(steps) > MOST_STEPS:
        rest = steps[MOST_STEPS - 1 :]
        steps[MOST_STEPS - 1 :] = [(f"{len(rest)} more inputs", sum(amount for _, amount in rest))]
    amounts = np.array([amount for _, amount in steps])
    ends = contributions.typical + np.cumsum([0, *amounts])
    names = ["Typical case", *(label for label, _ in steps), "This case"]
    chart = theme.named_rows_figure("What each input contributes", quantity.axis, names)
    words = list(map(phrases_for(fit).contribution, amounts.tolist()))
    typical, predicted = (quantity.figure(end, cents=False) for end in (contributions.typical, contributions.predicted))
    chart.add_bar(
        x=amounts,
        y=np.arange(1, len(steps) + 1),
        base=ends[:-1],
        orientation="h",
        width=0.6,
        marker_color=[theme.BLUE if amount > 0 else theme.ORANGE for amount in amounts],
        hovertext=[
            f"{text.for_plotly(label)}: {amount_text}" for (label, _), amount_text in zip(steps, words, strict=True)
        ],
        hoverinfo="text",
    )
    links = np.arange(len(ends))[:, None] + [0, 1, np.nan]
    theme.add_line(chart, ends.repeat(3), links.ravel(), theme.GREY, line_width=1)
    chart.add_scatter(
        x=[contributions.typical, *np.maximum(ends[:-1], ends[1:]), contributions.predicted],
        y=list(range(len(steps) + 2)),
        text=[f"  {label}" for label in (typical, *words, f"<b>{predicted}</b>")],
        mode="markers+text",
        textposition="middle right",
        marker={"color": theme.GREY, "size": [10, *[0] * len(steps), 10], "symbol": "diamond", "opacity": 1},
        cliponaxis=False,
        hoverinfo="skip",
    )
    span = float(np.ptp(ends)) or abs(contributions.typical) or 1.0
    chart.update_xaxes(range=[ends.min() - 0.05 * span, ends.max() + 0.22 * span], zeroline=False)
    return chart.update_layout(margin_t=40, xaxis_tickformat=quantity.tick_format)


def profile_chart(fit: FitResult, traces: Mapping[str, Trace], predicted: float) -> go.Figure:
    """How far one case's prediction moves along each input, as bars around that prediction, the longest first."""
    known = {name: trace.predicted[np.isfinite(trace.predicted)] for name, trace in traces.items()}
    spans = {name: (values.min(), np.ptp(values)) for name, values in known.items() if len(values)}
    names = sorted(spans, key=lambda name: -spans[name][1])[:MOST_INPUTS]
    quantity = quantity_of(fit)
    title = "How far each input can move the prediction"
    chart = theme.named_rows_figure(title, quantity.axis, map(fit.labels.name, names))
    chart.update_xaxes(tickformat=quantity.tick_format)
    starts, lengths = ([spans[name][place] for name in names] for place in (0, 1))
    places = list(range(len(names)))
    chart.add_bar(
        x=lengths, y=places, base=starts, orientation="h", width=0.6, marker_color=theme.BLUE, hoverinfo="skip"
    )
    theme.add_rule(chart, "x", predicted, "dash", theme.ORANGE)
    return theme.subtitle(chart, f"Dashed: this case, at {quantity.figure(predicted, cents=False)}.").update_layout(
        margin_t=70
    )


def errors_chart(fit: FitResult, errors: pd.DataFrame, by: str) -> go.Figure:
    """A bar for each group's typical miss, with that of all rows in grey. `errors` is as `errors_by` gives it."""
    if fit.family.gives_probabilities:
        return _shares_chart(fit, errors, by)
    chart = theme.named_rows_figure(f"Typical miss by {by}", quantity_of(fit).axis, errors.index)
    colours = [theme.GREY, *[theme.BLUE] * (len(errors) - 1)]
    theme.add_bars(chart, errors.rmse, [text.number(miss, 3) for miss in errors.rmse], colours)
    return chart.update_layout(xaxis_range=[0, 1.18 * errors.rmse.max()], margin_t=45)


def _shares_chart(fit: FitResult, errors: pd.DataFrame, by: str) -> go.Figure:
    """Each group's share of events, beside the mean of its predicted probabilities."""
    axis = f"Share with {naming.event(fit)}"
    chart = theme.named_rows_figure(f"Observed and predicted by {by}", axis, errors.index, 160 + 24 * len(errors))
    places = list(range(len(errors)))
    for name, colour, symbol in (("observed", theme.BLUE, "circle"), ("predicted", theme.ORANGE, "diamond")):
        marker = {"color": colour, "size": 10, "symbol": symbol, "opacity": 0.8}
        chart.add_scatter(
            x=errors[name], y=places, mode="markers", marker=marker, name=name.title(), hoverinfo="x+name"
        )
    return chart.update_layout(showlegend=True, xaxis_tickformat=quantity_of(fit).tick_format)


def scenarios_chart(fit: FitResult, names: Sequence[str], predictions: pd.DataFrame) -> go.Figure:
    """Each scenario's prediction inside its intervals."""
    quantity = quantity_of(fit)
    chart = theme.named_rows_figure("Scenarios side by side", quantity.axis, names)
    chart.update_xaxes(tickformat=quantity.tick_format)
    places = np.arange(len(names))
    intervals = [("One case", "", 4, 0.45), (display.centre(fit).title(), "mean_", 12, 0.7)]
    if not capabilities.supports("case_interval", fit):
        intervals = [(f"{display.confidence_label(fit)} interval", "mean_", 12, 0.7)]
    for name, prefix, width, opacity in intervals:
        ends = predictions[[f"{prefix}low", f"{prefix}high"]].assign(gap=np.nan).to_numpy().ravel()
        colour = theme.faded(theme.BLUE, opacity)
        theme.add_line(chart, ends, places.repeat(3), colour, line_width=width, name=name, hoverinfo="x+name")
    dot = {"name": "Prediction", "mode": "markers", "marker": {"color": theme.ORANGE, "size": 11, "symbol": "diamond"}}
    chart.add_scatter(x=predictions.predicted, y=places, **dot, hoverinfo="x")
    return chart.update_layout(showlegend=True, xaxis_zeroline=False)


def actual_against_predicted(compared: pd.DataFrame, target: str) -> go.Figure:
    """Actual against predicted values, with the rows outside their intervals in orange.

    `compared` holds the columns actual, predicted and any low and high, by row number.
    """
    chart = theme.figure("Actual against predicted", f"Predicted {target}", f"Actual {target}", height=400)
    rows = compared.reindex(columns=["actual", "predicted", "low", "high"])
    rows = rows[np.isfinite(rows.actual) & np.isfinite(rows.predicted)]
    missed = (rows.actual < rows.low) | (rows.actual > rows.high)
    shown = theme.thin(rows.predicted, rows.actual)
    for name, colour, in_group in (("Inside its interval", theme.BLUE, ~missed), ("Outside", theme.ORANGE, missed)):
        drawn = rows.iloc[shown][in_group.iloc[shown]]
        label = name if rows.low.notna().all() or colour == theme.ORANGE else "Rows"
        theme.add_points(chart, drawn.predicted, drawn.actual, drawn.index, name=label, colour=colour, most=len(shown))
    if len(shown) > _MOST_LARGE_POINTS:
        chart.update_traces(marker_size=4)
    ends = [rows[["actual", "predicted"]].min(axis=None), rows[["actual", "predicted"]].max(axis=None)]
    theme.add_line(chart, ends, ends, theme.GREY, "dash", name="Perfect")
    if len(shown) < len(rows):
        theme.note_thinning(chart, len(shown), len(rows)).update_layout(margin_t=80)
    return chart
