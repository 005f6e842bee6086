"""Finds the value of a numeric column at which the residuals jump (a step) or change slope (a knot).

The column is sorted once, so cumulative sums give the gain of a step at every *cut*, which is a place among the sorted
rows where a new value starts. `residuals` are always multiplied by the square roots of any weights.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from mlr_core.analysis.advice.features import SingleFloats
from mlr_core.base.values import Flags, Floats, Positions
from mlr_core.data.preparing.learning import FEWEST_LEVEL_ROWS

_STEP_MARGIN = 0.4
"""A step needs this multiple of the square root of the number of rows on each side."""
_STEP_QUANTILES = (0.2, 0.4, 0.6, 0.8)
_NEARBY_CUT_DISTANCES = (1, 3, 9)
_BIN_COUNTS = (4, 12)
_MAX_VALUES_AS_BINS = 100
_KNOT_QUANTILES = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
_KNOT_QUANTILE_TOLERANCE = 0.02
"""A knot may lie this far from its quantile, as a share of the rows, in order to be a round number."""
_MIN_ROWS_BEYOND_KNOT = 8
_ROUNDING_COST_PER_ROW = 0.02
_MIN_ROUNDING_COST = 4
_MAX_ROUNDING_COST = 40
_ROUNDING_REACHES = (0.03, 0.01, 0.003)
"""The shares of the rows that may change sides to make a threshold rounder, the widest first."""
_LANDMARK_COUNT = 40


class BestStep(NamedTuple):
    """The step that explains most of the residuals along one column."""

    gain: float
    """The sum of squares that it explains beyond a straight line."""
    threshold: float


@lru_cache(maxsize=4096)
def roundest_between(low: float, high: float) -> float:
    """Return the number with the fewest digits that is above `low` and at most `high`.

    >>> roundest_between(29.925, 30.02), roundest_between(2, 3), roundest_between(-0.26, -0.21)
    (30.0, 3.0, -0.25)
    """
    middle = (low + high) / 2
    size = max(abs(low), abs(high))
    fewest_digits = -math.ceil(math.log10(size)) if size else 0
    for digits in range(fewest_digits, 17):
        for value in (round(middle, digits), round(high, digits), round(2 * middle, digits) / 2):
            if low < value <= high:
                return float(value) + 0.0  # adding zero turns -0.0 into 0.0
    return high


def _digits(value: float) -> int:
    """Return the number of significant digits in the shortest spelling of a number."""
    return len(Decimal(repr(value)).normalize().as_tuple().digits) if value else 0


def rounding_tolerance(rows: float) -> float:
    """Return what a rounder threshold may cost, in residual variances: about 1% of the RMSE, within limits."""
    return min(max(_ROUNDING_COST_PER_ROW * rows, _MIN_ROUNDING_COST), _MAX_ROUNDING_COST)


class _Steps:
    """The steps along some sorted values, one for each number of rows below it, from none to all."""

    def __init__(self, sorted_values: Floats) -> None:
        rows = len(sorted_values)
        self._line = sorted_values - sorted_values.mean()
        self._line /= np.linalg.norm(self._line) or 1
        rows_below = np.arange(1, rows + 1)
        # This is the sum of squares of the step's indicator, once the intercept and the line are projected out.
        self._squares = np.maximum(rows_below * (1 - rows_below / rows) - self._line.cumsum() ** 2, 0.5)

    def gains(self, residuals: Floats) -> Floats:
        """Return what each step explains of the sorted residuals, beyond a straight line."""
        detrended = residuals - residuals.sum() / len(residuals) - self._line * (self._line @ residuals)
        gains = np.zeros(len(residuals) + 1)
        gains[1:] = detrended.cumsum() ** 2 / self._squares
        return gains


@dataclass(frozen=True, eq=False)
class SortedColumn:
    """A numeric column's values in the sample, with their sort order."""

    values: Floats
    """The values in the order of the sample's rows."""
    _rounder: dict[float, list[float]] = field(default_factory=dict)
    """The results of `rounder_thresholds` so far, since the same steps come up in every round."""

    @cached_property
    def order(self) -> Positions:
        return np.argsort(self.values, kind="stable")

    @cached_property
    def sorted(self) -> Floats:
        return self.values[self.order]

    @cached_property
    def cuts(self) -> Positions:
        """The places among the sorted values where a new value starts."""
        return np.flatnonzero(np.diff(self.sorted)) + 1

    @cached_property
    def _inner_cuts(self) -> Positions:
        """The cuts that have enough rows on each side for a step."""
        rows = len(self.values)
        margin = max(FEWEST_LEVEL_ROWS, round(_STEP_MARGIN * math.sqrt(rows)))
        return self.cuts[(self.cuts >= margin) & (self.cuts <= rows - margin)]

    @cached_property
    def _steps(self) -> _Steps:
        return _Steps(self.sorted)

    def _round_threshold(self, first_cut: int, last_cut: int) -> float:
        """Return the roundest threshold that splits the rows at one of the cuts in this range."""
        return roundest_between(float(self.sorted[first_cut - 1]), float(self.sorted[last_cut]))

    @cached_property
    def _binnings(self) -> list[tuple[Positions, Positions]]:
        """The starts and sizes of the bins in each binning: coarse, fine and, if values are few, one bin a value."""
        rows = len(self.values)
        binnings = []
        for count in _BIN_COUNTS:
            quantiles = self.sorted[np.arange(count) * rows // count]
            binnings.append(np.unique(np.searchsorted(self.sorted, quantiles)))
        if len(self.cuts) < _MAX_VALUES_AS_BINS:
            binnings.append(np.append(0, self.cuts))
        return [(starts, np.diff(starts, append=rows)) for starts in binnings]

    def lack_of_fit(self, residuals: Floats, variance: float) -> float:
        """Return how much the mean residual varies along the column, as the Cp gain of the best binning."""
        residuals = residuals[self.order]
        gains = []
        for starts, sizes in self._binnings:
            sums = np.add.reduceat(residuals, starts)
            between_bins = float(sums @ (sums / sizes))
            gains.append(between_bins / variance - 2 * len(sizes))
        return max(gains)

    def best_step(self, residuals: Floats, variance: float, gate: Flags | None = None) -> BestStep | None:
        """Return the step that explains most, or None if no cut has enough rows on each side.

        With a gate, the rows that it flags and the rest share the threshold, but each has a jump of its own size.
        """
        cuts = self._inner_cuts
        if not len(cuts):
            return None
        residuals = residuals[self.order]
        if gate is None:
            gains = self._steps.gains(residuals)[cuts]
        else:
            flagged = gate[self.order]
            gains = np.zeros(len(cuts))
            for side in (flagged, ~flagged):
                rows_below = np.cumsum(side)[cuts - 1]
                gains += _Steps(self.sorted[side]).gains(residuals[side])[rows_below]

        # Neighbouring cuts within one variance of the best are as good, and a round threshold reads better.
        best = int(gains.argmax())
        worse = np.flatnonzero(gains < gains[best] - variance)
        first = worse[worse < best].max(initial=-1) + 1
        last = worse[worse > best].min(initial=len(cuts)) - 1
        threshold = self._round_threshold(cuts[first], cuts[last])
        min_gain = gains[best] - rounding_tolerance(len(residuals)) * variance
        for rounder in self.rounder_thresholds(threshold):
            if gains[cuts.searchsorted(self.sorted.searchsorted(rounder))] >= min_gain:
                return BestStep(float(gains[best]), rounder)
        return BestStep(float(gains[best]), threshold)

    def rounder_thresholds(self, threshold: float) -> list[float]:
        """Return the thresholds with fewer digits that put only a few rows on the other side, the roundest first."""
        if threshold not in self._rounder:
            nearby = dict.fromkeys(self._round_thresholds_near(threshold))
            self._rounder[threshold] = [value for value in nearby if _digits(value) < _digits(threshold)]
        return self._rounder[threshold]

    def _round_thresholds_near(self, threshold: float) -> Iterator[float]:
        cuts = self._inner_cuts
        rows_below = int(self.sorted.searchsorted(threshold))
        for share in _ROUNDING_REACHES:
            reach = max(2, share * len(self.values))
            first, last = cuts.searchsorted((math.ceil(rows_below - reach), math.ceil(rows_below + reach))).tolist()
            if first < last:
                yield self._round_threshold(cuts[first], cuts[last - 1])

    @cached_property
    def landmarks(self) -> Positions:
        """Places among the sorted rows that are enough to trace a shape: evenly spread, and closer at the ends."""
        last = len(self.values) - 1
        near_end = np.geomspace(1, last + 1, _LANDMARK_COUNT // 2) - 1
        places = np.concatenate([np.linspace(0, last, _LANDMARK_COUNT), near_end, last - near_end])
        return np.unique(places.round().astype(np.intp))

    @cached_property
    def quantile_thresholds(self) -> list[float]:
        """Round thresholds near a few fixed quantiles, each with enough rows on both sides for a step."""
        cuts = self._inner_cuts
        if not len(cuts):
            return []
        wanted_rows = np.array(_STEP_QUANTILES) * len(self.values)
        nearest_cuts = cuts[np.abs(cuts - wanted_rows[:, None]).argmin(axis=1)]
        thresholds = (self._round_threshold(cut, cut) for cut in nearest_cuts.tolist())
        return list(dict.fromkeys([*self.rounder_thresholds(value), value][0] for value in thresholds))

    def thresholds_near(self, threshold: float) -> list[float]:
        """Return thresholds that lie a few cuts to either side of this one."""
        cuts = self._inner_cuts
        rows_below = np.searchsorted(self.sorted, threshold)
        current = int(np.searchsorted(cuts, rows_below))
        places = (current + sign * distance for distance in _NEARBY_CUT_DISTANCES for sign in (-1, 1))
        return [self._round_threshold(cuts[place], cuts[place]) for place in places if 0 <= place < len(cuts)]

    @cached_property
    def knots(self) -> list[float]:
        """Round values near fixed quantiles, each with enough rows on both sides."""
        values = self.values
        quantile_ranges = np.add.outer(_KNOT_QUANTILES, [-_KNOT_QUANTILE_TOLERANCE, _KNOT_QUANTILE_TOLERANCE])
        value_ranges = self.sorted[(quantile_ranges * len(values)).astype(int)]
        knots = np.array(list(dict.fromkeys(roundest_between(low, high) for low, high in value_ranges.tolist())))
        rows_below = self.sorted.searchsorted(knots)
        rows_above = len(values) - self.sorted.searchsorted(knots, side="right")
        return list(knots[np.minimum(rows_below, rows_above) >= _MIN_ROWS_BEYOND_KNOT].tolist())

    @cached_property
    def _hinges(self) -> SingleFloats:
        """The hinge max(x, knot) of each knot, with the intercept and straight line projected out, at length 1."""
        line = self.values - self.values.mean()
        hinges = np.maximum(self.values, np.array(self.knots)[:, None])
        hinges -= hinges.mean(axis=1, keepdims=True)
        hinges -= np.outer(hinges @ line, line / (line @ line))
        return np.asarray(hinges / np.linalg.norm(hinges, axis=1, keepdims=True), dtype=np.float32)

    def best_knot(self, residuals: Floats) -> float | None:
        """Return the knot at which a change of slope explains most, or None if the column allows no knot."""
        if not self.knots:
            return None
        scaled = (residuals / np.abs(residuals).max()).astype(np.float32)  # scaled so as not to overflow
        return self.knots[int(np.abs(self._hinges @ scaled).argmax())]
