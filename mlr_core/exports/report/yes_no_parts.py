"""The parts of a report that are particular to a model of a yes/no target."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.charts import checks as check_charts
from mlr_core.charts.cut_offs import calibration_of, roc_chart
from mlr_core.exports.report.amount_parts import AmountParts
from mlr_core.exports.report.figures import small_figure
from mlr_core.exports.report.findings import ReportFindings
from mlr_core.exports.report.misses import FEWEST_MISSES, Misses
from mlr_core.model.checks import CheckName
from mlr_core.model.checks.logistic.calibration import bands_of
from mlr_core.model.printing import naming
from mlr_core.model.printing.document import Block, Column, Figure, Paragraph, Table
from mlr_core.model.printing.quantity import in_percent
from mlr_core.questions.accuracy import Accuracy
from mlr_core.questions.cut_off import ranking_of

_USELESS_AUC = 0.525
_CHARTED_CHECKS: tuple[CheckName, ...] = ("linearity", "calibration", "events")
"""Their charts show bands of rows, and so give no single row away."""


class YesNoParts(AmountParts):
    """Writes what the manager's page, the checks and the validation say of a logistic model."""

    def account(self, model: Model, inputs: int) -> str:
        events = in_percent(model.moments(model.target)[0], 2)
        typical = " Each figure below is for a case that is typical in the other inputs." if inputs > 1 else ""
        return f"Overall, {naming.happening(model)} in {events} of cases.{typical}"

    def misses(self, model: Model, predictions: pd.DataFrame) -> Misses:
        return Misses(_ranking_sentences(model, predictions), heading="How well it tells the cases apart")

    def check_figures(self, model: Model) -> Iterator[Figure]:
        for name in _CHARTED_CHECKS:
            figure = check_charts.figures_for(model, name)[0]
            yield small_figure(figure.chart, figure.caption)

    def error_blocks(self, findings: ReportFindings) -> Iterator[Block]:
        """The AUC, the log loss and the Brier score on unseen rows, with their calibration and ROC charts."""
        model = findings.model
        error = model.prediction_error
        if not error.measured:
            yield Paragraph(findings.labelled(error.sentence))
            return
        figures = {"AUC": error.auc, "Log loss": error.log_loss, "Brier score": error.brier}
        yield Table(
            [Column(f"{name} on unseen rows", [value], "fraction") for name, value in figures.items()], tiles=True
        )
        yield Paragraph(findings.labelled(f"Measured by {error.method}."))
        unseen = findings.unseen_predictions
        if unseen.actual.nunique() == 2:
            calibration = calibration_of(unseen, naming.event(model)).update_layout(
                title_text="Calibration on unseen rows"
            )
            captions = {
                "On unseen rows too, each whisker should cross the dashed line.": calibration,
                "The further the curve rises above the dashed line of guessing, the better.": roc_chart(
                    ranking_of(unseen)
                ),
            }
            for caption, chart in captions.items():
                yield small_figure(chart.update_layout(title_subtitle_text=""), caption)

    def holdout_figure(self, model: Model, holdout: Accuracy) -> tuple[str, str]:
        return "AUC", f"{text.fixed(holdout.auc)}, and the log loss {text.number(holdout.log_loss)}"


def _ranking_sentences(model: Model, predictions: pd.DataFrame) -> str:
    """Say what the AUC means, and how often the event came about among the cases that were rated highest and lowest."""
    error = model.prediction_error
    if not error.measured or np.isnan(error.auc):
        return "No rows were at hand to test it on, so it is not known how well it does on new ones."
    pairs = (
        f"Take two cases that it had not seen, one where {naming.happening(model)} and one where it is not. "
        "It gives the first the higher chance "
        f"{min(round(100 * error.auc), 99 if error.auc < 1 else 100)} times in 100."
    )
    if error.auc <= _USELESS_AUC:
        return f"{pairs} That is no better than tossing a coin."
    pairs = f"{pairs[:-1]}, where tossing a coin gives 50."
    fifths = bands_of(predictions.predicted.to_numpy(), 5) if len(predictions) >= 5 * FEWEST_MISSES else None
    if fifths is None or not fifths.any():
        return pairs
    top, bottom = (fifths == band for band in (fifths.max(), 0))
    high, low = (in_percent(predictions.actual[rows].mean(), 2) for rows in (top, bottom))
    return (
        f"{pairs} Of the {text.percent(top.mean())} of cases that it rated highest, {high} had that outcome; "
        f"of the {text.percent(bottom.mean())} that it rated lowest, {low} did."
    )
