"""The public face of a fit: its equation, its predictions and the questions that it answers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mlr_core.analysis.case_interval import calibration_for, notes_on_other_groups
from mlr_core.analysis.checked_fit import CheckedFit
from mlr_core.analysis.out_of_sample import OutOfSample, against_actual, from_leverages, needs_refits
from mlr_core.base import text
from mlr_core.base.errors import DataError, MlrError, unknown_name
from mlr_core.base.notes import Note
from mlr_core.base.parallel import cached_apart
from mlr_core.choices.recipe import Interval
from mlr_core.data import capabilities
from mlr_core.model.checks import ReportCard
from mlr_core.model.fitting.calibration import Calibration
from mlr_core.model.fitting.left_out import LeftOutErrors
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.model.fitting.saved import Origin
from mlr_core.model.printing import wording
from mlr_core.model.printing.conditions import conditions
from mlr_core.model.printing.tables import coefficient_table
from mlr_core.questions import prediction
from mlr_core.questions.accuracy import Accuracy, errors_by, standouts
from mlr_core.questions.cases import Cases, columns_of
from mlr_core.reading import Table

# Each question is imported when it is first asked, so that a plain fit does not wait for them all.
if TYPE_CHECKING:
    from mlr_core.data.preparing.mixtures import Mixture
    from mlr_core.model.fitting.coverage import Coverage
    from mlr_core.questions.blocks import Blocks
    from mlr_core.questions.chance import Difference
    from mlr_core.questions.claims import ClaimTest
    from mlr_core.questions.forecasting.future import Plan
    from mlr_core.questions.gap import Gap
    from mlr_core.questions.goal_problem import Vary
    from mlr_core.questions.goal_seek import Solved
    from mlr_core.questions.inputs import Given, Inputs
    from mlr_core.questions.means import Means
    from mlr_core.questions.new_rows import NewRows, RowReader, Rows
    from mlr_core.questions.profile import Profiler
    from mlr_core.questions.region import Region
    from mlr_core.questions.slopes import Slopes
    from mlr_core.validation.back_test import BackTest

_PREDICTION_COLUMNS = pd.Index(prediction.COLUMNS)


@dataclass(frozen=True, eq=False, repr=False)
class Model(CheckedFit):
    """A fitted model that predicts new rows and answers questions.

    Its coefficients and tests come from `FitResult`, and its checks and leave-one-out errors from `CheckedFit`.
    """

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
    def origin(self) -> Origin:
        """The name of the model's data, and how its columns were read."""
        from mlr_core.questions.new_rows import settled_for

        if self.prepared is None:
            return self.pool.saved.origin if self.pool.saved else Origin("table", self.choices.reading)
        source = self.prepared.source
        return Origin(source.name, settled_for(source, self.design))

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

    @cached_property
    def region(self) -> Region:
        """Where the data lies. This goes back to the rows, or to what a model file says of them."""
        from mlr_core.questions.region import Region

        # With an intercept, shares that miss their total show in the leverage.
        mixtures = () if self.intercept else self.mixtures
        if self.prepared:
            return Region.of(self.pool, self.terms, self.prepared, mixtures)
        if saved := self.pool.saved_of(self):
            return Region.of(self.pool, self.terms, saved.max_leverage, mixtures)
        of_all_candidates = self.pool.saved.max_leverage_of_all if self.pool.saved else None
        return Region.of(self.pool, self.terms, of_all_candidates, mixtures)

    @cached_property
    def coverage(self) -> Coverage:
        """Each input's percentiles, and the combinations that the data lacks: from the rows, or from a model file."""
        from mlr_core.model.fitting.coverage import Coverage
        from mlr_core.questions.coverage import measure

        if self.prepared:
            return measure(self, self.prepared)
        return (self.pool.saved.coverage if self.pool.saved else None) or Coverage()

    @cached_apart
    def calibration(self) -> Calibration | None:
        """What the interval for one case has learned from left-out errors; None if it is the classical one."""
        return calibration_for(self, lambda: self.out_of_sample)

    @property
    def interval(self) -> Interval:
        """Which interval for one case the predictions have."""
        return "classical" if self.calibration is None else "calibrated"

    @cached_apart
    def prediction_notes(self) -> list[Note]:
        """What a reader of this model's predictions must know."""
        return [*prediction.notes_on(self, self.calibration, self.unequal_variance), *notes_on_other_groups(self)]

    def predict(self, new_rows: NewRows, confidence: float | None = None) -> pd.DataFrame:
        """Predict each row in the target's own units, as the columns predicted, mean_low, mean_high, low, high, status.

        `new_rows` is a DataFrame, a dict or several, a Table or a file's path. `.attrs` of the result holds the
        `interval` and, as `notes`, the `prediction_notes`.
        """
        predictions = self.predict_rows(self.reader.rows_of(new_rows), confidence)
        predictions.attrs = {"notes": list(self.prediction_notes), "interval": self.interval}
        return predictions

    def predict_cases(self, cases: pd.DataFrame) -> pd.DataFrame:
        """Predict made-up cases. Unlike rows of data, they do not follow one another in time."""
        return self.predict_rows(self.reader.as_given(cases))

    @cached_property
    def reader(self) -> RowReader:
        """The reader that takes in new rows as the model's own data was read."""
        from mlr_core.questions.new_rows import RowReader

        return RowReader(self, self.origin)

    def predict_rows(self, rows: Rows, confidence: float | None = None) -> pd.DataFrame:
        """Predict rows that the `reader` has read already, with the same columns as `predict`."""
        from mlr_core.questions.interval_remarks import interval_remarks
        from mlr_core.questions.status import statuses

        numbers = prediction.intervals(rows.cases, self.calibration, prediction.confidence_of(self, confidence))
        numbers[list(rows.not_data)] = np.nan
        predictions = pd.DataFrame(numbers, index=rows.index, columns=_PREDICTION_COLUMNS)
        remarks = interval_remarks(self, numbers, self.calibration is not None)
        predictions["status"] = pd.array(statuses(rows, numbers[:, 0], self.region, remarks), dtype="str")
        return predictions

    def accuracy_on(self, table: Table) -> Accuracy:
        """Predict rows that have the target, and compare. Rows of the model's own table are taken as they are."""
        target = self.target.column
        kinds = self.source.kinds if self.source else {}
        is_own = all(name in kinds and table.kinds.get(name) == kinds[name] for name in columns_of(self.own_design))
        cases = Cases.of_frame(self, table.frame) if is_own else self.reader.rows_of(table).cases
        if not cases.has(target):
            raise DataError(
                f"{text.quoted(table.name)} lacks {text.quoted(target)}, so there is nothing to compare with."
            )
        bounds = prediction.intervals(cases, self.calibration, self.options.confidence)
        numbers = np.column_stack([cases.actual(), bounds])
        columns = ["actual", *prediction.COLUMNS]
        return Accuracy.of(pd.DataFrame(numbers, index=table.frame.index.rename("row"), columns=columns), self.family)

    def drivers(self) -> pd.DataFrame:
        """A row for each input, ranked by its effect: its share of R², its effect with an interval, and a sentence."""
        from mlr_core.questions.drivers import drivers

        return drivers(self, self.coverage).table

    def gap(self, of: str, between: Sequence[object] = ()) -> Gap:
        """The raw difference between two groups, split into what each other input explains and the rest.

        It is the first level less the second, or those named in `between`.
        """
        from mlr_core.questions.gap import gap

        return gap(self, self.pool, of, between)

    def means(self, of: str, by: str | None = None, at: Given | None = None) -> Means:
        """Each group's mean, adjusted for the other inputs, and all pairs with Tukey's correction."""
        from mlr_core.questions.means import means

        return means(self, of, by, at)

    def slopes(self, of: str, by: str | None = None, at: Given | None = None) -> Slopes:
        """The slope of a number: in each group of `by`, or at its mean and one standard deviation either side."""
        from mlr_core.questions.slopes import slopes

        return slopes(self, of, by, at)

    @property
    def blocks(self) -> Blocks[Model]:
        """The steps of a hierarchical regression: the `models` after each block, and a `table` of what each adds."""
        from mlr_core.questions.blocks import blocks

        return blocks(self, lambda terms: Model.of(self.pool, terms).labelled(self.labels))

    def test(self, *claims: str) -> ClaimTest:
        """Test claims on the coefficients, such as "4 * TV = Radio". Several are tested together."""
        from mlr_core.questions.claims import wald_test

        return wald_test(self, claims)

    @cached_property
    def inputs(self) -> Inputs:
        """The model's inputs, from which every question makes its cases. An input that is not given is typical."""
        from mlr_core.questions.inputs import Inputs

        return Inputs.of(self)

    def chance(self, case: Given | None = None, *, above: float | None = None, below: float | None = None) -> float:
        """The probability that one such case comes out above a mark, below one, or between the two."""
        from mlr_core.questions.chance import chance

        capabilities.require("case_interval", self)
        return chance(self.inputs.cases(self.inputs.case(case)), self.calibration, above, below)

    def difference(self, first: Given, second: Given) -> Difference:
        """How much more is predicted for the second case, with the interval of that."""
        from mlr_core.questions.chance import difference

        first_case = self.inputs.cases(self.inputs.case(first))
        second_case = self.inputs.cases(self.inputs.case(second))
        return difference(first_case, second_case)

    @cached_property
    def profiler(self) -> Profiler:
        """The object that traces the prediction along each input, for `profile`."""
        from mlr_core.questions.profile import Profiler

        return Profiler(self.inputs, self.region)

    def profile(self, case: Given | None = None) -> dict[str, pd.DataFrame]:
        """The prediction along each input, the most important first, with the other inputs as in the case.

        Each table has the columns predicted, low, high and outside.
        """
        return {name: trace.table for name, trace in self.profiler.traces(self.inputs.case(case)).items()}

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

    @cached_property
    def mixtures(self) -> list[Mixture]:
        """The sets of inputs that are shares of one total in the data."""
        from mlr_core.questions.region import mixtures_of

        return mixtures_of(self, self.pool)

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
    def prediction_error(self) -> PredictionError:
        """How far the model will miss on new rows: `rmse` and `mae` in the target's own units, and their `method`.

        A logistic model's has `log_loss`, `auc` and `brier`. It leaves out whole clusters, keeps copies together, goes
        forward in time, and repeats any search.
        """
        saved = self.pool.saved_of(self)
        if saved and saved.prediction_error:
            return saved.prediction_error
        with suppress(MlrError):  # there are no rows, or too few to fit without some
            if error := self.out_of_sample.prediction_error(self):
                # Where each row leaves alone, predicted R² is the same idea, and also allows for weights.
                is_press = self.out_of_sample.is_press(self) and not math.isnan(self.predicted_r2)
                return replace(error, r2=self.predicted_r2) if is_press else error
        if math.isnan(self.sigma):
            return PredictionError.unknown()
        return PredictionError.from_sigma(self.sigma, self.target.name)

    @property
    def error_needs_search(self) -> bool:
        """Whether `prediction_error` repeats a search, and so may take a while."""
        search = self.options.search
        return search is not None and search.method != "all" and self.prepared is not None

    @property
    def error_is_at_hand(self) -> bool:
        """Whether `prediction_error` has been measured, or needs no search to be."""
        return "out_of_sample" in vars(self) or not self.error_needs_search

    @cached_apart
    def rmse_of_terms(self) -> float:
        """The RMSE on left-out rows with the terms held fixed. After a search it serves only to compare two models."""
        if not self.error_needs_search:
            return self.prediction_error.rmse
        if self.prepared is None or not capabilities.supports("residuals", self):
            return math.nan
        return Accuracy.of(from_leverages(self, self.prepared, self.rows, self.left_out_errors).predictions).rmse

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

    def errors(self, by: str | None = None) -> pd.DataFrame:
        """The prediction error, overall and by the values of any column. This goes back to the rows."""
        column = self._source_column(by)
        return errors_by(self.out_of_sample.predictions, column, self.takes_as_levels(by))

    def takes_as_levels(self, column: str | None) -> bool:
        """Whether the model treats a column's values as names of groups, even if they are numbers."""
        choices = self.choices.preparing
        has_levels = column in self.design.input_of and self.design.input_of[column].kind == "category"
        return column is not None and (has_levels or column in choices.clusters or choices.rule(column).categorical)

    def standouts(self, named_by: str | None = None) -> pd.DataFrame:
        """The rows in use and any that are held out, from furthest above their prediction to furthest below.

        Each is predicted by the model fitted without it. With a test share, `held_out` says which rows are in that.
        """
        compared = against_actual(self, self.rows, self.left_out_errors.predicted)
        if not self.error_needs_search and not self.out_of_sample.partial:
            compared = self.out_of_sample.predictions.reindex(compared.index)
        if self.prepared and self.prepared.counts.test:
            rows = self.prepared.test_rows()
            figures = {"actual": self.design.target_values(rows), "predicted": prediction.predicted(self, rows)}
            held_out = pd.DataFrame(figures, rows.index.rename("row")).assign(held_out=True)
            compared = pd.concat([compared.assign(held_out=False), held_out]).sort_index()
        return standouts(compared, self._source_column(named_by))

    def _source_column(self, name: str | None) -> pd.Series | None:
        if name is None:
            return None
        if name not in self.rows.block:
            raise unknown_name("column", name, self.rows.block.columns)
        return self.rows.block[name]

    def _repr_html_(self) -> str:
        from mlr_core.model.printing.markup import notebook_html

        return notebook_html(coefficient_table(self), self.equation(8))

    def __repr__(self) -> str:
        figure = f"AUC {text.fixed(self.auc)}" if self.family.gives_probabilities else f"R² {text.fixed(self.fit.r2)}"
        return f"<Model {self.equation(8)}; {text.count(self.n, 'row')}, {figure}>"


def report_card(model: Model) -> ReportCard:
    """Six verdicts for any model; one that cannot be reached is "unknown", with the reason."""
    return model.report_card
