"""Prediction intervals that are learned from leave-one-out errors, without assuming normality or equal variance.

The errors' mean and their mean absolute size are each smoothed along the fitted value, as a piecewise linear function
with a few knots, and the size may have further factors for groups and numbers. The errors are standardised by all of
these, and their empirical quantiles replace those of the t distribution.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from mlr_core.base.values import Floats, Positions, sorted_quantiles
from mlr_core.data.preparing import Coding
from mlr_core.data.splitting import Splitter
from mlr_core.model.fitting.broken_line import HatBasis
from mlr_core.model.fitting.rows import FittedRows
from mlr_core.model.fitting.spread import SpreadFactor, SpreadSearch, product_of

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
_KNOTS_PER_FACTOR = 3
_BACKFITTING_TURNS = 3
_FACTOR_P = 0.05
_T_SCORE_COUNT = 81


@dataclass(frozen=True, eq=False)
class Calibration:
    """A case misses by `centre + spread × scale × z`, on the scale that was fitted. It holds no rows.

    Centre and spread are broken lines of the prediction, flat beyond their ends. The scale is the classical one,
    √(1/weight + leverage), times the `factors` and the `search_allowance`. z has the `quantiles` at these normal
    `scores`.
    """

    knots: Floats
    centres: Floats
    spreads: Floats
    scores: Floats
    quantiles: Floats
    factors: tuple[SpreadFactor, ...] = ()
    search_allowance: float = 1.0
    """How many times larger new errors are than left-out ones, because the same rows chose the terms."""
    stops_at_zero: bool = False
    """Whether the interval of a prediction that is not negative ends at zero, as the target itself does."""

    @classmethod
    def of(
        cls, rows: FittedRows, errors: Floats, precision: Floats, codings: Sequence[Coding], splitter: Splitter
    ) -> "Calibration | None":
        """Learn from left-out errors, whose spread may depend on these variables. None if too few rows have one."""
        usable = np.flatnonzero(np.isfinite(errors))
        n = len(usable)
        if n < FEWEST_ROWS_ON_REQUEST:
            return None
        errors = errors[usable]
        scales = _classical_scales(rows, precision, usable)
        # The ordinary fit: within a group, the leave-one-out fit would give the row's own error away.
        fitted = rows.fitted[usable]
        knots = _knots(fitted, np.ptp(rows.actual))
        hats = HatBasis(fitted, knots)
        centres = hats.fit(errors, scales**-2.0)
        errors = (errors - hats.at(centres)) / scales
        spreads = _spreads(hats, errors)
        if not spreads.all():
            return None
        search = SpreadSearch(rows, codings, usable, splitter)
        sizes = np.abs(errors[search.sample]) / np.interp(fitted[search.sample], knots, spreads)
        factors = search.factors(sizes, _FACTOR_P)
        if factors:
            factors = _shared_with_prediction(search, factors, errors, fitted, knots)
            errors = errors / product_of(factors, rows)[usable]
            spreads = _spreads(hats, errors)
        standardised = errors / hats.at(spreads)
        scores, quantiles = _quantile_table(standardised, (len(knots) + _KNOTS_PER_FACTOR * len(factors)) / n)
        return cls(knots, centres, spreads, scores, quantiles, tuple(factors))

    @classmethod
    def along_t_curve(
        cls, rows: FittedRows, errors: Floats, precision: Floats, factors: Sequence[SpreadFactor]
    ) -> "Calibration | None":
        """Keep the classical shape, and take only the size from the left-out errors. None if there are none."""
        usable = np.flatnonzero(np.isfinite(errors))
        scales = _classical_scales(rows, precision, usable) * product_of(factors, rows)[usable]
        standardised = errors[usable] / scales
        if not standardised.any():
            return None
        spread = np.sqrt(np.mean(standardised**2))
        scores = np.linspace(-_FURTHEST_SCORE, _FURTHEST_SCORE, _T_SCORE_COUNT)
        # Each group's spread rests on its own share of the rows.
        df = max(rows.df_residual // (1 + len(factors)), 1)
        quantiles = -np.sign(scores) * special.stdtrit(df, special.ndtr(-np.abs(scores)))
        return cls(np.zeros(1), np.zeros(1), np.array([spread]), scores, quantiles, tuple(factors))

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


def _classical_scales(rows: FittedRows, precision: Floats, usable: Positions) -> Floats:
    """The standard deviation of each usable row's left-out error, in units of σ."""
    scales = 1 / np.sqrt(precision[usable])
    return scales if rows.root_weights is None else scales / rows.root_weights[usable]


def _spreads(hats: HatBasis, errors: Floats) -> Floats:
    """The mean size of the errors near each knot."""
    sizes = np.abs(errors)
    return np.asarray((hats.sums(sizes) + _PRIOR_ROWS * sizes.mean()) / (hats.sums(np.ones(len(sizes))) + _PRIOR_ROWS))


def _shared_with_prediction(
    search: SpreadSearch, factors: list[SpreadFactor], errors: Floats, fitted: Floats, knots: Floats
) -> list[SpreadFactor]:
    """Fit the factors and the spread along the prediction in turns, since a group may have its own predictions too."""
    sizes = np.abs(errors[search.sample])
    fitted = fitted[search.sample]
    hats = HatBasis(fitted, knots)
    for _ in range(_BACKFITTING_TURNS):
        spreads = _spreads(hats, sizes / search.product_in_sample(factors))
        factors = search.refitted(factors, sizes / hats.at(spreads))
    return factors


def _knots(fitted: Floats, span: float) -> Floats:
    """Choose about ∛n knots with equally many rows between them, leaving the outermost rows beyond the end knots."""
    n = len(fitted)
    count = min(round(n ** (1 / 3)), _MOST_KNOTS)
    knots = np.sort(fitted)[np.rint(np.linspace(2 / n, 1 - 2 / n, count) * (n - 1)).astype(np.intp)]
    # Rows of one group differ in their last digits, which must not split them.
    return np.asarray(knots[np.append(True, np.diff(knots) > 1e-9 * span)])


def _quantile_table(errors: Floats, knots_per_row: float) -> tuple[Floats, Floats]:
    """Normal scores, and the errors' quantiles at them.

    The quantiles go as far out as the rows reach. Beyond that, each tail keeps the slope of its last unit of score.
    """
    furthest = float(special.ndtri(len(errors) / (len(errors) + 1)))
    scores = np.linspace(-furthest, furthest, _QUANTILE_COUNT)
    # The i-th smallest of n errors has the share i / (n + 1) of new ones below it.
    shares = np.clip((special.ndtr(scores) * (len(errors) + 1) - 1) / max(len(errors) - 1, 1), 0, 1)
    quantiles = sorted_quantiles(np.sort(errors), shares) * (1 + _ROWS_PER_KNOT * knots_per_row)
    ends = quantiles[[0, -1]]
    ends += (ends - np.interp([1 - furthest, furthest - 1], scores, quantiles)) * (_FURTHEST_SCORE - furthest)
    return np.array([-_FURTHEST_SCORE, *scores, _FURTHEST_SCORE]), np.array([ends[0], *quantiles, ends[1]])
