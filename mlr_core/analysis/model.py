"""The public face of a fit.

A `Model` is built up by one class for each job, each on top of the one before:

- `FitResult`: coefficients, covariance and tests
- `CheckedFit`: residuals, the report card and leave-one-out errors
- `AnsweringFit`: drivers, gaps, adjusted means, slopes and claims
- `PredictingFit`: predictions, their intervals and the prediction error
- `ForecastingFit`: forecasts and the returns on spend
- `Model`: what takes other models (goal seek, refits and the back-test), and the ways to show and export it
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import pandas as pd

from mlr_core.analysis.forecasting_fit import ForecastingFit
from mlr_core.analysis.out_of_sample import OutOfSample, from_leverages, needs_refits
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.base.notes import Note
from mlr_core.base.parallel import cached_apart
from mlr_core.base.public import Shown
from mlr_core.data import capabilities
from mlr_core.model.checks import ReportCard
from mlr_core.model.fitting.left_out import LeftOutErrors
from mlr_core.model.printing import wording
from mlr_core.model.printing.conditions import conditions
from mlr_core.reading import Table

# Each question is imported when it is first asked, so that a plain fit does not wait for them all.
if TYPE_CHECKING:
    import plotly.graph_objects as go

    from mlr_core.notebook import Summary
    from mlr_core.questions.goal_problem import Vary
    from mlr_core.questions.goal_seek import Solved
    from mlr_core.questions.inputs import Given
    from mlr_core.validation.back_test import BackTest

PlotKind = (
    Literal["residuals", "spread", "qq", "histogram", "independence", "vif", "leverage", "cooks", "calibration", "roc"]
    | Literal["coefficients", "drivers", "effect", "predicted", "forecast", "back_test"]
)


@dataclass(frozen=True, eq=False, repr=False)
class Model(ForecastingFit, Shown):
    """A fitted model: its estimates and tests, its predictions, and the questions that it answers.

    A model comes from `Study.fit`, from a search or from `load_model`. It never changes.

    Attributes
    ----------
    terms : list of str
        The terms that have estimates.
    coefficients : DataFrame
        By name: estimate, se, t, p, low and high. A logistic model's also has odds_ratio, odds_low and odds_high.
    term_tests : DataFrame
        The test of each whole term: df, f, p and gvif.
    fit : FitStatistics
        The figures of fit, such as `r2`, `adj_r2`, `aic` and `bic`.
    fitted, residuals : Series
        For each row in use. They add up to the target, on the scale that was fitted.
    prediction_error : PredictionError
        How far the model will miss on new rows.
    family : Family
        Its `name` is "linear" or "logistic".
    n : int
        The number of rows in use.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> round(model.fit.r2, 3)
    0.923
    >>> model.coefficients.estimate.round(2).to_dict()
    {'Intercept': 51793.14, 'R&D Spend': 0.78, 'State[Florida]': -519.14, 'State[New York]': 2254.61}
    """

    _public = "summary plot equation notes solve back_test to_sql to_python"

    @property
    def column_names(self) -> list[str]:
        """The columns of the model's data or, without the data, those that the model knows of."""
        in_data = list(self.source.kinds) if self.source else []
        return list(dict.fromkeys([*in_data, *self.design.input_of, *self.choices.preparing.roles]))

    def with_file_labels(self) -> Model:
        """This model with the variable labels of its SPSS, Stata or SAS file, for the columns that have no other."""
        in_file = self.source.variable_labels if isinstance(self.source, Table) else {}
        return self.labelled(self.labels.completed_by(in_file, self.column_names)) if in_file else self

    @cached_property
    def conditions(self) -> dict[str, str]:
        """Where each coefficient holds, if only at one value of another input: {'smoker[yes]': 'at bmi = 0'}."""
        return conditions(self)

    def summary(self) -> Summary:
        """Sum the model up: its equation, coefficients, tests, prediction error, checks and notes.

        Returns
        -------
        Summary
            It shows as tables in a notebook, and as text when it is printed.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> str(model.summary()).splitlines()[2]
        'Linear regression of Profit'
        """
        from mlr_core.notebook import Summary  # it knows every result, so this runs against the layers

        return Summary.of(self)

    def plot(
        self, kind: PlotKind = "residuals", of: str | None = None, *, by: str | None = None, periods: int | None = None
    ) -> go.Figure:
        """Draw one of the app's charts.

        Parameters
        ----------
        kind : str
            - "residuals", "spread": the residuals against the fitted values, or along the predictor `of`
            - "qq", "histogram": the shape of the residuals
            - "independence": the residuals in order, or by group
            - "leverage", "cooks": each row's pull on the fit
            - "vif": variance inflation
            - "calibration": a logistic model's probabilities against what happened
            - "roc": a logistic model's ROC curve on unseen rows
            - "coefficients", "drivers": the estimates, or each input's effect, with intervals
            - "effect": the prediction along the input `of`
            - "predicted": actual against predicted; for a logistic model, the calibration
            - "forecast", "back_test": for a series. `of` names one of several
        of : str, optional
            The predictor, input or series to draw.
        by : str, optional
            For "effect": a second input, with a line for each of its levels or for a few of its values.
        periods : int, optional
            For "forecast" and "back_test": how far to look ahead. The table's last rows without a target are the plan,
            and the chart says what it assumes of any other input.

        Returns
        -------
        plotly.graph_objects.Figure

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> model.plot("residuals").layout.title.text
        'Residuals against fitted values'
        >>> figure = model.plot("effect", "R&D Spend", by="State")
        """
        from mlr_core.notebook import plot_model

        return plot_model(self, kind, of, by, periods)

    def equation(self, most: int | None = None) -> str:
        """Write the equation, with enough digits to reproduce the predictions.

        Parameters
        ----------
        most : int, optional
            Give a short equation to read instead, with at most this many addends.

        Returns
        -------
        str

        Examples
        --------
        >>> import mlr_core as mlr
        >>> study = mlr.Study(mlr.samples.startups(), "Profit")
        >>> study.fit(["R&D Spend"]).equation(most=4)
        'Profit = 52,753 + 0.7806 × R&D Spend'
        """
        return wording.equation(self, most)

    def to_sql(
        self, table: str | Sequence[str] = "new_rows", dialect: str = "duckdb", *, allow_rare_rows: bool = False
    ) -> str:
        """Write the model as one SELECT, which predicts the rows of a table inside a database.

        Parameters
        ----------
        table : str or sequence of str
            The table or view with the model's inputs, such as "new_rows" or "sales.new_rows".
        dialect : str
            "duckdb", "postgresql", "sqlite", "bigquery", "snowflake" or "sqlserver".
        allow_rare_rows : bool
            Accept that a row of the data could be recovered from the query. Without it, such a model is refused.

        Returns
        -------
        str
            A query that gives the table's columns and `predicted`, which is NULL where `predict` gives no number.

        Examples
        --------
        >>> import sqlite3
        >>> import mlr_core as mlr
        >>> from mlr_core import samples
        >>> model = mlr.Study(samples.startups(), formula="Profit ~ `R&D Spend`").fit()
        >>> database = sqlite3.connect(":memory:")
        >>> _ = database.execute('CREATE TABLE new_rows AS SELECT 100000 AS "R&D Spend"')
        >>> spend, predicted = database.execute(model.to_sql("new_rows", dialect="sqlite")).fetchone()
        >>> round(predicted)
        130817
        >>> database.close()
        """
        from mlr_core.exports.equation import sharing  # an export of the model, so this runs against the layers

        return sharing.to_sql(self, table, dialect, allow_rare_rows=allow_rare_rows)

    def to_python(self, *, allow_rare_rows: bool = False) -> str:
        """Write the model as a Python module that needs only the standard library.

        Parameters
        ----------
        allow_rare_rows : bool
            Accept that a row of the data could be recovered from the code. Without it, such a model is refused.

        Returns
        -------
        str
            Source code that defines `predict(row)`. That takes a dict by column, and returns a number or None.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> from mlr_core import samples
        >>> model = mlr.Study(samples.startups(), formula="Profit ~ `R&D Spend`").fit()
        >>> "def predict(row: dict)" in model.to_python()
        True
        """
        from mlr_core.exports.equation import sharing

        return sharing.to_python(self, allow_rare_rows=allow_rare_rows)

    @cached_property
    def notes(self) -> list[Note]:
        """What a reader of this model's table must know. `Study.notes` has those on the data."""
        return wording.notes_on(self)

    def solve(
        self,
        goal: float | None = None,
        *,
        maximize: bool = False,
        minimize: bool = False,
        vary: Vary = (),
        at: Given | None = None,
        subject_to: str | Sequence[str] = (),
        models: Model | Sequence[Model] = (),
        within_data: bool = False,
    ) -> Solved:
        """Find the inputs that reach a goal, or that give the highest or the lowest prediction.

        Inputs that are shares of one total always keep it.

        Parameters
        ----------
        goal : float, optional
            The prediction to reach.
        maximize, minimize : bool
            Seek the highest or the lowest prediction instead.
        vary : list of str, or dict
            The inputs that may change. A dict gives each its (low, high), in place of the data's range.
        at : dict, optional
            The case to start from. Inputs that it lacks are typical.
        subject_to : str or list of str
            Conditions such as ``"TV + Radio <= 50"``. A model's target stands for its prediction.
        models : Model or list of Model
            Models of other targets, for the conditions to speak of.
        within_data : bool
            Keep to cases that are like those in the data.

        Returns
        -------
        Solved

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> round(model.solve(150_000, vary=["R&D Spend"]).inputs["R&D Spend"], -3)
        123000.0
        """
        from mlr_core.questions.goal_models import GoalModels
        from mlr_core.questions.goal_seek import aim_of, solve

        conditions = [subject_to] if isinstance(subject_to, str) else subject_to
        others = [models] if isinstance(models, Model) else list(models)
        return solve(GoalModels(self, others), aim_of(goal, maximize, minimize), vary, at, conditions, within_data)

    def back_test(self, periods: int | None = None) -> BackTest:
        """Forecast the later half of the series from earlier rows alone, and compare with a naive forecast.

        Parameters
        ----------
        periods : int, optional
            How many periods to forecast at a time. By default, one seasonal cycle.

        Returns
        -------
        BackTest

        Examples
        --------
        >>> import mlr_core as mlr
        >>> formula = "Sales ~ trend(Week) + fourier(Week, 1) + Price + adstock(TV, 0.7)"
        >>> model = mlr.Study(mlr.samples.weekly_sales(), formula=formula).fit()
        >>> test = model.back_test(26)
        >>> test.rmse < test.naive_rmse
        True
        """
        from mlr_core.analysis import series_history
        from mlr_core.validation.back_test import back_test  # it makes models, so this runs against the layers

        series_history.require_series(self)
        capabilities.require("back_test", self)
        if periods not in self._back_tests:
            self._back_tests[periods] = back_test(self, periods)
        return self._back_tests[periods]

    @cached_property
    def _back_tests(self) -> dict[int | None, BackTest]:
        return {}

    @cached_apart
    def out_of_sample(self) -> OutOfSample:
        """The predictions behind `prediction_error`. This goes back to the rows, or to a sample of those in blocks."""
        if self.factor.sample is not None and self.prepared is not None:
            return self._out_of_sample_in_blocks(self.factor.sample)
        capabilities.require("residuals", self)
        assert self.prepared is not None
        if self.design.series and capabilities.supports("forecast", self):
            with suppress(MlrError):  # the earlier half is too short to be fitted
                return self.back_test().out_of_sample
        if self.error_needs_search or needs_refits(self, self.prepared, self.splitter):
            from mlr_core.validation import refits  # a search makes models, so this import runs against the layers

            with suppress(MlrError):  # no fold has enough rows or clusters to be fitted
                result = refits.out_of_sample_by_refits(self, self.splitter)
                if result.predictions.predicted.count() > 1:
                    return result
        result = from_leverages(self, self.prepared, self.rows, self.left_out_errors)
        return replace(result, search_failed=self.error_needs_search)

    def _out_of_sample_in_blocks(self, sample: pd.DataFrame) -> OutOfSample:
        assert self.prepared is not None
        if self.splitter.independent and not self.error_needs_search and self.splitter.event is None:
            rows = self.pool.rows_against(self, sample)
            result = from_leverages(self, self.prepared, rows, LeftOutErrors.of(rows, self.splitter))
        else:
            from mlr_core.validation import refits

            result = refits.model_of_sample(self, sample).out_of_sample
        return replace(result, partial=result.partial or len(sample) < self.n)

    def __repr__(self) -> str:
        has_r2 = capabilities.supports("sums_of_squares", self)
        figure = f"R² {text.fixed(self.fit.r2)}" if has_r2 else f"AUC {text.fixed(self.auc)}"
        return text.for_terminal(f"<Model {self.equation(8)}; {text.count(self.n, 'row')}, {figure}>")


def report_card(model: Model) -> ReportCard:
    """Check a model's assumptions.

    Parameters
    ----------
    model : Model
        A linear or a logistic model.

    Returns
    -------
    ReportCard
        Six verdicts. One that cannot be reached is "unknown", with the reason.

    Examples
    --------
    >>> import mlr_core as mlr
    >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
    >>> mlr.report_card(model)["linearity"].verdict
    'ok'
    """
    return model.report_card
