"""A logistic fit against its rows, in the terms of its last weighted least-squares step."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import special

from mlr_core.base.values import EVERY_ROW, Flags, Floats, numbers_of
from mlr_core.data.preparing import Design, RowRules
from mlr_core.data.preparing.coded import CodedRows
from mlr_core.model.fitting.family import LOGISTIC
from mlr_core.model.fitting.logistic import LogisticSolution
from mlr_core.model.fitting.newton import ON_THE_BOUNDARY
from mlr_core.model.fitting.rows import FittedRows
from mlr_core.model.fitting.solution import Solution

_LARGEST_LOG_ODDS = 200.0
"""Beyond this a row's variance would underflow, or its working residual overflow when it is squared."""


class LogisticRows(FittedRows):
    """The rows of a logistic fit.

    `fitted` holds the log-odds and `residuals` the working residuals (y − p) / p(1 − p). The weights include
    p(1 − p), so `weighted_residuals` are Pearson's, and leverages and robust errors follow as for least squares.
    """

    @cached_property
    def fitted(self) -> Floats:
        return self._along(self.solution.slopes)

    def _along(self, slopes: Floats) -> Floats:
        return np.concatenate([np.empty(0), *(piece.times(slopes) for _, piece in self.pieces())])

    @cached_property
    def predicted(self) -> Floats:
        return LOGISTIC.inverse_link(self.fitted)

    @cached_property
    def case_weights(self) -> Floats:
        """The weights that the user gave, or ones."""
        weights = self.design.weights
        return numbers_of(self.block[weights])[self.at] if weights else np.ones(len(self.numbers))

    @cached_property
    def separated(self) -> Flags:
        """Which rows the model predicts with certainty, and learns nothing else from."""
        direction = self.solution.runaway
        if direction is None:
            return np.zeros(len(self.numbers), dtype=bool)
        return np.asarray(np.abs(self._along(direction)) >= ON_THE_BOUNDARY)

    @cached_property
    def _margins(self) -> Floats:
        """The log-odds of each row's own outcome."""
        return ((2 * self.actual - 1) * self.fitted).clip(-_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)

    @cached_property
    def root_weights(self) -> Floats:
        return np.asarray(np.sqrt(self.case_weights) / (2 * np.cosh(self._margins / 2)))

    @cached_property
    def residuals(self) -> Floats:
        return np.asarray((2 * self.actual - 1) * (1 + np.exp(-self._margins)))

    @cached_property
    def deviance_residuals(self) -> Floats:
        """The signed root of each row's part of the deviance."""
        return np.asarray((2 * self.actual - 1) * np.sqrt(-2 * self.case_weights * special.log_expit(self._margins)))

    @cached_property
    def _net_target(self) -> Floats:
        return self.fitted + self.residuals

    @property
    def rss(self) -> float:
        """Pearson's χ²."""
        return float(self.weighted_residuals @ self.weighted_residuals)

    def less(self, errors: Floats) -> Floats:
        return self.fitted + (self.residuals - errors)

    def shifted_fitted(self) -> Floats:
        return self.fitted.copy()

    @property
    def response_residuals(self) -> Floats:
        return self.actual - self.predicted

    def residuals_of(self, piece: CodedRows, place: slice = EVERY_ROW) -> Floats:
        return self.residuals[place]


def rows_against(design: Design, rules: RowRules, solution: Solution, block: pd.DataFrame) -> FittedRows:
    """Set one block of rows against a solution of either family."""
    kind = LogisticRows if isinstance(solution, LogisticSolution) else FittedRows
    return kind(design, rules, solution, block)
