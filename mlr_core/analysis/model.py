"""The public face of a fit: its numbers, with the data that they came from where that is at hand."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import pandas as pd

from mlr_core.base import text
from mlr_core.base.errors import DataError, unknown_name
from mlr_core.base.notes import Note
from mlr_core.base.values import Floats, numbers_of
from mlr_core.choices.recipe import Interval
from mlr_core.data import capabilities
from mlr_core.data.capabilities import ModelKind
from mlr_core.data.preparing import Prepared
from mlr_core.data.splitting import Splitter
from mlr_core.model.checks import CheckName, ReportCard, card
from mlr_core.model.fitting import FitResult, FittedRows, TermPool
from mlr_core.model.fitting.calibration import FEWEST_ROWS, FEWEST_ROWS_ON_REQUEST, Calibration
from mlr_core.model.fitting.left_out import LeftOutErrors
from mlr_core.model.fitting.saved import Origin
from mlr_core.model.printing import wording
from mlr_core.model.printing.conditions import conditions
from mlr_core.model.printing.tables import coefficient_table
from mlr_core.questions import prediction
from mlr_core.questions.accuracy import Accuracy, errors_by, standouts
from mlr_core.questions.cases import Cases, columns_of
from mlr_core.reading import Source, Table

# Each question is imported when it is first asked, so that a plain fit does not wait for them all.
if TYPE_CHECKING:
    from mlr_core.questions.chance import Difference
    from mlr_core.questions.claims import ClaimTest
    from mlr_core.questions.goal_seek import Solved, Vary
    from mlr_core.questions.inputs import Given, Inputs
    from mlr_core.questions.means import Means
    from mlr_core.questions.new_rows import NewRows, RowReader, Rows
    from mlr_core.questions.profile import Profiler
    from mlr_core.questions.region import Region
    from mlr_core.questions.slopes import Slopes

_BEHIND_THE_INTERVAL: tuple[CheckName, ...] = ("linearity", "equal_variance", "normality")
_PREDICTION_COLUMNS = pd.Index(prediction.COLUMNS)


@dataclass(frozen=True, eq=False, repr=False)
class Model(FitResult):
    """A fit together with the terms that it was chosen from and, where they are at hand, its rows."""

    pool: TermPool
    """The candidate terms that this model was fitted from, for a search or a refit on other terms."""

    @classmethod
    def of(cls, pool: TermPool, terms: Iterable[str] | None = None) -> Self:
        """The model with these terms and their parts; by default, with those that the recipe leaves on."""
        return cls.around(pool.result_with(terms), pool)

    @classmethod
    def around(cls, result: FitResult, pool: TermPool) -> Self:
        """The model of a fit that was made from this pool."""
        return cls(**{field.name: getattr(result, field.name) for field in fields(FitResult)}, pool=pool.bare())

    @property
    def prepared(self) -> Prepared | None:
        """None for a model that was opened without its data."""
        return self.pool.prepared

    @property
    def source(self) -> Source | None:
        return self.pool.available_source

    @property
    def model_kind(self) -> ModelKind:
        """What `capabilities` needs to know of this model."""
        return ModelKind(self.source, self.choices.preparing, self.family.name)

    @property
    def column_names(self) -> list[str]:
        """Those of its data, or without that the ones that it knows of."""
        own = [*self.design.input_of, *self.choices.preparing.roles]
        return list(dict.fromkeys([*(self.source.kinds if self.source else ()), *own]))

    @cached_property
    def origin(self) -> Origin:
        from mlr_core.questions.new_rows import settled_for

        if self.prepared is None:
            return self.pool.saved.origin if self.pool.saved else Origin("table", self.choices.reading)
        source = self.prepared.source
        return Origin(source.name, settled_for(source, self.design))

    @cached_property
    def conditions(self) -> dict[str, str]:
        """For coefficients that hold only at one value of another part: {'smoker[yes]': 'at bmi = 0'}."""
        return conditions(self)

    def equation(self, most: int | None = None) -> str:
        """With the digits that it takes to reproduce the predictions."""
        return wording.equation(self, most)

    @cached_property
    def notes(self) -> list[Note]:
        """What a reader of this model's table must know. `Study.notes` has those on the data."""
        return wording.notes_on(self)

    @cached_property
    def rows(self) -> FittedRows:
        """Residuals, fitted values and leverage. This goes back to the rows."""
        frame = capabilities.frame_for("residuals", self.source)
        return self.pool.rows_against(self, frame)

    @cached_property
    def report_card(self) -> ReportCard:
        if reason := capabilities.why_not("checks", self):
            return card.without_rows(self, reason)
        return card.examine(self, self.rows)

    @cached_property
    def _left_out_errors(self) -> LeftOutErrors:
        return LeftOutErrors.of(self.rows, Splitter.of(self.choices))

    @cached_property
    def left_out(self) -> Floats:
        """Each row's prediction by the same terms fitted without it, on the fitted scale; NaN at leverage 1."""
        return self.rows.actual - self._left_out_errors.errors

    @cached_property
    def leave_one_out(self) -> Accuracy:
        """Those predictions against what happened, in the target's own units. It does not allow for a search."""
        actual, predicted = (
            numbers_of(self.rows.column(self.target.column)),
            prediction.in_own_units(self, self.left_out.clip(*self.design.fitted_bounds)),
        )
        compared = pd.DataFrame({"actual": actual, "predicted": predicted}, self.rows.numbers.rename("row"))
        return Accuracy.of(compared, self.family)

    @cached_property
    def predicted_r2(self) -> float:
        """1 − PRESS/SST, on the scale of R². NaN with a row of leverage 1, or without the rows."""
        if capabilities.why_not("residuals", self) or self.exact:
            return math.nan
        errors, roots = self.rows.actual - self.left_out, self.rows.root_weights
        press = float(np.square(errors if roots is None else errors * roots).sum())
        return 1 - press / self.rss * (1 - self.fit.r2)

    @cached_property
    def region(self) -> Region:
        """Where the data lies. This goes back to the rows, or to what a model file says of them."""
        from mlr_core.questions.region import Region

        own, file = self.pool.saved_of(self), self.pool.saved
        saved = own.max_leverage if own else file.max_leverage_of_all if file else None
        return Region.of(self.pool, self.terms, self.prepared or saved)

    @cached_property
    def unequal_variance(self) -> str | None:
        """The equal-variance check's sentence if it failed, '' if it did not, None if it could not be run."""
        if saved := self.pool.saved_of(self):
            return saved.unequal_variance
        if "equal_variance" not in self.family.checks:
            return ""
        check = self.report_card["equal_variance"]
        return {"fail": check.message, "unknown": None}.get(check.verdict, "")

    @cached_property
    def calibration(self) -> Calibration | None:
        """None where the interval for one case is the classical one."""
        asked = self.options.interval
        if asked == "classical" or self.exact:
            return None
        if (saved := self.pool.saved_of(self)) and saved.calibration:
            return saved.calibration
        if asked == "calibrated":
            capabilities.require("calibration", self)
        elif self.n < FEWEST_ROWS or not self._classical_interval_is_doubtful():
            return None
        found = Calibration.of(self.rows, self._left_out_errors)
        if found is None and asked == "calibrated":
            raise DataError(
                f"A calibrated interval needs {FEWEST_ROWS_ON_REQUEST} rows that can each be left out; "
                "use the classical interval, or more rows."
            )
        return found

    def _classical_interval_is_doubtful(self) -> bool:
        """Whether a check has flagged an assumption that the classical interval for one case rests on."""
        return any(check.flagged for check in self.report_card.checks if check.name in _BEHIND_THE_INTERVAL)

    @property
    def interval(self) -> Interval:
        """Which interval for one case the predictions have."""
        return "classical" if self.calibration is None else "calibrated"

    def with_interval(self, interval: Literal["auto"] | Interval) -> Self:
        """The same fit, with another interval for one case."""
        pool = self.pool.under(self.choices.with_modelling(interval=interval))
        return self.around(pool.result_like(self, self.covariance), pool)

    @cached_property
    def prediction_notes(self) -> list[Note]:
        """What a reader of this model's predictions must know."""
        return prediction.notes_on(self, self.calibration is not None, self.unequal_variance)

    def predict(self, new_rows: NewRows, confidence: float | None = None) -> pd.DataFrame:
        """For each row, in the target's own units: predicted, mean_low, mean_high, low, high, status.

        `new_rows` is a DataFrame, a dict or several, a Table or a file's path. `.attrs` of the result holds the
        `interval` and, as `notes`, the `prediction_notes`.
        """
        predictions = self.predict_rows(self.reader.rows_of(new_rows), confidence)
        predictions.attrs = {"notes": list(self.prediction_notes), "interval": self.interval}
        return predictions

    @cached_property
    def reader(self) -> RowReader:
        """Reads new rows as the model's own data was read."""
        from mlr_core.questions.new_rows import RowReader

        return RowReader(self, self.origin)

    def predict_rows(self, rows: Rows, confidence: float | None = None) -> pd.DataFrame:
        """As `predict`, for rows that have been read."""
        from mlr_core.questions.status import statuses

        numbers = prediction.intervals(rows.cases, self.calibration, prediction.confidence_of(self, confidence))
        numbers[list(rows.not_data)] = np.nan
        predictions = pd.DataFrame(numbers, index=rows.index, columns=_PREDICTION_COLUMNS)
        predictions["status"] = pd.array(statuses(rows, numbers[:, 0], self.region), dtype="str")
        return predictions

    def accuracy_on(self, table: Table) -> Accuracy:
        """Predict rows that have the target, and compare. Rows of the model's own table are taken as they are."""
        target, kinds = self.target.column, self.source.kinds if self.source else {}
        is_own = all(name in kinds and table.kinds.get(name) == kinds[name] for name in columns_of(self.own_design))
        cases = Cases.of_frame(self, table.frame) if is_own else self.reader.rows_of(table).cases
        if not cases.has(target):
            raise DataError(
                f"{text.quoted(table.name)} lacks {text.quoted(target)}, so there is nothing to compare with."
            )
        bounds = prediction.intervals(cases, self.calibration, self.options.confidence)
        numbers, columns = np.column_stack([cases.as_given.numbers(target), bounds]), ["actual", *prediction.COLUMNS]
        return Accuracy.of(pd.DataFrame(numbers, index=table.frame.index.rename("row"), columns=columns), self.family)

    def means(self, of: str, by: str | None = None, at: Given | None = None) -> Means:
        """Each group's mean, adjusted for the other inputs, and all pairs with Tukey's correction."""
        from mlr_core.questions.means import means

        return means(self, of, by, at)

    def slopes(self, of: str, by: str | None = None, at: Given | None = None) -> Slopes:
        """The slope of a number: in each group of `by`, or at its mean and one standard deviation either side."""
        from mlr_core.questions.slopes import slopes

        return slopes(self, of, by, at)

    def test(self, *claims: str) -> ClaimTest:
        """Of claims on the coefficients, such as "4 * TV = Radio". Several are tested together."""
        from mlr_core.questions.claims import wald_test

        return wald_test(self, claims)

    @cached_property
    def inputs(self) -> Inputs:
        """Behind every question that takes a case, in which an input that is not given is typical."""
        from mlr_core.questions.inputs import Inputs

        return Inputs.of(self)

    def chance(self, case: Given | None = None, *, above: float | None = None, below: float | None = None) -> float:
        """That one such case comes out above a mark, below one, or between the two."""
        from mlr_core.questions.chance import chance

        return chance(self.inputs.cases(self.inputs.case(case)), self.calibration, above, below)

    def difference(self, first: Given, second: Given) -> Difference:
        """How much more is predicted for the second case, with the interval of that."""
        from mlr_core.questions.chance import difference

        one, other = (self.inputs.cases(self.inputs.case(each)) for each in (first, second))
        return difference(one, other)

    @cached_property
    def profiler(self) -> Profiler:
        from mlr_core.questions.profile import Profiler

        return Profiler(self.inputs, self.region)

    def profile(self, case: Given | None = None) -> dict[str, pd.DataFrame]:
        """By input, most important first: predicted, low, high and outside along it, with the others as in the case."""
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
    ) -> Solved:
        """The values of the inputs in `vary` that reach a goal, or give the highest or the lowest prediction."""
        from mlr_core.questions.goal_seek import aim_of, solve

        conditions = [subject_to] if isinstance(subject_to, str) else subject_to
        return solve(
            self.inputs, self.predict, aim_of(goal, maximize, minimize), vary, self.inputs.case(at), conditions
        )

    def errors(self, by: str | None = None) -> pd.DataFrame:
        """The leave-one-out error, overall and by the values of any column. This goes back to the rows."""
        return errors_by(self.leave_one_out.predictions, self._source_column(by), self.takes_as_levels(by))

    def takes_as_levels(self, column: str | None) -> bool:
        """Whether the model treats a column's values as names of groups, even if they are numbers."""
        choices = self.choices.preparing
        has_levels = column in self.design.input_of and self.design.input_of[column].kind == "category"
        return column is not None and (has_levels or column in choices.clusters or choices.rule(column).categorical)

    def standouts(self, named_by: str | None = None) -> pd.DataFrame:
        """The rows in use and any that are held out, from furthest above their prediction to furthest below.

        Each is predicted by the model fitted without it. With a test share, `held_out` says which rows are in that.
        """
        compared = self.leave_one_out.predictions
        if self.prepared and self.prepared.counts.test:
            rows = self.prepared.test_rows()
            figures = {"actual": numbers_of(rows[self.target.column]), "predicted": prediction.predicted(self, rows)}
            held_out = pd.DataFrame(figures, rows.index.rename("row")).assign(held_out=True)
            compared = pd.concat([compared.assign(held_out=False), held_out]).sort_index()
        return standouts(compared, self._source_column(named_by))

    def _source_column(self, name: str | None) -> pd.Series | None:
        if name is not None and name not in self.rows.block:
            raise unknown_name("column", name, self.rows.block.columns)
        return None if name is None else self.rows.block[name]

    def _repr_html_(self) -> str:
        from mlr_core.model.printing.markup import notebook_html

        return notebook_html(coefficient_table(self), self.equation(8))

    def __repr__(self) -> str:
        return f"<Model {self.equation(8)}; {text.count(self.n, 'row')}, R² {text.fixed(self.fit.r2)}>"


def report_card(model: Model) -> ReportCard:
    """Six verdicts for any model; one that cannot be reached is "unknown", with the reason."""
    return model.report_card
