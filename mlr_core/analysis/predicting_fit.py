"""A fit's predictions for new rows, their intervals, and how far they will miss."""

from __future__ import annotations

import math
from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from mlr_core.analysis.answering_fit import AnsweringFit
from mlr_core.analysis.case_interval import calibration_for, notes_on_other_groups
from mlr_core.analysis.out_of_sample import OutOfSample, against_actual, from_leverages
from mlr_core.base import text
from mlr_core.base.errors import DataError, MlrError, unknown_name
from mlr_core.base.notes import Note
from mlr_core.base.parallel import cached_apart
from mlr_core.choices.recipe import Interval
from mlr_core.data import capabilities
from mlr_core.model.fitting.calibration import Calibration
from mlr_core.model.fitting.prediction_error import PredictionError
from mlr_core.model.fitting.saved import Origin
from mlr_core.questions import prediction
from mlr_core.questions.accuracy import Accuracy, errors_by, standouts
from mlr_core.questions.cases import Cases, columns_of
from mlr_core.reading import Table

# Each question is imported when it is first asked, so that a plain fit does not wait for them all.
if TYPE_CHECKING:
    from mlr_core.questions.inputs import Given
    from mlr_core.questions.new_rows import NewRows, RowReader, Rows

_PREDICTION_COLUMNS = pd.Index(prediction.COLUMNS)


@dataclass(frozen=True, eq=False, repr=False)
class PredictingFit(AnsweringFit):
    """A fit that predicts new rows, with intervals that have learned from its errors on left-out rows."""

    _public = "predict interval prediction_notes prediction_error chance errors standouts"

    @property
    @abstractmethod
    def out_of_sample(self) -> OutOfSample:
        """The predictions behind `prediction_error`. They may take refits, so `Model` makes them."""

    def predict(self, new_rows: NewRows, confidence: float | None = None) -> pd.DataFrame:
        """Predict new rows in the target's own units or, for a logistic model, as probabilities.

        Parameters
        ----------
        new_rows : dict, list of dicts, DataFrame, Table or path
            One case or many. A frame may be of pandas, Polars, Arrow or DuckDB.
        confidence : float, optional
            The level of the intervals. By default, the study's.

        Returns
        -------
        DataFrame
            predicted; mean_low and mean_high, the confidence interval; low and high, the prediction interval; and a
            status, which warns of extrapolation. `.attrs` holds the `interval` and, as `notes`, the `prediction_notes`.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> predicted = model.predict({"R&D Spend": 100_000, "State": "Florida"})
        >>> predicted[["predicted", "low", "high"]].round(-3).to_dict("records")
        [{'predicted': 130000.0, 'low': 108000.0, 'high': 151000.0}]
        """
        predictions = self.predict_rows(self.reader.rows_of(new_rows), confidence)
        predictions.attrs = {"notes": list(self.prediction_notes), "interval": self.interval}
        return predictions

    def predict_cases(self, cases: pd.DataFrame) -> pd.DataFrame:
        """Predict made-up cases. Unlike rows of data, they do not follow one another in time."""
        return self.predict_rows(self.reader.as_given(cases))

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

    @cached_property
    def reader(self) -> RowReader:
        """The reader that takes in new rows as the model's own data was read."""
        from mlr_core.questions.new_rows import RowReader

        return RowReader(self, self.origin)

    @cached_property
    def origin(self) -> Origin:
        """The name of the model's data, and how its columns were read."""
        from mlr_core.questions.new_rows import settled_for

        if self.prepared is None:
            return self.pool.saved.origin if self.pool.saved else Origin("table", self.choices.reading)
        source = self.prepared.source
        return Origin(source.name, settled_for(source, self.design))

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

    def chance(self, case: Given | None = None, *, above: float | None = None, below: float | None = None) -> float:
        """Give the probability that one case comes out above a mark, below one, or between the two.

        Parameters
        ----------
        case : dict, optional
            The inputs of the case. Those that are not given are typical.
        above, below : float, optional
            The marks, in the target's own units.

        Returns
        -------
        float

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> round(model.chance({"R&D Spend": 100_000}, above=120_000), 2)
        0.87
        """
        from mlr_core.questions.chance import chance

        capabilities.require("case_interval", self)
        return chance(self.inputs.cases(self.inputs.case(case)), self.calibration, above, below)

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
    def error_of_terms(self) -> float:
        """The RMSE or log loss on left-out rows with the terms held fixed. After a search it only compares models."""
        if not self.error_needs_search:
            return self.prediction_error.figure
        if self.prepared is None or not capabilities.supports("residuals", self):
            return math.nan
        predictions = from_leverages(self, self.prepared, self.rows, self.left_out_errors).predictions
        return Accuracy.of(predictions, self.family).figure

    def errors(self, by: str | None = None) -> pd.DataFrame:
        """Break the prediction error down by the values of any column. This goes back to the rows.

        Parameters
        ----------
        by : str, optional
            A category, or a number that is then cut into fifths.

        Returns
        -------
        DataFrame
            A row for all rows and one for each group: rows, bias, mae, rmse and percent.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> model.errors(by="State").rmse.round(-2).tolist()
        [10700.0, 11500.0, 6500.0, 11900.0]
        """
        column = self._source_column(by)
        return errors_by(self.out_of_sample.predictions, column, self.takes_as_levels(by), self.family)

    def takes_as_levels(self, column: str | None) -> bool:
        """Whether the model treats a column's values as names of groups, even if they are numbers."""
        choices = self.choices.preparing
        has_levels = column in self.design.input_of and self.design.input_of[column].kind == "category"
        return column is not None and (has_levels or column in choices.clusters or choices.rule(column).categorical)

    def standouts(self, named_by: str | None = None) -> pd.DataFrame:
        """Rank the rows from furthest above their prediction to furthest below.

        Each row is predicted by the model fitted without it.

        Parameters
        ----------
        named_by : str, optional
            A column that names the rows.

        Returns
        -------
        DataFrame
            By row number: actual, predicted, difference and percent. With a test share, `held_out` marks its rows.

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> model.standouts().index[:3].tolist()
        [11, 9, 19]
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
