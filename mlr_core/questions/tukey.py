"""The studentized range, for a whole table of pairs at once. SciPy's takes about 10 ms for each."""

import math
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from mlr_core.base.values import Floats
from mlr_core.model.fitting.distributions import t_p_value, t_quantile

if TYPE_CHECKING:
    from scipy.interpolate import CubicSpline

_WIDEST = 50.0
_POINTS = 400


def p_value(t: Floats, groups: int, df: float) -> Floats:
    """Tukey's p-value of a pair's t, allowing for all the pairs among so many groups.

    With q = √2·|t| and s the estimated over the true standard deviation, the chance that the range of the groups
    exceeds q·s is integrated over log s, around where the integrand is largest.
    """
    if groups == 2:
        return t_p_value(t, df)
    q = math.sqrt(2) * np.abs(t)[:, None]
    if math.isinf(df):  # the standard deviation is known
        return np.asarray(np.minimum(np.exp(_log_range_tail(groups)(np.minimum(q[:, 0], _WIDEST))), 1))
    spread = 9 / math.sqrt(2 * df)
    peak = -np.log1p(q * q / 2 / df) / 2
    first = peak - spread - 25 / df
    last = peak + spread + np.minimum(-peak, 2.5)
    log_s = first + (last - first) * np.linspace(0, 1, _POINTS)
    log_density = df * (log_s - np.expm1(2 * log_s) / 2)
    log_density += math.log(2) + df / 2 * (math.log(df / 2) - 1) - special.gammaln(df / 2)
    log_tail = _log_range_tail(groups)(np.minimum(q * np.exp(log_s), _WIDEST))
    return np.asarray(np.minimum(np.trapezoid(np.exp(log_density + log_tail), log_s), 1))


def quantile(confidence: float, groups: int, df: float) -> float:
    """The multiple of a standard error on each side, for intervals that hold for all pairs at once."""
    from scipy.optimize import brentq

    alone = t_quantile(confidence, df)
    if groups == 2:
        return alone
    bonferroni = t_quantile(1 - (1 - confidence) / math.comb(groups, 2), df)
    return float(brentq(lambda t: p_value(np.array([t]), groups, df)[0] - (1 - confidence), alone, 1.01 * bonferroni))


@lru_cache(maxsize=32)
def _log_range_tail(groups: int) -> "CubicSpline":
    """log P(the range of so many standard normal values > w), by integrating over the largest of them."""
    from scipy.interpolate import CubicSpline

    w = np.concatenate([np.arange(0, 10, 0.02), np.linspace(10, _WIDEST, 81)])[:, None]
    z = w / 2 + np.linspace(-9, 9, 241)
    below = special.log_ndtr(z)
    with np.errstate(divide="ignore"):
        some_further = -np.expm1((groups - 1) * np.log1p(-np.exp(special.log_ndtr(z - w) - below)))
    density = groups * np.exp((groups - 1) * below - z * z / 2) / math.sqrt(2 * math.pi)
    return CubicSpline(w[:, 0], np.log(np.trapezoid(density * some_further, z)))
