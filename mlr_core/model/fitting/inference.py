"""Estimates, intervals and tests of linear combinations of the coefficients.

With b the slopes, C a matrix of combinations and L a square root of b's covariance, the estimates are Cb and their
standard errors are the lengths of the rows of CL. Wald's statistic is (Cb)ᵀ(CLLᵀCᵀ)⁻¹Cb, and F is that over the number
of combinations.
"""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg
from scipy.linalg import lapack

from mlr_core.base import text
from mlr_core.base.values import Flags, Floats
from mlr_core.data.preparing import Design, DesignColumn
from mlr_core.model.fitting.covariance import CLUSTERS_PER_COLUMN, Covariance
from mlr_core.model.fitting.distributions import f_log_p, t_p_value, t_quantile
from mlr_core.model.fitting.factor import packed_r
from mlr_core.model.fitting.solution import Solution
from mlr_core.model.fitting.terms import Candidates

# With fewer, a robust test of several columns at once rejects a true null far too often.
_ROWS_PER_LEVEL = 15
_SINGULAR_TOLERANCE = 1e-7
UNSUPPORTED_SHARE = 1e-6
"""An estimate gets no robust error if more than this share of it lies along unsupported directions."""
FLAT_REASON = "it rests on rows that nearly all have the same outcome, so its error would mean nothing"
_TOO_FEW_REASON = "it rests on too few rows or clusters"


Combination = Callable[[Floats], Floats]
"""A linear map of the slopes, along axis 0. A function rather than a matrix, so that picking some costs nothing."""


class FTest(NamedTuple):
    """An F statistic with its numerator's degrees of freedom. `f` is NaN where there is no test."""

    df: int
    f: float
    withheld: str = ""
    """Why a robust test is not given."""


class Estimates(NamedTuple):
    """Estimates of linear combinations with their errors and intervals, on the scale that was fitted.

    Each array has one entry for each combination, and NaN where a figure does not exist.
    """

    estimate: Floats
    se: Floats
    t: Floats
    low: Floats
    high: Floats
    df: float
    withheld: Flags
    """True where robust errors cannot measure the uncertainty: see `Covariance.why_unsupported`."""
    estimable: Flags
    """False where it needs a row of a kind that the data lacks, such as an empty cell of an interaction."""

    @property
    def p(self) -> Floats:
        return t_p_value(self.t, self.df)

    @classmethod
    def joined(cls, pieces: "list[Estimates]") -> "Estimates":
        """The estimates of several pieces of rows, end to end."""
        arrays = (name for name in cls._fields if name != "df")
        joined: dict[str, Any] = {name: np.concatenate([getattr(piece, name) for piece in pieces]) for name in arrays}
        return cls(df=pieces[0].df, **joined)


def estimate(
    combine: Combination,
    offset: Floats | float,
    solution: Solution,
    covariance: Covariance,
    confidence: float,
    lengths: Combination | None = None,
) -> Estimates:
    """Estimate `combine(slopes) + offset`. Every interval and t test of a coefficient, mean or contrast comes from
    here.

    `lengths(root)` gives the lengths of the rows of `combine(root)`, where there is a quicker way to them.
    """
    if lengths is None:
        lengths = partial(_lengths_of, combine)
    with np.errstate(all="ignore"):
        value = combine(solution.slopes) + offset
        withheld = np.broadcast_to(_is_unsupported(lengths, solution, covariance), len(value))
        se = np.where(withheld | solution.exact, np.nan, lengths(covariance.root))
    # `with_errors` fills in t, low and high.
    unfinished = Estimates(value, se, se, se, se, covariance.df, withheld, np.ones(len(se), bool))
    return with_errors(unfinished, se, confidence)


def with_errors(estimates: Estimates, se: Floats, confidence: float) -> Estimates:
    """The same estimates with these standard errors, and the t statistics and intervals that follow."""
    with np.errstate(all="ignore"):
        value = estimates.estimate
        margin = se * t_quantile(confidence, estimates.df)
        return estimates._replace(se=se, t=value / se, low=value - margin, high=value + margin)


def at_the_limit(estimates: Estimates, combine: Combination, solution: Solution) -> Estimates:
    """Put ±∞ in place of the estimates that run away under separation, and NaN for those that it leaves open."""
    runaway = solution.runaway
    undetermined = solution.undetermined
    if runaway is None or undetermined is None:
        return estimates
    is_open = _lengths_of(combine, undetermined) > UNSUPPORTED_SHARE * _lengths_of(combine, solution.r_inverse)
    drift = combine(runaway)
    limits = np.where(
        np.abs(drift) > UNSUPPORTED_SHARE * _lengths_of(combine, np.diag(runaway)), np.copysign(np.inf, drift), np.nan
    )
    return estimates._replace(estimate=np.where(is_open, limits, estimates.estimate))


def wald(combine: Combination, offset: Floats | float, solution: Solution, covariance: Covariance) -> FTest:
    """The joint test that all of `combine(slopes) + offset` are zero. The combinations must be independent."""
    values = combine(solution.slopes) + offset
    if solution.exact or not len(values):
        return FTest(len(values), math.nan)
    if _is_unsupported(partial(_lengths_of, combine), solution, covariance).any():
        return FTest(len(values), math.nan, covariance.why_unsupported)
    statistic = _chi_square(values, combine(covariance.root), covariance.robust)
    return FTest(len(values), statistic / len(values), "" if math.isfinite(statistic) else _TOO_FEW_REASON)


def _is_unsupported(lengths: Combination, solution: Solution, covariance: Covariance) -> Flags | np.bool_:
    """Whether each combination depends on a direction that one row or cluster decides alone."""
    if covariance.unsupported is None or solution.exact:
        return np.False_
    return lengths(covariance.unsupported) > UNSUPPORTED_SHARE * lengths(solution.r_inverse)


def _lengths_of(combine: Combination, root: Floats) -> Floats:
    return _row_lengths(combine(root))


def _row_lengths(rows: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)))


def term_test(name: str, solution: Solution, covariance: Covariance, candidates: Candidates, design: Design) -> FTest:
    """The Type II test of a term: after all others, ignoring the interactions that contain it."""
    relatives = [other for other in solution.asked if name in candidates[other].contains]
    test = drop_test([*relatives, name], solution, covariance)
    if relatives:
        relatives_test = drop_test(relatives, solution, covariance)
        df = test.df - relatives_test.df
        statistic = test.f * test.df
        if relatives_test.df:
            statistic -= relatives_test.f * relatives_test.df
        test = FTest(df, max(statistic, 0.0) / df, test.withheld) if df else FTest(0, math.nan)
    if not test.withheld and solution.flat[solution.places[name]].any():
        return FTest(test.df, math.nan, FLAT_REASON)
    columns = [solution.columns[place] for place in solution.places[name]]
    return _withheld_if_unreliable(test, columns, solution, covariance, design)


def overall_test(solution: Solution, covariance: Covariance, design: Design) -> FTest:
    """The F test of whether the terms together explain anything. In a logistic model it compares likelihoods."""
    columns = solution.columns[1:] if solution.intercept else solution.columns
    if covariance.robust or solution.exact or not columns:
        test = drop_test(solution.asked, solution, covariance)
        return _withheld_if_unreliable(test, columns, solution, covariance, design)
    return FTest(len(columns), solution.explained / len(columns) / solution.dispersion)


def _withheld_if_unreliable(
    test: FTest, columns: Sequence[DesignColumn], solution: Solution, covariance: Covariance, design: Design
) -> FTest:
    reason = "" if solution.exact else why_withheld(columns, test.df, covariance, design)
    return FTest(test.df, math.nan, reason) if reason else test


def why_withheld(columns: Sequence[DesignColumn], df: int, covariance: Covariance, design: Design) -> str:
    """Why a robust test of these columns together would be unreliable; '' if it can be given."""
    if not covariance.robust or df < 2:
        return ""
    crossings = (tuple(part for part, level in column.parts if level is not None) for column in columns)
    for variables in filter(None, dict.fromkeys(crossings)):
        codings = [design.coding_of[variable] for variable in variables]
        rows = sum(codings[0].counts)
        # For an interaction, this is the size that its rarest cell would have if the categories were unrelated.
        fewest = round(rows * math.prod(min(coding.counts) / rows for coding in codings))
        cells = math.prod(len(coding.levels) for coding in codings)
        if fewest < max(_ROWS_PER_LEVEL, 2 * (cells - 1)):
            name = text.quoted(":".join(variable.name for variable in variables))
            qualifier = "about" if len(codings) > 1 else "only"
            return f"the rarest level of {name} has {qualifier} {text.count(fewest, 'row')}"
    if covariance.kind == "cluster" and covariance.clusters < CLUSTERS_PER_COLUMN * df:
        return f"{covariance.clusters} clusters are too few to test {df} columns at once"
    return ""


def drop_test(terms: Collection[str], solution: Solution, covariance: Covariance) -> FTest:
    """The Wald test of dropping some terms."""
    places = [place for term in terms for place in solution.places.get(term, ())]
    # A left-out column of a term that stays would step in, so what it can stand in for is not tested.
    stand_ins = [
        alias.weights[places] for alias in solution.aliases if alias.term not in terms and alias.term in solution.places
    ]
    if stand_ins and np.any(stand_ins):
        norms = solution.column_lengths[places]
        spans = np.array([weights for weights in stand_ins if weights.any()]) * norms
        contrasts = (
            linalg.null_space(spans / np.linalg.norm(spans, axis=1)[:, None], rcond=_SINGULAR_TOLERANCE).T * norms
        )
        return wald(lambda slopes: contrasts @ slopes[places], 0.0, solution, covariance)
    if 2 * len(places) > len(solution.columns) and not (covariance.robust or solution.exact or covariance.separated):
        # Most of the columns go, so it is quicker to refit the others and see what is lost.
        others = np.column_stack([np.delete(solution.r, places, axis=1), solution.qty])
        extra_rss = packed_r(others)[-1, -1] ** 2
        return FTest(len(places), extra_rss / len(places) / solution.dispersion)
    return wald(lambda slopes: slopes[places], 0.0, solution, covariance)


def _chi_square(values: Floats, root: Floats, robust: bool) -> float:
    """Wald's statistic for values whose covariance has this square root; NaN if that is singular."""
    errors = _row_lengths(root)
    if not errors.all():
        return math.nan
    if len(values) == 1:
        return float((values[0] / errors[0]) ** 2)
    triangle = packed_r((root / errors[:, None]).T)
    if robust and np.abs(np.diag(triangle)).min() < _SINGULAR_TOLERANCE:
        return math.nan
    whitened = lapack.dtrtrs(triangle, values / errors, trans=1)[0]
    return float(whitened @ whitened)


def tests_table(tests: dict[str, FTest], df_residual: float | Floats) -> pd.DataFrame:
    """The tests as a table by term, with the columns df, f, p, log_p and withheld."""
    df = np.array([test.df for test in tests.values()], dtype=int)
    f = np.array([test.f for test in tests.values()], dtype=float)
    log_p = f_log_p(f, df, df_residual)
    withheld = [test.withheld for test in tests.values()]
    columns = {"df": df, "f": f, "p": np.exp(log_p), "log_p": log_p, "withheld": withheld}
    return pd.DataFrame(columns, index=pd.Index(list(tests), name="term", dtype=str))
