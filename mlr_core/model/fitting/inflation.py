"""Variance inflation: how much a term's overlap with the others widens its interval."""

import math

import numpy as np

from mlr_core.base.values import Floats
from mlr_core.model.fitting.factor import packed_r
from mlr_core.model.fitting.solution import Solution


def gvif(name: str, solution: Solution) -> float:
    """Fox and Monette's generalised VIF; for one column, the usual VIF. Uncentred without an intercept."""
    places = solution.places[name]
    spread = solution.r[solution.intercept :, places]
    precision = solution.r_inverse[places].T
    return max(1.0, math.exp(min(_log_volume(spread) + _log_volume(precision), 700)))


def vif_per_column(name: str, solution: Solution) -> float:
    """GVIF^(1/df), which reads like the VIF of a single column."""
    return float(gvif(name, solution) ** (1 / len(solution.places[name])))


def _log_volume(columns: Floats) -> float:
    """log det(AᵀA)."""
    if columns.shape[1] == 1:
        return math.log(columns[:, 0] @ columns[:, 0])
    return 2 * float(np.log(np.abs(np.diag(packed_r(columns)))).sum())
