"""The public face of a fit.

A `Model` is built up by one class for each job, each on top of the one before:

- `FitResult`: coefficients, covariance and tests
- `CheckedFit`: residuals, the report card and leave-one-out errors
- `AnsweringFit`: drivers, gaps, adjusted means, slopes and claims
- `PredictingFit`: predictions, their intervals and the prediction error
- `Model`: what takes other models (goal seek, refits and forecasts), and the ways to show and export it
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from mlr_core.analysis.out_of_sample import OutOfSample, from_leverages, needs_refits
from mlr_core.analysis.predicting_fit import PredictingFit
from mlr_core.base import text
from mlr_core.base.errors import MlrError
from mlr_core.base.notes import Note
from mlr_core.base.parallel import cached_apart
from mlr_core.data import capabilities
from mlr_core.model.checks import ReportCard
from mlr_core.model.fitting.left_out import LeftOutErrors
from mlr_core.model.printing import wording
from mlr_core.model.printing.conditions import conditions
from mlr_core.model.printing.tables import coefficient_table
from mlr_core.questions import prediction
from mlr_core.reading import Table

# Each question is imported when it is first asked, so that a plain fit does not wait for them all.
if TYPE_CHECKING:
    from mlr_core.questions.forecasting.future import Plan
    from mlr_core.questions.goal_problem import Vary
    from mlr_core.questions.goal_seek import Solved
    from mlr_core.questions.inputs import Given
    from mlr_core.questions.new_rows import NewRows
    from mlr_core.validation.back_test import BackTest


@dataclass(frozen=True, eq=False, repr=False)
class Model(PredictingFit):
    """A fitted model that predicts new rows and answers questions."""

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

    def equation(self, most: int | None = None) -> str:
        """The equation with the digits that reproduce the predictions; with `most` addends, a short one to read."""
        return wording.equation(self, most)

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
        """The values of the inputs in `vary` that reach a goal, or give the highest or the lowest prediction.

        In `subject_to`, the target of one of the other `models` stands for its prediction. With `within_data` the
        answer is no extrapolation. Inputs that are shares of one total always keep it.
        """
        from mlr_core.questions.goal_models import GoalModels
        from mlr_core.questions.goal_seek import aim_of, solve

        conditions = [subject_to] if isinstance(subject_to, str) else subject_to
        others = [models] if isinstance(models, Model) else list(models)
        return solve(GoalModels(self, others), aim_of(goal, maximize, minimize), vary, at, conditions, within_data)

    def forecast(
        self,
        periods: int | None = None,
        data: NewRows | None = None,
        *,
        plan: Plan | None = None,
        confidence: float | None = None,
    ) -> pd.DataFrame:
        """Forecast a series, as the columns series (if there are several), period, predicted, low, high and status.

        `data` replaces the model's own rows as the history. Its last rows without a target are the plan, and by
        default the periods to forecast; without any, one seasonal cycle is. `plan` gives inputs by name instead.
        """
        from mlr_core.analysis import series_history
        from mlr_core.questions.forecasting.forecast import forecast, is_static

        rows = series_history.history_of(self, self.reader, data)
        calibration = self.calibration if is_static(self) else None
        return forecast(rows, periods, plan, prediction.confidence_of(self, confidence), calibration)

    def returns(self, start: Any = None, end: Any = None, data: NewRows | None = None) -> pd.DataFrame:
        """What each kind of spend from `start` to `end` brought, carry-over included; by default over all the data.

        The columns are spent, brought, later (the part that comes after `end`), and per_unit with its low and high.
        """
        from mlr_core.analysis import series_history
        from mlr_core.questions.forecasting.spend import returns

        rows = series_history.history_of(self, self.reader, data)
        return returns(rows, *series_history.span_of(rows, start, end))

    def back_test(self, periods: int | None = None) -> BackTest:
        """Forecast the later half of the series from earlier rows, so many periods at a time, beside a naive guess."""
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

    def _repr_html_(self) -> str:
        from mlr_core.model.printing.markup import notebook_html

        return notebook_html(coefficient_table(self), self.equation(8))

    def __repr__(self) -> str:
        figure = f"AUC {text.fixed(self.auc)}" if self.family.gives_probabilities else f"R² {text.fixed(self.fit.r2)}"
        return f"<Model {self.equation(8)}; {text.count(self.n, 'row')}, {figure}>"


def report_card(model: Model) -> ReportCard:
    """Six verdicts for any model; one that cannot be reached is "unknown", with the reason."""
    return model.report_card
