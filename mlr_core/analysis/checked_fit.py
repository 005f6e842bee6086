"""A fit set against its own rows: its residuals, report card and left-out errors."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import pandas as pd

from mlr_core.analysis.out_of_sample import against_actual
from mlr_core.base.public import Public
from mlr_core.base.values import Floats
from mlr_core.choices.recipe import Interval
from mlr_core.data import capabilities
from mlr_core.data.capabilities import ModelKind
from mlr_core.data.preparing import Prepared
from mlr_core.data.splitting import Splitter
from mlr_core.model.checks import ReportCard, card
from mlr_core.model.fitting import FitResult, FittedRows, TermPool
from mlr_core.model.fitting.left_out import LeftOutErrors, one_by_one
from mlr_core.model.fitting.splits import splitter_for
from mlr_core.model.fitting.target_facts import Balance, Sign, sign_of
from mlr_core.questions.accuracy import Accuracy
from mlr_core.questions.ranking import Ranking
from mlr_core.reading import Source, Table


@dataclass(frozen=True, eq=False, repr=False)
class CheckedFit(FitResult, Public):
    """A fit together with the terms that it was chosen from and, where they are at hand, its rows."""

    _public = """
        terms formula recipe family event n coefficients term_tests vcov fit withheld residuals fitted leave_one_out
        predicted_r2 auc with_interval
    """

    pool: TermPool
    """The candidate terms that this model was fitted from, for a search or a refit on other terms."""

    @classmethod
    def of(cls, pool: TermPool, terms: Iterable[str] | None = None) -> Self:
        """The model with these terms and their parts; by default, with those that the recipe leaves on."""
        names = None if terms is None else tuple(terms)
        pool = pool.with_rates_for(names)
        return cls.around(pool.result_with(names), pool)

    @classmethod
    def around(cls, result: FitResult, pool: TermPool) -> Self:
        """The model of a fit that was made from this pool."""
        return cls(**{field.name: getattr(result, field.name) for field in fields(FitResult)}, pool=pool.bare())

    @property
    def prepared(self) -> Prepared | None:
        """The rows in use and their ledger; None for a model that was opened without its data."""
        return self.pool.prepared

    @property
    def source(self) -> Source | None:
        """The data that the model was fitted on; None where it is not at hand."""
        return self.pool.available_source

    @property
    def model_kind(self) -> ModelKind:
        """What `capabilities` needs to know of this model."""
        return replace(super().model_kind, source=self.source)

    @cached_property
    def rows(self) -> FittedRows:
        """Residuals, fitted values and leverage. This goes back to the rows."""
        frame = capabilities.frame_for("residuals", self.source)
        return self.pool.rows_against(self, frame)

    @property
    def residuals(self) -> "pd.Series[float]":
        """The target less `fitted`, for each row in use. They are not weighted."""
        return self._by_row(self.rows.response_residuals)

    @property
    def fitted(self) -> "pd.Series[float]":
        """The model's value for each row in use, on the scale that was fitted; for a logistic model, the probability.

        Rows of a DataFrame keep its index, and rows of a file have their numbers from 1, as in `Table.frame`.
        """
        return self._by_row(self.rows.predicted)

    def _by_row(self, values: Floats) -> "pd.Series[float]":
        index = self.rows.numbers
        if isinstance(self.source, Table) and self.source.row_labels is not None:
            index = self.source.row_labels[index.to_numpy() - 1]
        return pd.Series(values, index, name=self.target.name, copy=True)

    @cached_property
    def report_card(self) -> ReportCard:
        """A verdict on each of the model's assumptions."""
        if reason := capabilities.why_not("checks", self):
            return card.without_rows(self, reason)
        return card.examine(self, self.rows)

    @cached_property
    def left_out_errors(self) -> LeftOutErrors:
        """Each row's error by the same terms fitted without it and the rows that the `splitter` joins to it."""
        return LeftOutErrors.of(self.rows, splitter_for(self.own_design, self.choices))

    @property
    def splitter(self) -> Splitter:
        """What decides which rows are left out together when this model is tested. It may go back to the rows."""
        splitter = splitter_for(self.own_design, self.choices)
        if splitter.independent or not capabilities.supports("residuals", self):
            return splitter
        return self.left_out_errors.splitter

    @cached_property
    def left_out(self) -> Floats:
        """Each row's prediction by the same terms fitted without it and the rows that the `splitter` joins to it.

        It is on the fitted scale, and NaN for a row that the others cannot predict.
        """
        return self.left_out_errors.predicted

    @cached_property
    def leave_one_out(self) -> Accuracy:
        """The textbook leave-one-out predictions against what happened, in the target's own units.

        Unlike `prediction_error`, it allows for neither clusters, copies, time nor a search.
        """
        errors, _ = one_by_one(self.rows)
        return Accuracy.of(against_actual(self, self.rows, self.rows.less(errors)), self.family)

    @cached_property
    def predicted_r2(self) -> float:
        """1 − PRESS/SST, on the scale of R². NaN with a row of leverage 1, or without the rows."""
        if capabilities.why_not("residuals", self) or capabilities.why_not("sums_of_squares", self) or self.exact:
            return math.nan
        errors, _ = one_by_one(self.rows)
        if self.rows.root_weights is not None:
            errors = errors * self.rows.root_weights
        press = float(np.square(errors).sum())
        return 1 - press / self.rss * (1 - self.fit.r2)

    @cached_property
    def auc(self) -> float:
        """The area under the ROC curve on the model's own rows, or on a sample of those beyond memory.

        It is NaN for a model that gives no probabilities. `prediction_error.auc` is the figure for new rows.
        """
        if not capabilities.supports("roc_curve", self):
            return math.nan
        if self.prepared is None:
            saved = self.pool.saved_of(self)
            return saved.auc if saved and saved.auc is not None else math.nan
        rows = self.rows if self.factor.sample is None else self.pool.rows_against(self, self.factor.sample)
        return Ranking.of(rows.actual, rows.predicted).auc

    @cached_property
    def unequal_variance(self) -> str | None:
        """The equal-variance check's sentence if it failed, '' if it did not, None if it could not be run."""
        if saved := self.pool.saved_of(self):
            return saved.unequal_variance
        if "equal_variance" not in self.family.checks:
            return ""
        check = self.report_card["equal_variance"]
        if check.verdict == "unknown":
            return None
        return check.message if check.verdict == "fail" else ""

    @cached_property
    def target_sign(self) -> Sign | None:
        """What all of the target's values in the data are, if none is negative. An older model file does not say."""
        if self.event is not None:
            return None
        if self.prepared is None:
            return self.pool.saved.target_sign if self.pool.saved else None
        return sign_of(self.prepared.survey.columns[self.target.column].low)

    @cached_property
    def balance(self) -> Balance | None:
        """How the rows fall about the predictions of a transformed target; None for any other, or if not known."""
        if self.target.function.linear or self.exact:
            return None
        if saved := self.pool.saved_of(self):
            return saved.balance
        return Balance.of(self.rows) if capabilities.supports("residuals", self) else None

    def with_interval(self, interval: Literal["auto"] | Interval) -> Self:
        """Make a copy of this model with another kind of prediction interval.

        Parameters
        ----------
        interval : {"auto", "classical", "calibrated"}
            "calibrated" learns it from the errors on left-out rows. "auto" does so where a check calls for it.

        Returns
        -------
        Model

        Examples
        --------
        >>> import mlr_core as mlr
        >>> model = mlr.Study(mlr.samples.startups(), formula="Profit ~ `R&D Spend` + State").fit()
        >>> model.with_interval("classical").interval
        'classical'
        """
        pool = self.pool.under(self.choices.with_modelling(interval=interval))
        return self.around(pool.result_like(self, self.covariance), pool)
