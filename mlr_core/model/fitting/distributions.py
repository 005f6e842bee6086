"""Tail areas and quantiles, without the second it takes to import scipy.stats."""

import numpy as np
import numpy.typing as npt
from scipy import special

from mlr_core.base.values import Floats

_SMALLEST_P = 1e-300


def t_quantile(confidence: float, df: float) -> float:
    """The multiple of a standard error on each side of an interval."""
    return -float(special.stdtrit(df, (1 - confidence) / 2))


def t_p_value(t: Floats, df: Floats | float) -> Floats:
    """The two-sided p-value of each t statistic."""
    return np.asarray(2 * special.stdtr(df, -np.abs(t)), dtype=float)


def f_log_p(f: npt.ArrayLike, df: npt.ArrayLike, df_residual: npt.ArrayLike) -> Floats:
    """The logarithm of an F test's p-value, which still ranks terms where p itself is too small for a float."""
    f, df, df_residual = (np.asarray(values, dtype=float) for values in (f, df, df_residual))
    with np.errstate(all="ignore"):
        if np.isinf(df_residual).any():
            return chi_square_log_p(f * df, df)
        p = special.fdtrc(df, df_residual, f)
        if not (p < _SMALLEST_P).any():
            return np.asarray(np.log(p), dtype=float)
        a = df_residual / 2
        b = df / 2
        ratio = df * f / df_residual
        # The incomplete beta function's leading term, which is close this far out.
        log_tail = -a * np.log1p(ratio) - b * np.log1p(1 / ratio) - np.log(a) - special.betaln(a, b)
        log_tail -= np.log1p(-(a + b) / (a + 1) / (1 + ratio))
        return np.asarray(np.where(p < _SMALLEST_P, log_tail, np.log(p)), dtype=float)


def chi_square_log_p(statistic: npt.ArrayLike, df: npt.ArrayLike) -> Floats:
    """The logarithm of a χ² test's p-value, which still ranks terms where p itself is too small for a float."""
    half = np.asarray(statistic, dtype=float) / 2
    shape = np.asarray(df, dtype=float) / 2
    with np.errstate(all="ignore"):
        p = special.gammaincc(shape, half)
        # The incomplete gamma function's leading term, which is close this far out.
        log_tail = (shape - 1) * np.log(half) - half - special.gammaln(shape) - np.log1p(-(shape - 1) / half)
        return np.asarray(np.where((p < _SMALLEST_P) & np.isfinite(half), log_tail, np.log(p)), dtype=float)
