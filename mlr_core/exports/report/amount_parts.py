"""The parts of a report that are particular to a model of an amount."""

from collections.abc import Iterator

import pandas as pd

from mlr_core import progress
from mlr_core.analysis.model import Model
from mlr_core.base import text
from mlr_core.charts import checks as check_charts
from mlr_core.charts.anonymous import without_row_details
from mlr_core.choices.transforms import Logarithm
from mlr_core.exports.report.figures import small_figure
from mlr_core.exports.report.findings import ReportFindings
from mlr_core.exports.report.misses import Misses, describe_misses
from mlr_core.model.fitting import describing
from mlr_core.model.printing import naming
from mlr_core.model.printing.document import Block, Column, Figure, Paragraph, Table
from mlr_core.questions.accuracy import Accuracy

# None of these has a predictor, or a row's place in the file, on an axis.
_RESIDUAL_CHARTS = (
    check_charts.residuals_against_fitted,
    check_charts.residual_spread,
    check_charts.qq,
    check_charts.autocorrelation,
    check_charts.leverage_plot,
)


class AmountParts:
    """Writes what the manager's page, the checks and the validation say of a linear model."""

    def account(self, model: Model, inputs: int) -> str:
        """The opening sentence on the model as a whole, which has this many inputs."""
        explained = model.explained / (model.explained + model.rss)
        share = text.percent(explained, 2 if 0.995 < explained < 1 else 0)
        subject = f"The model's {text.count(inputs, 'input')} {'accounts' if inputs == 1 else 'account'}"
        return f"{subject} for {share} of {_what_is_explained(model)}."

    def misses(self, model: Model, predictions: pd.DataFrame) -> Misses:
        """How good the predictions for unseen rows are, in a manager's words."""
        return describe_misses(model, predictions)

    def check_figures(self, model: Model) -> Iterator[Figure]:
        """The main charts of the checks on the rows."""
        for draw in progress.each(_RESIDUAL_CHARTS):
            figure = draw(model)
            yield small_figure(without_row_details(figure.chart), figure.caption)

    def error_blocks(self, findings: ReportFindings) -> Iterator[Block]:
        """The typical miss and R² on unseen rows, and how they were measured."""
        model = findings.model
        error = model.prediction_error
        misses = {"Typical miss (RMSE)": error.rmse, "Average miss (MAE)": error.mae}
        in_own_units = error.measured or model.target.transform is None
        columns = []
        for heading, miss in misses.items():
            figure = model.labels.gap(model.target.column, text.number(miss)) if in_own_units else text.number(miss)
            columns.append(Column(heading, [figure], "rough"))
        name = "R²" if model.target.function.linear else f"R² of {naming.target(model)}"
        if error.measured:
            columns.append(Column(f"{name} on unseen rows", [error.r2], "fraction"))
        yield Table([*columns, Column(f"{name} as fitted", [model.fit.r2], "fraction")], tiles=True)
        opening = "Measured by" if error.measured else "The typical miss is"
        yield Paragraph(findings.labelled(f"{opening} {error.method}."))
        if model.target.transform and error.measured:
            misses_of = f"These misses are of {naming.outcome(model)} in its own units"
            yield Paragraph(f"{misses_of}, and both R² are of {naming.target(model)}.", "quiet")

    def holdout_figure(self, model: Model, holdout: Accuracy) -> tuple[str, str]:
        """The name of the figure that the held-out rows are judged by, and what it was."""
        return "RMSE", model.labels.gap(model.target.column, text.number(holdout.rmse))


def _what_is_explained(model: Model) -> str:
    """What R² is a share of, in plain words."""
    phrase = f"the {'differences in' if model.centred else 'size of'} {naming.outcome(model)}"
    phrase = describing.explained_by_terms(model, phrase)
    if isinstance(model.target.function, Logarithm):
        return f"{phrase}, counted in percent"
    return phrase if model.target.function.linear else f"{phrase}, with the large ones played down"
