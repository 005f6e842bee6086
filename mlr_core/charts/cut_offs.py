"""Charts of how good probabilities are on any rows whose outcome is known: calibration and the ROC curve."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from mlr_core.base import text
from mlr_core.charts import theme
from mlr_core.charts.probabilities import calibration_chart
from mlr_core.model.checks.logistic.calibration import BANDS, reliability
from mlr_core.questions.cut_off import Confusion, roc_curve
from mlr_core.questions.ranking import Ranking

_GRID = 200
"""The ROC curve is rounded to this many steps along each axis, so that it is light at any number of rows."""
_FEWEST_BAND_ROWS = 15


def calibration_of(compared: pd.DataFrame, event: str, height: int = 340) -> go.Figure:
    """The calibration chart of the rows that have both an `actual` outcome and a `predicted` probability."""
    rows = compared[["actual", "predicted"]].dropna()
    bands = int(np.clip(len(rows) // _FEWEST_BAND_ROWS, 1, BANDS))
    table = reliability(rows.actual.to_numpy(), rows.predicted.to_numpy(), bands=bands)
    chart = calibration_chart(table, event, height).chart
    return theme.subtitle(chart, "Each whisker should cross the line.").update_layout(margin_t=70)


def roc_chart(ranking: Ranking, confusion: Confusion | None = None, height: int = 340) -> go.Figure:
    """The share of events caught against the share of false alarms, with a mark at the cut-off of `confusion`."""
    title = f"ROC curve: AUC {text.fixed(ranking.auc)}"
    chart = theme.figure(title, "False alarms (1 − specificity)", "Caught (sensitivity)", height=height)
    curve = ((roc_curve(ranking) * _GRID).round() / _GRID).drop_duplicates()
    theme.add_line(chart, [0, 1], [0, 1], theme.GREY, "dash")
    hover = "%{y:.0%} caught, with %{x:.0%} false alarms<extra></extra>"
    theme.add_line(chart, curve.false_alarm_rate.tolist(), curve.sensitivity.tolist(), theme.BLUE, hovertemplate=hover)
    how_to_read = "Dashed: guessing."
    if confusion:
        marker = {"color": theme.ORANGE, "size": 12, "symbol": "diamond"}
        point = {"x": [1 - confusion.specificity], "y": [confusion.sensitivity]}
        chart.add_scatter(**point, mode="markers", marker=marker, hovertemplate=hover)
        how_to_read += " Orange: the cut-off."
    axis = {"tickformat": ".0%", "range": [-0.02, 1.02]}
    return theme.subtitle(chart, how_to_read).update_layout(xaxis=axis, yaxis=axis, showlegend=False, margin_t=70)
