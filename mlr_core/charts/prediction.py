"""A prediction taken apart, several side by side, and many against what happened."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlr_core.base import text
from mlr_core.charts import theme
from mlr_core.explaining.contributions import Contributions

MOST_STEPS = 7
_CROWD = 500


def waterfall(found: Contributions, values: Mapping[str, str], target: str) -> go.Figure:
    """From the typical case to this one, an input at a time. `values` has each input's value in words."""
    steps = [(f"{name} = {values[name]}", amount) for name, amount in found.amounts.items()]
    if len(steps) > MOST_STEPS:
        rest = steps[MOST_STEPS - 1 :]
        steps[MOST_STEPS - 1 :] = [(f"{len(rest)} more inputs", sum(amount for _, amount in rest))]
    amounts = np.array([amount for _, amount in steps])
    ends = found.typical + np.cumsum([0, *amounts])
    names = ["Typical case", *(label for label, _ in steps), "This case"]
    chart = theme.by_name("What each input contributes", target, names)
    words = [f"{'+' if amount > 0 else ''}{text.number(amount)}" for amount in amounts.tolist()]
    chart.add_bar(
        x=amounts,
        y=np.arange(1, len(steps) + 1),
        base=ends[:-1],
        orientation="h",
        width=0.6,
        marker_color=[theme.BLUE if amount > 0 else theme.ORANGE for amount in amounts],
        hovertext=[f"{text.for_plotly(label)}: {said}" for (label, _), said in zip(steps, words, strict=True)],
        hoverinfo="text",
    )
    links = np.arange(len(ends))[:, None] + [0, 1, np.nan]
    theme.add_line(chart, ends.repeat(3), links.ravel(), theme.GREY, line_width=1)
    chart.add_scatter(
        x=[found.typical, *np.maximum(ends[:-1], ends[1:]), found.predicted],
        y=list(range(len(steps) + 2)),
        text=[f"  {each}" for each in (text.number(found.typical), *words, f"<b>{text.number(found.predicted)}</b>")],
        mode="markers+text",
        textposition="middle right",
        marker={"color": theme.GREY, "size": [10, *[0] * len(steps), 10], "symbol": "diamond", "opacity": 1},
        cliponaxis=False,
        hoverinfo="skip",
    )
    span = float(np.ptp(ends)) or abs(found.typical) or 1.0
    chart.update_xaxes(range=[ends.min() - 0.05 * span, ends.max() + 0.22 * span], zeroline=False)
    return chart.update_layout(margin_t=40)


def scenarios_chart(names: Sequence[str], predictions: pd.DataFrame, target: str, centre: str) -> go.Figure:
    """Each scenario's prediction inside both its intervals. `centre` is 'mean' or 'median'."""
    chart = theme.by_name("Scenarios side by side", target, names)
    places, intervals = np.arange(len(names)), (("One case", "", 4, 0.45), (centre.title(), "mean_", 12, 0.7))
    for name, of, width, opacity in intervals:
        ends = predictions[[f"{of}low", f"{of}high"]].assign(gap=np.nan).to_numpy().ravel()
        colour = theme.faded(theme.BLUE, opacity)
        theme.add_line(chart, ends, places.repeat(3), colour, line_width=width, name=name, hoverinfo="x+name")
    dot = {"name": "Prediction", "mode": "markers", "marker": {"color": theme.ORANGE, "size": 11, "symbol": "diamond"}}
    chart.add_scatter(x=predictions.predicted, y=places, **dot, hoverinfo="x")
    return chart.update_layout(showlegend=True, xaxis_zeroline=False)


def actual_against_predicted(compared: pd.DataFrame, target: str) -> go.Figure:
    """`compared` holds actual, predicted and any low and high, by row number."""
    chart = theme.figure("Actual against predicted", f"Predicted {target}", f"Actual {target}", height=400)
    rows = compared.reindex(columns=["actual", "predicted", "low", "high"])
    rows = rows[np.isfinite(rows.actual) & np.isfinite(rows.predicted)]
    missed = (rows.actual < rows.low) | (rows.actual > rows.high)
    shown = theme.thin(rows.predicted, rows.actual)
    for name, colour, among in (("Inside its interval", theme.BLUE, ~missed), ("Outside", theme.ORANGE, missed)):
        some = rows.iloc[shown][among.iloc[shown]]
        label = name if rows.low.notna().all() or colour == theme.ORANGE else "Rows"
        theme.add_points(chart, some.predicted, some.actual, some.index, name=label, colour=colour, most=len(shown))
    if len(shown) > _CROWD:
        chart.update_traces(marker_size=4)
    ends = [rows[["actual", "predicted"]].min(axis=None), rows[["actual", "predicted"]].max(axis=None)]
    theme.add_line(chart, ends, ends, theme.GREY, "dash", name="Perfect")
    if len(shown) < len(rows):
        theme.note_thinning(chart, len(shown), len(rows)).update_layout(margin_t=80)
    return chart
