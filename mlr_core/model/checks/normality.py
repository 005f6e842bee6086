"""Normality: how straight is the Q-Q plot of the residuals?

Up to 5,000 rows the test is Shapiro and Wilk's, by Royston's approximation. Above that it is Jarque and Bera's, from
the skewness and the kurtosis.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy import special

from mlr_core.base import text
from mlr_core.base.values import Floats
from mlr_core.model.checks.result import Check, Sizes, Test, passed

CROOKEDNESS = Sizes(slight=0.01, plain=0.04, glaring=0.2)
"""The sizes of 1 − r², where r is the correlation in the Q-Q plot."""
SHAPIRO_ROWS = 5000
_ROWS_FOR_SAFE_TESTS = 100
_SHAPIRO = Test("shapiro_wilk", "Shapiro–Wilk", "W")

# Royston (1995), Applied Statistics algorithm R94: polynomials, lowest power first.
_END_WEIGHTS = (
    (0, 0.221157, -0.147981, -2.07119, 4.434685, -2.706056),
    (0, 0.042981, -0.293762, -1.752461, 5.682633, -3.582633),
)
_SMALL_MEAN = (0.544, -0.39978, 0.025054, -6.714e-4)
_SMALL_LOG_SD = (1.3822, -0.77857, 0.062767, -0.0020322)
_LARGE_MEAN = (-1.5861, -0.31082, -0.083751, 0.0038915)
_LARGE_LOG_SD = (-0.4803, -0.082676, 0.0030302)


def normal_scores(n: int) -> Floats:
    """Where each of n sorted normal values is expected, by Blom's rule."""
    return np.asarray(special.ndtri((np.arange(1, n + 1) - 0.375) / (n + 0.25)))


def check(residuals: Floats) -> Check:
    """Judge how far the residuals are from normal, and say how much that matters at this number of rows."""
    n = len(residuals)
    spread = float(residuals.std())
    if n < 3 or spread <= 1e-12 * np.abs(residuals).max():
        return Check("normality", "unknown", "The residuals take too few values to have a shape.")
    ordered = np.sort(residuals - residuals.mean()) / spread
    squares = ordered * ordered
    skew = float(squares @ ordered) / n
    kurtosis = float(squares @ squares) / n - 3
    if n <= SHAPIRO_ROWS:
        test = shapiro_wilk(ordered)
        straightness = test.statistic
    else:
        statistic = n * (skew**2 / 6 + kurtosis**2 / 24)
        test = Test("jarque_bera", "Jarque–Bera", "χ²(2)", statistic, float(special.chdtrc(2, statistic)))
        scores = normal_scores(n)
        straightness = float((scores @ ordered) ** 2 / (scores @ scores)) / n
    verdict = CROOKEDNESS.grade(1 - straightness, test.p)
    if verdict == "ok":
        return Check("normality", "ok", passed("The residuals are close to normal", n, test.p, test.name), (test,))
    if n >= _ROWS_FOR_SAFE_TESTS:
        harm = f"with {n:,} rows that does little harm to p-values, but the classical prediction interval relies on it"
    else:
        harm = f"with only {n} rows, p-values and intervals are no more than rough guides"
    return Check("normality", verdict, f"The residuals {_shape(skew, kurtosis)}; {harm}.", (test,))


def _shape(skew: float, kurtosis: float) -> str:
    """How the residuals depart from normal, in words."""
    if abs(skew) >= 0.5 and kurtosis < 10 * skew**2:
        return f"have a long tail of {'high' if skew > 0 else 'low'} values (skewness {text.fixed(skew, 1)})"
    if abs(kurtosis) >= 0.5:
        tails = "heavier" if kurtosis > 0 else "lighter"
        return f"have {tails} tails than a normal curve (excess kurtosis {text.fixed(kurtosis, 1)})"
    return "do not follow a normal curve"


def shapiro_wilk(ordered: Floats) -> Test:
    """The Shapiro–Wilk test of 3 to 5,000 sorted values.

    SciPy has it too, but importing scipy.stats takes longer than a whole fit.
    """
    n = len(ordered)
    scores = normal_scores(len(ordered))
    weights = scores / np.linalg.norm(scores)
    if n > 3:
        ends = 2 if n > 5 else 1
        outer = weights[: -ends - 1 : -1] + [polyval(n**-0.5, polynomial) for polynomial in _END_WEIGHTS[:ends]]
        inner = scores[ends:-ends] * math.sqrt(1 - 2 * outer @ outer) / np.linalg.norm(scores[ends:-ends])
        weights = np.concatenate([-outer, inner, outer[::-1]])
    w = min(float((weights @ ordered) ** 2 / (n * ordered.var())), 1 - 1e-16)
    return replace(_SHAPIRO, statistic=w, p=_shapiro_p(w, n))


def _shapiro_p(w: float, n: int) -> float:
    """The p-value of W: exact for three values, and otherwise from a transform of W that is nearly normal."""
    if n == 3:
        return max(0.0, 6 / math.pi * math.asin(math.sqrt(w)) - 2)
    value = math.log1p(-w)
    if n > 11:
        mean = polyval(math.log(n), _LARGE_MEAN)
        log_sd = polyval(math.log(n), _LARGE_LOG_SD)
    else:
        gamma = 0.459 * n - 2.273
        if not value < gamma:
            return 0.0
        value = -math.log(gamma - value)
        mean = polyval(n, _SMALL_MEAN)
        log_sd = polyval(n, _SMALL_LOG_SD)
    return float(special.ndtr((mean - value) / math.exp(log_sd)))
