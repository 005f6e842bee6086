"""How far new cases miss, learned from leave-one-out errors rather than assumed to be normal and alike."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from mlr_core.fitting.rows import FittedRows
from mlr_core.preparing.values import Floats

FEWEST_ROWS = 150
"""Below this the classical interval does better, even where its assumptions fail."""
FEWEST_ROWS_ON_REQUEST = 40
_MOST_KNOTS = 20
_SCORES = 41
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
    def of(cls, rows: FittedRows, leverage: Floats) -> "Calibration | None":
        """None with too few rows. One of leverage 1 has no leave-one-out error."""
        usable = leverage < 1
        if (n := int(usable.sum())) < FEWEST_ROWS_ON_REQUEST:
            return None
        room = 1 - leverage[usable]
        errors = rows.residuals[usable] / room
        scales = 1 / np.sqrt(room) if rows.root_weights is None else 1 / np.sqrt(room) / rows.root_weights[usable]
        # The ordinary fit: within a group, the leave-one-out fit would give the row's own error away.
        fitted = rows.fitted[usable]
        knots = _knots(fitted, np.ptp(rows.actual))
        hats = _hats(fitted, knots)
        weighted = hats.T @ sparse.diags_array(scales**-2.0)
        centres = np.linalg.lstsq((weighted @ hats).toarray(), np.asarray(weighted @ errors))[0]
        errors = (errors - hats @ centres) / scales
        sizes = np.abs(errors)
        spreads = (hats.T @ sizes + _PRIOR_ROWS * sizes.mean()) / (hats.sum(axis=0) + _PRIOR_ROWS)
        if not spreads.all():
            return None
        return cls(knots, centres, spreads, *_quantile_table(errors / (hats @ spreads), len(knots) / n))

    def value_at(self, probability: float, predicted: Floats, scale: Floats) -> Floats:
        """The value that this share of cases stays below."""
        z = np.interp(special.ndtri(probability), self.scores, self.quantiles)
        centre, spread = self._about(predicted)
        return np.asarray(centre + spread * scale * z)

    def share_below(self, value: Floats | float, predicted: Floats, scale: Floats) -> Floats:
        """The inverse of `value_at`."""
        centre, spread = self._about(predicted)
        return np.asarray(special.ndtr(np.interp((value - centre) / (spread * scale), self.quantiles, self.scores)))

    def _about(self, predicted: Floats) -> tuple[Floats, Floats]:
        return predicted + np.interp(predicted, self.knots, self.centres), np.interp(
            predicted, self.knots, self.spreads
        )


def _knots(fitted: Floats, span: float) -> Floats:
    """About ∛n, with equally many rows between them; the outermost rows are not singled out."""
    n = len(fitted)
    knots = np.quantile(fitted, np.linspace(2 / n, 1 - 2 / n, min(round(n ** (1 / 3)), _MOST_KNOTS)), method="nearest")
    # Rows of one group differ in their last digits, which must not split them.
    return np.asarray(knots[np.append(True, np.diff(knots) > 1e-9 * span)])


def _hats(values: Floats, knots: Floats) -> "sparse.csr_array[np.float64]":
    """Each value's weights on the two knots around it."""
    place, rows = np.interp(values, knots, np.arange(len(knots))), np.arange(len(values))
    below = place.astype(np.intp)
    above = np.minimum(below + 1, len(knots) - 1)
    cells = np.concatenate([1 - (place - below), place - below])
    return sparse.csr_array((cells, (np.tile(rows, 2), np.concatenate([below, above]))), (len(values), len(knots)))


def _quantile_table(errors: Floats, knots_per_row: float) -> tuple[Floats, Floats]:
    """As far out as the rows reach; beyond that each tail goes on as over its last unit of score."""
    furthest = float(special.ndtri(len(errors) / (len(errors) + 1)))
    scores = np.linspace(-furthest, furthest, _SCORES)
    quantiles = np.quantile(errors, special.ndtr(scores), method="weibull") * (1 + _ROWS_PER_KNOT * knots_per_row)
    ends = quantiles[[0, -1]]
    ends += (ends - np.interp([1 - furthest, furthest - 1], scores, quantiles)) * (_FURTHEST_SCORE - furthest)
    return np.array([-_FURTHEST_SCORE, *scores, _FURTHEST_SCORE]), np.array([ends[0], *quantiles, ends[1]])
