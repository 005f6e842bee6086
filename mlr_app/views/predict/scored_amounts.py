"""The figures, the chart and the columns of scored rows, where the target is an amount."""

import math
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.exports.scoring import Scoring
from mlr_core.model.printing import display
from mlr_core.project import cases

if TYPE_CHECKING:
    import plotly.graph_objects as go


class ScoredAmounts:
    """Lays out predictions of a number."""

    def figures(self, scoring: Scoring) -> tuple[tuple[str, str, str], ...]:
        """Return the figures of accuracy, each as a label, a value and a hint."""
        tally = scoring.tally
        level = display.confidence_label(scoring.model)
        return (
            ("R²", text.fixed(tally.r2), "The share of the variation in these rows that the predictions account for."),
            (
                "RMSE",
                text.number(tally.rmse),
                "The root of the mean squared error on these rows, in the target's units.",
            ),
            ("MAE", text.number(tally.mae), "The mean size of the errors, in the target's units."),
            (
                f"Inside their {level} interval",
                text.percent(tally.coverage, 1),
                f"The intervals are {scoring.model.interval}. With sound ones, about {level}.",
            ),
        )

    def chart(self, model: Model, compared: pd.DataFrame) -> "go.Figure":
        """Return the chart that sets the predictions against what happened."""
        from mlr_core.charts.prediction import actual_against_predicted

        return actual_against_predicted(compared, model.target.column)

    def columns(self, scoring: Scoring, rows: pd.DataFrame) -> tuple[dict[str, pd.Series], dict[str, Any]]:
        """Return the columns of predictions of a number by heading, and their formats."""
        model = scoring.model
        centre = display.centre(model)
        shown = {
            "Predicted" if centre == "mean" else f"Predicted {centre}": rows.predicted,
            "Low": rows.low,
            "High": rows.high,
        }
        if scoring.tally.scored:
            shown = {"Actual": rows.actual, **shown, "Error": rows.actual - rows.predicted}
        else:
            shown |= {f"{centre.capitalize()} low": rows.mean_low, f"{centre.capitalize()} high": rows.mean_high}
        number = partial(st.column_config.NumberColumn, format=number_format(rows.predicted, model.target.column))
        interval_hint = f"The {cases.one_case_label(model)}"
        config: dict[str, Any] = {
            name: number(help=interval_hint if name in ("Low", "High") else None) for name in shown
        }
        return shown, config


def number_format(values: pd.Series, target: str) -> str:
    """Return one format for a table: decimals enough for four digits of a usual value, and to tell rows apart."""
    sizes = [size for size in (values.abs().median(), 100 * values.std()) if 0 < size < math.inf]
    separator = "" if text.holds_years(target, high=values.abs().max()) else ","
    magnitude = math.floor(math.log10(min(sizes, default=1)))
    decimals = min(max(0, 3 - magnitude), 15)
    return f"%{separator}.{decimals}f"
