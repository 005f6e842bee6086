"""Estimates, intervals and tests of linear combinations of the coefficients."""

import math
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from mlr_core.base import text
from mlr_core.base.values import Flags, Floats
from mlr_core.data.preparing import Design, DesignColumn
from mlr_core.model.fitting.covariance import CLUSTERS_PER_COLUMN, Covariance
from mlr_core.model.fitting.distributions import t_p_value, t_quantile
from mlr_core.model.fitting.factor import packed_r
from mlr_core.model.fitting.solution import Solution
from mlr_core.model.fitting.terms import Candidates

# With fewer, a robust test of several columns at once rejects a true null far too often.
_ROWS_PER_LEVEL = 15
SINGULAR = 1e-7
UNSUPPORTED_SHARE = 1e-6
_TOO_FEW = "it rests on too few rows or clusters"


Combination = Callable[[Floats], Floats]
"""A linear map of the slopes, along axis 0. A function rather than a matrix, so that picking some costs nothing."""


class FTest(NamedTuple):
    df: int
    f: float
    withheld: str = ""
    """Why a robust test is not given."""


class Estimates(NamedTuple):
    """One entry for each linear combination, on the scale that was fitted. NaN where a figure does not exist."""

    estimate: Floats
    se: Floats
    t: Floats
    low: Floats
    high: Floats
    df: int
    withheld: Flags
    """Robust errors say nothing of it: see `Covariance.why_unsupported`."""
    estimable: Flags
    """False where it needs a row of a kind that the data lacks, such as an empty cell of an interaction."""

    @property
    def p(self) -> Floats:
        return t_p_value(self.t, self.df)

    @classmethod
    def joined(cls, pieces: "list[Estimates]") -> "Estimates":
        """The estimates of several pieces of rows, end to end."""
        arrays = (name for name in cls._fields if name != "df")
        joined: dict[str, Any] = {name: np.concatenate([getattr(each, name) for each in pieces]) for name in arrays}
        return cls(df=pieces[0].df, **joined)


def estimate(
    combine: Combination,
    offset: Floats | float,
    solution: Solution,
    covariance: Covariance,
    confidence: float,
    lengths: Combination | None = None,
) -> Estimates:
    """Of `combine(slopes) + offset`. Every interval and t test of a coefficient, mean or contrast comes from here.

    `lengths(root)` gives those of the rows of `combine(root)`, where there is a quicker way to them.
    """
    lengths = lengths or partial(_lengths_of, combine)
    with np.errstate(all="ignore"):
        value = combine(solution.slopes) + offset
        withheld = np.broadcast_to(_unsupported(lengths, solution, covariance), len(value))
        se = np.where(withheld | solution.exact, np.nan, lengths(covariance.root))
    found = Estimates(value, se, se, se, se, covariance.df, withheld, np.ones(len(se), bool))
    return with_errors(found, se, confidence)


def with_errors(found: Estimates, se: Floats, confidence: float) -> Estimates:
    """With the test and interval that these standard errors give."""
    with np.errstate(all="ignore"):
        value = found.estimate
        margin = se * t_quantile(confidence, found.df)
        return found._replace(se=se, t=value / se, low=value - margin, high=value + margin)


def wald(combine: Combination, offset: Floats | float, solution: Solution, covariance: Covariance) -> FTest:
    """The joint test that all of `combine(slopes) + offset` are zero. The combinations must be independent."""
    values = combine(solution.slopes) + offset
    if solution.exact or not len(values):
        return FTest(len(values), math.nan)
    if _unsupported(partial(_lengths_of, combine), solution, covariance).any():
        return FTest(len(values), math.nan, covariance.why_unsupported)
    statistic = _chi_square(values, combine(covariance.root), covariance.robust)
    return FTest(len(values), statistic / len(values), "" if math.isfinite(statistic) else _TOO_FEW)


def _unsupported(lengths: Combination, solution: Solution, covariance: Covariance) -> Flags | np.bool_:
    if covariance.unsupported is None or solution.exact:
        return np.False_
    return lengths(covariance.unsupported) > UNSUPPORTED_SHARE * lengths(solution.r_inverse)


def _lengths_of(combine: Combination, root: Floats) -> Floats:
    return _lengths(combine(root))


def _lengths(rows: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)))


def term_test(name: str, solution: Solution, covariance: Covariance, candidates: Candidates, design: Design) -> FTest:
    """Type II: the term after all others, ignoring the interactions that contain it."""
    relatives = [other for other in solution.asked if name in candidates[other].contains]
    test = drop_test([*relatives, name], solution, covariance)
    if relatives:
        theirs = drop_test(relatives, solution, covariance)
        df = test.df - theirs.df
        statistic = test.f * test.df - (theirs.f * theirs.df if theirs.df else 0)
        test = FTest(df, max(statistic, 0.0) / df, test.withheld) if df else FTest(0, math.nan)
    columns = [solution.columns[place] for place in solution.places[name]]
    return _guarded(test, columns, solution, covariance, design)


def overall_test(solution: Solution, covariance: Covariance, design: Design) -> FTest:
    """Whether the terms together explain anything."""
    columns = solution.columns[solution.intercept :]
    if covariance.robust or solution.exact or not columns:
        return _guarded(drop_test(solution.asked, solution, covariance), columns, solution, covariance, design)
    return FTest(len(columns), solution.explained / len(columns) / (solution.rss / solution.df_residual))


def _guarded(
    test: FTest, columns: Sequence[DesignColumn], solution: Solution, covariance: Covariance, design: Design
) -> FTest:
    reason = "" if solution.exact else why_withheld(columns, test.df, covariance, design)
    return FTest(test.df, math.nan, reason) if reason else test


def why_withheld(columns: Sequence[DesignColumn], df: int, covariance: Covariance, design: Design) -> str:
    if not covariance.robust or df < 2:
        return ""
    crossings = (tuple(part for part, level in column.parts if level is not None) for column in columns)
    for variables in filter(None, dict.fromkeys(crossings)):
        codings = [design.coding_of[variable] for variable in variables]
        rows = sum(codings[0].counts)
        # For an interaction of categories, its rarest cell if they were unrelated.
        fewest = round(rows * math.prod(min(coding.counts) / rows for coding in codings))
        if fewest < max(_ROWS_PER_LEVEL, 2 * (math.prod(len(coding.levels) for coding in codings) - 1)):
            name = text.quoted(":".join(variable.name for variable in variables))
            return (
                f"the rarest level of {name} has {'about' if len(codings) > 1 else 'only'} {text.count(fewest, 'row')}"
            )
    if covariance.kind == "cluster" and covariance.df + 1 < CLUSTERS_PER_COLUMN * df:
        return f"{covariance.df + 1} clusters are too few to test {df} columns at once"
    return ""


def drop_test(terms: Collection[str], solution: Solution, covariance: Covariance) -> FTest:
    """The Wald test of dropping some terms."""
    places = [place for term in terms for place in solution.places.get(term, ())]
    # A left-out column of a term that stays would step in, so what it can stand in for is not tested.
    stand_ins = [
        alias.weights[places] for alias in solution.aliases if alias.term not in terms and alias.term in solution.places
    ]
    if stand_ins and np.any(stand_ins):
        norms = solution.norms[places]
        spans = np.array([each for each in stand_ins if each.any()]) * norms
        contrasts = linalg.null_space(spans / np.linalg.norm(spans, axis=1)[:, None], rcond=SINGULAR).T * norms
        return wald(lambda slopes: contrasts @ slopes[places], 0.0, solution, covariance)
    if 2 * len(places) > len(solution.columns) and not (covariance.robust or solution.exact):
        # Most of the columns go, so it is quicker to refit the others and see what is lost.
        others = np.column_stack([np.delete(solution.r, places, axis=1), solution.qty])
        return FTest(len(places), packed_r(others)[-1, -1] ** 2 / len(places) / (solution.rss / solution.df_residual))
    return wald(lambda slopes: slopes[places], 0.0, solution, covariance)


def _chi_square(values: Floats, root: Floats, robust: bool) -> float:
    sizes = _lengths(root)
    if not sizes.all():
        return math.nan
    if len(values) == 1:
        return float((values[0] / sizes[0]) ** 2)
    triangle = packed_r((root / sizes[:, None]).T)
    if robust and np.abs(np.diag(triangle)).min() < SINGULAR:
        return math.nan
    whitened = lapack.dtrtrs(triangle, values / sizes, trans=1)[0]
    return float(whitened @ whitened)
