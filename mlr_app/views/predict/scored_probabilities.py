"""The figures, the chart and the columns of scored rows, where the target is yes or no."""

from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from mlr_app.views.predict.scored_amounts import ScoredAmounts
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.exports.scoring import Scoring
from mlr_core.model.printing import display, naming
from mlr_core.project import cases

if TYPE_CHECKING:
    import plotly.graph_objects as go


class ScoredProbabilities(ScoredAmounts):
    """Lays out predicted probabilities."""

    def figures(self, scoring: Scoring) -> tuple[tuple[str, str, str], ...]:
        tally = scoring.tally
        return (
            ("AUC", text.fixed(tally.auc), display.AUC_MEANING),
            ("Log loss", text.number(tally.log_loss), display.LOG_LOSS_MEANING),
            ("Brier score", text.number(tally.brier), "The mean squared error of the probabilities. Lower is better."),
        )

    def chart(self, model: Model, compared: pd.DataFrame) -> "go.Figure":
        from mlr_core.charts.cut_offs import calibration_of

        return calibration_of(compared, naming.event(model), 400)

    def columns(self, scoring: Scoring, rows: pd.DataFrame) -> tuple[dict[str, pd.Series], dict[str, Any]]:
        """Return the columns of predicted probabilities by heading, and their formats."""
        model = scoring.model
        shown = {"Probability": 100 * rows.predicted, "Low": 100 * rows.mean_low, "High": 100 * rows.mean_high}
        interval_hint = f"The {display.confidence_label(model)} confidence interval"
        hints = (text.for_markdown(cases.predicted_label(model)), interval_hint, interval_hint)
        percent = partial(st.column_config.NumberColumn, format="%.1f%%")
        config = {name: percent(help=hint) for name, hint in zip(shown, hints, strict=True)}
        if scoring.tally.scored:
            shown = {"Actual": rows.actual.map(partial(naming.level_of, model), na_action="ignore"), **shown}
        return shown, config
