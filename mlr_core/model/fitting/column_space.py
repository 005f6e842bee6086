"""The geometry of a model's columns over the rows in use. None of it depends on the target.

X is the matrix of the shifted, weighted columns, and X = QR with Q orthonormal and R triangular.
"""

import math
from collections.abc import Iterator

import numpy as np

from mlr_core.base.values import Floats
from mlr_core.data.preparing import DesignColumn
from mlr_core.data.preparing.coded import CodedRows
from mlr_core.model.fitting import inflation
from mlr_core.model.fitting.solution import Solution

# A column takes part in a leverage of 1 if it carries more than this share of the row's influence.
_RESTING_SHARE = 1e-4


class ColumnSpace:
    """Leverage, distance from the centre and conditioning, for one set of columns."""

    def __init__(self, solution: Solution) -> None:
        self._solution = solution
        self.columns: tuple[DesignColumn, ...] = solution.columns
        self.owners: tuple[str, ...] = solution.owners
        """The name of each column's term; '' for the intercept."""
        self.shift: Floats = solution.shift
        """What to take off each column when a case is coded."""
        self.intercept: bool = solution.intercept
        self.centred: bool = solution.centred
        """Whether the columns can fit a mean: through an intercept, or through what stands in for one."""

    @property
    def has_terms(self) -> bool:
        """Whether there is any column besides the intercept."""
        return len(self.columns) > self._first_slope

    @property
    def _first_slope(self) -> int:
        return 1 if self.intercept else 0

    @property
    def lengths(self) -> Floats:
        """Each shifted column's root sum of squares."""
        return self._solution.column_lengths

    @property
    def scales(self) -> Floats:
        """Each shifted column's root mean square: its size in a usual row."""
        return self._solution.column_lengths / self._solution.ones_norm

    @property
    def whitener(self) -> Floats:
        """R⁻¹, which makes the columns orthonormal. A coded case times it has the root of its leverage as length."""
        return self._solution.r_inverse

    def leverage(self, coded: Floats | CodedRows) -> Floats:
        """The leverage of coded cases, each with a weight of 1."""
        if isinstance(coded, CodedRows):
            return coded.squares(self._solution.leverage_form(coded.layout))
        return np.asarray(np.square(coded @ self.whitener).sum(axis=1))

    @property
    def means(self) -> Floats:
        """The mean of each column besides the intercept. The columns must be `centred`."""
        if not self.intercept:  # under absorbed effects each shift is a mean already
            return self.shift.copy()
        r = self._solution.r
        return np.asarray(self.shift + r[0] / r[0, 0])[1:]

    def coordinates(self, cross_products: Floats) -> Floats:
        """Turn the cross-products Xᵀv into Qᵀv, whose sum of squares is what a regression of v on X explains."""
        return np.asarray(self.whitener.T @ cross_products)

    def coefficient_directions(self) -> Floats:
        """How each reported coefficient (a row) moves as the target moves along each column of Q."""
        return self._solution.unshift(self.whitener)

    def resting_places(self, influence: Floats) -> list[int]:
        """The places of the columns behind a leverage of 1, the clearest first.

        `influence` is how the slopes move with that row's target.
        """
        shares = np.abs(influence) * self.lengths
        places = np.argsort(-shares).tolist()
        return [place for place in places if shares[place] > _RESTING_SHARE and self.owners[place]]

    def terms_along(self, direction: Floats) -> Iterator[str]:
        """The terms whose coefficients move with this direction in Q, the clearest first."""
        return (self.owners[place] for place in self.resting_places(self.whitener @ direction))

    def vif(self, term: str) -> float:
        """A term's GVIF^(1/df), which for one column is its variance inflation factor."""
        return inflation.vif_per_column(term, self._solution)

    def condition_number(self) -> float:
        """The condition number of the columns scaled to one length, and centred if there is an intercept."""
        columns = self._solution.r[self._first_slope :, self._first_slope :]
        return float(np.linalg.cond(columns / np.linalg.norm(columns, axis=0))) if columns.size else math.nan

    def uncentred_condition_number(self, *, scaled: bool = False) -> float:
        """The condition number of the columns as other software sees them: unshifted, and perhaps scaled."""
        r = self._solution.r
        raw = r + np.outer(r[:, 0], self.shift)
        return float(np.linalg.cond(raw / np.linalg.norm(raw, axis=0) if scaled else raw))
