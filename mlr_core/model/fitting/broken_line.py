"""Broken lines: functions that are straight between their knots, and flat beyond the first and the last."""

import numpy as np

from mlr_core.base.values import Floats


class HatBasis:
    """The basis of a broken line: each value's weights on the two knots around it."""

    def __init__(self, values: Floats, knots: Floats) -> None:
        place = np.interp(values, knots, np.arange(len(knots)))
        self._lower_knot = place.astype(np.intp)
        self._count = len(knots)
        self._upper_weight = place - self._lower_knot

    def sums(self, values: Floats) -> Floats:
        """For each knot, the sum of the values times their weights on it."""
        return self._by_knot(values * (1 - self._upper_weight), values * self._upper_weight)

    def at(self, heights: Floats) -> Floats:
        """At each of the values, the broken line that has these heights at the knots."""
        rises = np.diff(heights, append=heights[-1])
        return np.asarray(heights[self._lower_knot] + self._upper_weight * rises[self._lower_knot])

    def fit(self, values: Floats, weights: Floats) -> Floats:
        """The heights at the knots of the broken line that fits these values best, by weighted least squares."""
        return np.linalg.lstsq(self._gram(weights), self.sums(values * weights))[0].astype(float)

    def _gram(self, weights: Floats) -> Floats:
        """The weighted cross-products of the basis, which form a tridiagonal matrix."""
        off_diagonal = np.bincount(
            self._lower_knot, weights * self._upper_weight * (1 - self._upper_weight), self._count
        )[:-1]
        diagonal = self._by_knot(weights * (1 - self._upper_weight) ** 2, weights * self._upper_weight**2)
        return np.asarray(np.diag(diagonal) + np.diag(off_diagonal, 1) + np.diag(off_diagonal, -1))

    def _by_knot(self, lower: Floats, upper: Floats) -> Floats:
        above = np.bincount(self._lower_knot + 1, upper, self._count + 1)[:-1]
        return np.asarray(np.bincount(self._lower_knot, lower, self._count) + above, dtype=float)
