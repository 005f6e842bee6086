"""The linear predictor: a model's weighted sum of the coded columns of a case.

A case is coded with each column less its `shift`, a value near its mean, so that no digits cancel. The `slopes` are the
weights on those shifted columns. They equal the reported coefficients, except for the intercept.
"""

from collections.abc import Sequence

import numpy as np

from mlr_core.base.values import Floats
from mlr_core.data.preparing import DesignColumn
from mlr_core.data.preparing.coded import CodedRows
from mlr_core.model.fitting.solution import Solution


class LinearPredictor:
    """How to code a case for one model, and what the coded case adds up to before the family's inverse link."""

    def __init__(self, solution: Solution) -> None:
        self._solution = solution
        self.shift: Floats = solution.shift
        """What to take off each of the model's columns when a case is coded."""
        self.offset: float = solution.target_shift
        """The constant to add to the weighted sum of the shifted columns."""

    @property
    def slopes(self) -> Floats:
        """The weight of each of the model's shifted columns."""
        return self._solution.slopes

    @property
    def encoded(self) -> tuple[tuple[DesignColumn, ...], Floats]:
        """The columns that a question codes, with their shifts: the model's own, then those left out as repeats.

        The repeats show whether a case is of a kind that the data lacks; see `Dependencies.broken_by`.
        """
        return self._solution.encoded

    @property
    def encoded_columns(self) -> tuple[DesignColumn, ...]:
        """The columns of `encoded`, without their shifts."""
        return self._solution.encoded[0]

    def of(self, coded: Floats | CodedRows) -> Floats:
        """The linear predictor of cases that are coded in the model's shifted columns."""
        total = coded.times(self.slopes) if isinstance(coded, CodedRows) else coded @ self.slopes
        return self.offset + total

    def part(self, coded: Floats, places: Sequence[int]) -> Floats:
        """What some columns add to the linear predictor. `coded` holds only the columns at these places."""
        return np.asarray(coded @ self.slopes[list(places)])

    def spread_of(self, places: Sequence[int]) -> float:
        """How much the columns at these places move the linear predictor over the rows: a root sum of squares."""
        first_slope = 1 if self._solution.intercept else 0
        columns = self._solution.r[first_slope:, list(places)]
        return float(np.linalg.norm((columns * self.slopes[list(places)]).sum(axis=1)))

    def coefficient_map(self) -> tuple[Floats, Floats]:
        """The matrix and the constants that turn the slopes into the reported coefficients.

        Its rows are what `FitResult.estimate` and `FitResult.wald` take to speak of those coefficients.
        """
        count = len(self.shift)
        return self._solution.unshift(np.eye(count)), self._solution.unshift(np.zeros(count), self.offset)
