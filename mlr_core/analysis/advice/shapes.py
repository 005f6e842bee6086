"""The shape of an input's effect, and the penalty for a shape that turns or that rests on a few rows.

A *swing* is a stretch of an input over which its effect only rises or only falls. A monotone effect has one swing. A
swing's height is a linear contrast of the coefficients, so the rows that do most for it can leave without a refit.
"""

import math
from itertools import pairwise

import numpy as np

from mlr_core.analysis.advice.features import Feature, SearchTerm
from mlr_core.analysis.advice.input_forms import InputForms
from mlr_core.analysis.advice.least_squares import SearchFit
from mlr_core.analysis.advice.thresholds import SortedColumn
from mlr_core.base.values import Floats, Positions

FEW_ROWS = 3
"""No part of a shape may rest on this many rows."""
_MIN_ROWS_TO_JUDGE_SUPPORT = 30
"""In a smaller table every finding rests on a few rows."""
_MIN_SWING_HEIGHT = 0.25
"""A rise or fall of less than this many residual standard deviations is no swing."""
_TURN_PENALTY = 2
"""The penalty for each turn, in residual variances."""
_MIN_SUPPORTED_SHARE = 1 / 3
"""A swing rests on a few rows if less than this share of its height remains without them."""
# A swing at either end also rests on a few rows if it has fewer than this multiple of the root of the number of rows.
_THIN_SWING_FACTOR = 2
_MAX_THIN_SHARE = 0.1
_UNSUPPORTED_SWING_PENALTY = 10
"""The penalty for such a swing, as a multiple of its squared height. One at an end costs this once more."""


def shape_penalty(fit: SearchFit, forms: InputForms) -> float:
    """Return the penalty for an input's effect where the other inputs are typical, in residual variances."""
    features = _own_features(fit, forms)
    is_smooth = any(feature.kind in ("line", "log", "curve", "bend") for feature in features)
    if not is_smooth or forms.is_category or fit.is_exact:
        return 0.0
    rows = forms.column.order[forms.column.landmarks]
    contrasts = _height_contrasts(fit, forms, rows)
    heights = contrasts @ fit.effects
    turns = turning_points(heights, _MIN_SWING_HEIGHT)

    penalty = float(_TURN_PENALTY * len(turns))
    if fit.sample.rows < _MIN_ROWS_TO_JUDGE_SUPPORT:
        return penalty
    # All the rows together place the turn of a parabola, but a freer shape turns where its nearest rows tell it to.
    turns_locally = bool(turns) and sum(feature.width for feature in features) > 2
    for start, end in pairwise([0, *turns, len(rows) - 1]):
        height = heights[end] - heights[start]
        swing = math.copysign(1, height) * (contrasts[end] - contrasts[start])
        is_at_an_end = start == 0 or end == len(rows) - 1
        is_thin = turns_locally and is_at_an_end and _has_few_rows(forms.column, rows[start], rows[end])
        if is_thin or _without_best_rows(fit, swing) < _MIN_SUPPORTED_SHARE * abs(height):
            penalty += _UNSUPPORTED_SWING_PENALTY * (height**2 + is_thin)
    return penalty


def _own_features(fit: SearchFit, forms: InputForms) -> list[Feature]:
    """Return the features that make up an input's effect where the other inputs are typical."""
    features = (term[0] for term in fit.terms if len(term) == 1)
    return [feature for feature in features if forms.name in feature.inputs and feature.kind != "floor"]


def _height_contrasts(fit: SearchFit, forms: InputForms, rows: Positions) -> Floats:
    """Return the matrix that turns a fit's effects into an input's shape at these rows, in residual deviations."""
    contrasts = np.zeros((len(rows), len(fit.effects)))
    for feature in _own_features(fit, forms):
        contrasts += feature.values_along(forms.name)[:, rows].T @ fit.basis.coefficient_map((feature,))
    return contrasts / math.sqrt(fit.variance)


def cost_of_holding(fit: SearchFit, forms: InputForms) -> float:
    """Return what holding a curve's input to its range costs, in residual variances over as many rows as the fit has.

    One new row is expected beyond each end. In an exponential tail, its mean square excess is twice the square of the
    mean excess of the outermost rows.
    """
    if forms.is_time or fit.sample.rows <= FEW_ROWS:
        return 0.0
    order = forms.column.order
    cost = 0.0
    for outermost_first in (order, order[::-1]):
        *outer, inner = _height_contrasts(fit, forms, outermost_first[: FEW_ROWS + 1]) @ fit.effects
        cost += 2 * float(np.mean(outer) - inner) ** 2
    return cost


def is_wild_in_a_corner(fit: SearchFit, term: SearchTerm) -> bool:
    """Return whether an interaction could predict wildly where its parts, each within its range, meet in a new way.

    That is where its effect is uncertain, and may exceed the target's whole range. Leaving rows out cannot show this,
    since no row lies there. An example is a slope within a level that has only a
    narrow band of the number.
    """
    if len(term) == 1:
        return False
    corners: np.ndarray = np.ones((1, 1))
    for feature in term:
        values = feature.centred if fit.basis.intercept else feature.values
        extreme_rows = np.unique([values.argmin(axis=1), values.argmax(axis=1)])
        corners = np.kron(corners, values[:, extreme_rows].T)
    coefficient_map = fit.basis.coefficient_map(term)
    variances = np.vecdot(corners @ (coefficient_map @ coefficient_map.T), corners) * fit.variance
    errors = np.sqrt(np.maximum(variances, 0))
    reaches = np.abs(corners @ (coefficient_map @ fit.effects)) + 2 * errors
    max_error, max_reach = fit.wild_limits
    return bool(np.any((errors > max_error) & (reaches > max_reach)))


def _has_few_rows(column: SortedColumn, first_row: int, last_row: int) -> bool:
    """Return whether the values from one row's to another's cover only a small part of the rows."""
    rows = len(column.values)
    start = np.searchsorted(column.sorted, column.values[first_row], side="left")
    end = np.searchsorted(column.sorted, column.values[last_row], side="right")
    return bool(end - start < min(_THIN_SWING_FACTOR * math.sqrt(rows), _MAX_THIN_SHARE * rows))


def _without_best_rows(fit: SearchFit, contrast: Floats) -> float:
    """Return a contrast of the fit's effects, once the few rows that raise it most are left out."""
    q = fit.basis.q
    row_weights = contrast @ q
    rows = np.argpartition(row_weights * fit.left_out_residuals, -FEW_ROWS)[-FEW_ROWS:]
    left_out_residuals = np.linalg.lstsq(np.eye(FEW_ROWS) - q[:, rows].T @ q[:, rows], fit.residuals[rows], 1e-6)[0]
    return float(contrast @ fit.effects - row_weights[rows] @ left_out_residuals)


def turning_points(values: Floats, min_height: float) -> list[int]:
    """Return the places of the peaks and troughs between swings of at least this height.

    >>> turning_points(np.array([0, 3, 2.9, 5, 1, 1.1, 0, 4]), min_height=1)
    [3, 6]
    """
    turns = []
    heights = values.tolist()
    highest = lowest = 0
    direction = 0
    for place, height in enumerate(heights):
        if height > heights[highest]:
            highest = place
        if height < heights[lowest]:
            lowest = place
        if direction <= 0 and height - heights[lowest] > min_height:
            if direction:
                turns.append(lowest)
            direction = 1
            highest = place
        elif direction >= 0 and heights[highest] - height > min_height:
            if direction:
                turns.append(highest)
            direction = -1
            lowest = place
    return turns
