"""Prediction intervals that are learned from leave-one-out errors, without assuming normality or equal variance.

The errors' mean and their mean absolute size are each smoothed along the fitted value, as a piecewise linear function
with a few knots. The errors are standardised by both, and their empirical quantiles replace those of the t
distribution.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from mlr_core.base.values import Floats
from mlr_core.model.fitting.broken_line import HatBasis
from mlr_core.model.fitting.left_out import LeftOutErrors
from mlr_core.model.fitting.rows import FittedRows

FEWEST_ROWS = 150
"""Below this the classical interval does better, even where its assumptions fail."""
FEWEST_ROWS_ON_REQUEST = 40
_MOST_KNOTS = 20
_QUANTILE_COUNT = 41
_FURTHEST_SCORE = 8.0
# Each knot's spread leans on the overall one with the weight of this many rows.
_PRIOR_ROWS = 5
# The errors look smaller than new ones will, by about this many rows for each knot that was fitted to them.
_ROWS_PER_KNOT = 3


@dataclass(frozen=True, eq=False)
class Calibration:
    """A case misses by `centre + spread × scale × z`, on the scale that was fitted. It holds no rows.

    Centre and spread are broken lines of the prediction, flat beyond their ends. The scale is the classical one,
    √(1/weight + leverage). z has the `quantiles` at these normal `scores`.
    """

    knots: Floats
    centres: Floats
    spreads: Floats
    scores: Floats
    quantiles: Floats

    @classmethod
    def of(cls, rows: FittedRows, left_out: LeftOutErrors) -> "Calibration | None":
        """Learn from the left-out errors. The result is None if too few rows have one."""
        usable = np.isfinite(left_out.errors)
        n = int(usable.sum())
        if n < FEWEST_ROWS_ON_REQUEST:
            return None
        errors = left_out.errors[usable]
        scales = 1 / np.sqrt(left_out.precision[usable])
        if rows.root_weights is not None:
            scales /= rows.root_weights[usable]
        # The ordinary fit: within a group, the leave-one-out fit would give the row's own error away.
        fitted = rows.fitted[usable]
        knots = _knots(fitted, np.ptp(rows.actual))
        hats = HatBasis(fitted, knots)
        centres = hats.fit(errors, scales**-2.0)
        errors = (errors - np.interp(fitted, knots, centres)) / scales
        sizes = np.abs(errors)
        spreads = (hats.sums(sizes) + _PRIOR_ROWS * sizes.mean()) / (hats.sums(np.ones(n)) + _PRIOR_ROWS)
        if not spreads.all():
            return None
        standardised = errors / np.interp(fitted, knots, spreads)
        scores, quantiles = _quantile_table(standardised, len(knots) / n)
        return cls(knots, centres, spreads, scores, quantiles)

    def value_at(self, probability: float, predicted: Floats, scale: Floats) -> Floats:
        """The value that this share of cases stays below."""
        z = np.interp(special.ndtri(probability), self.scores, self.quantiles)
        centre, spread = self._centre_and_spread(predicted)
        return np.asarray(centre + spread * scale * z)

    def share_below(self, value: Floats | float, predicted: Floats, scale: Floats) -> Floats:
        """The share of cases that stay below this value; the inverse of `value_at`."""
        centre, spread = self._centre_and_spread(predicted)
        z = (value - centre) / (spread * scale)
        return np.asarray(special.ndtr(np.interp(z, self.quantiles, self.scores)))

    def _centre_and_spread(self, predicted: Floats) -> tuple[Floats, Floats]:
        centre = predicted + np.interp(predicted, self.knots, self.centres)
        spread = np.interp(predicted, self.knots, self.spreads)
        return centre, spread


def _knots(fitted: Floats, span: float) -> Floats:
    """Choose about ∛n knots with equally many rows between them, leaving the outermost rows beyond the end knots."""
    n = len(fitted)
    count = min(round(n ** (1 / 3)), _MOST_KNOTS)
    knots = np.quantile(fitted, np.linspace(2 / n, 1 - 2 / n, count), method="nearest")
    # Rows of one group differ in their last digits, which must not split them.
    return np.asarray(knots[np.append(True, np.diff(knots) > 1e-9 * span)])


def _quantile_table(errors: Floats, knots_per_row: float) -> tuple[Floats, Floats]:
    """Normal scores, and the errors' quantiles at them.

    The quantiles go as far out as the rows reach. Beyond that, each tail keeps the slope of its last unit of score.
    """
    furthest = float(special.ndtri(len(errors) / (len(errors) + 1)))
    scores = np.linspace(-furthest, furthest, _QUANTILE_COUNT)
    quantiles = np.quantile(errors, special.ndtr(scores), method="weibull") * (1 + _ROWS_PER_KNOT * knots_per_row)
    ends = quantiles[[0, -1]]
    ends += (ends - np.interp([1 - furthest, furthest - 1], scores, quantiles)) * (_FURTHEST_SCORE - furthest)
    return np.array([-_FURTHEST_SCORE, *scores, _FURTHEST_SCORE]), np.array([ends[0], *quantiles, ends[1]])
