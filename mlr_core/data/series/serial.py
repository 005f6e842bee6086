"""Serial errors: one filter, applied to the terms and the target alike, that leaves independent errors.

With z any column, `ar1` gives zₜ − ρ zₜ₋₁ (Prais and Winsten). `level` gives zₜ − Sₜ₋₁, where the smoothed past is
Sₜ = Sₜ₋₁ + α (zₜ − Sₜ₋₁) from 0, so that the intercept is the level at the start. A row after a gap is less certain,
and is scaled down to match. Arrays here have a row for each row of the timeline's `order`.
"""

from typing import Literal

import numpy as np
from pydantic import Field

from mlr_core.base.values import Floats
from mlr_core.choices.recipe import Frozen
from mlr_core.data.series.timeline import running_totals

MAX_CORRELATION = 0.999
MAX_SMOOTHING = 0.9
"""At a rate of 1 the latest level would be the last row itself, which a model file must not hold."""


class SerialErrors(Frozen):
    """How much of one period's error lives on in the next."""

    kind: Literal["ar1", "level"]
    rate: float = Field(0.0, ge=-MAX_CORRELATION, le=MAX_CORRELATION)
    """The correlation ρ of neighbouring errors, or the share α of an error that moves the level for good."""

    @property
    def in_words(self) -> str:
        return "a level that moves" if self.kind == "level" else "errors that fade"

    def filtered(self, matrix: Floats, gaps: Floats) -> Floats:
        """The columns less what their past foretells, scaled so that every row's error has the same variance."""
        if self.kind == "ar1":
            foretold = self.left_after(gaps)[:, None] * np.roll(matrix, 1, axis=0)
        else:
            foretold = np.roll(self._smoothed(matrix, gaps), 1, axis=0)
            foretold[np.isinf(gaps)] = 0
        return np.asarray((matrix - foretold) * self.row_scales(gaps)[:, None])

    def row_scales(self, gaps: Floats) -> Floats:
        """The usual size of a filtered error over its size after each gap."""
        if self.kind == "ar1":
            return np.asarray(np.sqrt((1 - self.rate**2) / (1 - self.left_after(gaps) ** 2)))
        missed = np.where(np.isinf(gaps), 0, gaps - 1)
        return np.asarray(1 / np.sqrt(1 + missed * self.rate**2))

    def _smoothed(self, matrix: Floats, gaps: Floats) -> Floats:
        return running_totals(self.rate * matrix, np.where(np.isinf(gaps), 0, 1 - self.rate))

    def states(self, matrix: Floats, gaps: Floats) -> Floats:
        """What each row and those before it pass on to later periods: the value itself, or the level reached.

        No row's state depends on a later row. So a level starts from what the rows so far say of its first value.
        """
        if self.kind == "ar1":
            return matrix
        ones = np.ones((len(matrix), 1))
        same_series = np.isfinite(gaps) * 1.0
        filtered_ones = self.filtered(ones, gaps)
        first_level = running_totals(filtered_ones * self.filtered(matrix, gaps), same_series)
        first_level /= running_totals(filtered_ones**2, same_series)
        return np.asarray(self._smoothed(matrix, gaps) + (1 - self._smoothed(ones, gaps)) * first_level)

    def start_leverage(self, gaps: Floats) -> Floats:
        """The leverage that each row has on the first level of its series, which no conclusion rests on."""
        if self.kind == "ar1":
            return np.zeros(len(gaps))
        squares = self.filtered(np.ones((len(gaps), 1)), gaps)[:, 0] ** 2
        series = np.cumsum(np.isinf(gaps)) - 1
        return np.asarray(squares / np.bincount(series, squares)[series])

    def state_errors(self, gaps: Floats) -> Floats:
        """The standard error of each row's state, in units of σ, that comes from not knowing the first level."""
        if self.kind == "ar1":
            return np.zeros(len(gaps))
        ones = np.ones((len(gaps), 1))
        precision = running_totals(self.filtered(ones, gaps) ** 2, np.isfinite(gaps) * 1.0)
        return np.asarray((1 - self._smoothed(ones, gaps)) / np.sqrt(precision))[:, 0]

    def left_after(self, periods: Floats) -> Floats:
        """The share of a state that is left so many periods later."""
        if self.kind == "level":
            return np.ones(periods.shape)
        is_finite = np.isfinite(periods)
        return np.where(is_finite, self.rate ** np.where(is_finite, periods, 0), 0.0)

    def shock_left_after(self, periods: Floats) -> Floats:
        """The share of one period's new error that is in the error so many periods later."""
        return self.left_after(periods) if self.kind == "ar1" else np.where(periods == 0, 1.0, self.rate)

    @property
    def case_variance(self) -> float:
        """The variance, in units of σ², of a case whose past is not known. A level is taken to be the latest one."""
        return 1 / (1 - self.rate**2) if self.kind == "ar1" else 1.0
