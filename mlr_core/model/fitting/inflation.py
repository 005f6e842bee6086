"""Variance inflation: how much a term's overlap with the others widens its interval.

With C the cross-products of the centred columns, a term's GVIF is det(C_tt) × det((C⁻¹)_tt), where tt picks the block
of the term's own columns.
"""

import math

import numpy as np

from mlr_core.base.values import Floats
from mlr_core.model.fitting.factor import packed_r
from mlr_core.model.fitting.solution import Solution

_MAX_LOG_GVIF = 700  # a larger one would overflow


def gvif(name: str, solution: Solution) -> float:
    """Fox and Monette's generalised VIF; for one column, the usual VIF. Uncentred without an intercept."""
    places = solution.places[name]
    first_slope = 1 if solution.intercept else 0
    spread = solution.r[first_slope:, places]
    precision = solution.r_inverse[places].T
    log_gvif = _log_volume(spread) + _log_volume(precision)
    return max(1.0, math.exp(min(log_gvif, _MAX_LOG_GVIF)))


def vif_per_column(name: str, solution: Solution) -> float:
    """GVIF^(1/df), which reads like the VIF of a single column."""
    return float(gvif(name, solution) ** (1 / len(solution.places[name])))


def _log_volume(columns: Floats) -> float:
    """The logarithm of the determinant of these columns' cross-products."""
    if columns.shape[1] == 1:
        return math.log(columns[:, 0] @ columns[:, 0])
    return 2 * float(np.log(np.abs(np.diag(packed_r(columns)))).sum())
