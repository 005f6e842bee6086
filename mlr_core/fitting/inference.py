"""Tests of whole terms, and variance inflation."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.linalg import lapack

from mlr_core import text
from mlr_core.fitting.covariance import Covariance
from mlr_core.fitting.solution import Solution
from mlr_core.fitting.terms import Candidates
from mlr_core.preparing import Column, Design
from mlr_core.preparing.values import Floats

# With fewer, a robust test of several columns at once rejects a true null far too often.
_ROWS_PER_LEVEL = 15
_CLUSTERS_PER_COLUMN = 10
SINGULAR = 1e-7


class FTest(NamedTuple):
    df: int
    f: float
    withheld: str = ""
    """Why a robust test is not given."""


def term_test(name: str, solution: Solution, covariance: Covariance, candidates: Candidates, design: Design) -> FTest:
    """Type II: the term after all others, ignoring the interactions that contain it."""
    relatives = [other for other in solution.asked if name in candidates[other].contains]
    statistic, df = _wald([*relatives, name], solution, covariance)
    if relatives:
        their_statistic, their_df = _wald(relatives, solution, covariance)
        statistic, df = max(statistic - their_statistic, 0.0), df - their_df
    if solution.exact or not df:
        return FTest(df, math.nan)
    columns = [solution.columns[place] for place in solution.places[name]]
    if reason := why_withheld(columns, df, covariance, design):
        return FTest(df, math.nan, reason)
    return FTest(df, statistic / df, "" if math.isfinite(statistic) else "it rests on too few rows or clusters")


def overall_test(solution: Solution, covariance: Covariance, design: Design) -> FTest:
    """Whether the terms together explain anything."""
    columns = solution.columns[solution.intercept :]
    if solution.exact or not columns:
        return FTest(len(columns), math.nan)
    if not covariance.robust:
        return FTest(len(columns), solution.explained / len(columns) / (solution.rss / solution.df_residual))
    if reason := why_withheld(columns, len(columns), covariance, design):
        return FTest(len(columns), math.nan, reason)
    return FTest(len(columns), _wald(solution.asked, solution, covariance)[0] / len(columns))


def why_withheld(columns: Sequence[Column], df: int, covariance: Covariance, design: Design) -> str:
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
    if covariance.kind == "cluster" and covariance.df + 1 < _CLUSTERS_PER_COLUMN * df:
        return f"{covariance.df + 1} clusters are too few to test {df} columns at once"
    return ""


def _wald(terms: Collection[str], solution: Solution, covariance: Covariance) -> tuple[float, int]:
    """The χ² statistic and degrees of freedom of dropping some terms."""
    places = [place for term in terms for place in solution.places.get(term, ())]
    estimate, root = solution.slopes[places], covariance.root[places]
    # A left-out column of a term that stays would step in, so what it can stand in for is not tested.
    stand_ins = [
        alias.weights[places] for alias in solution.aliases if alias.term not in terms and alias.term in solution.places
    ]
    if stand_ins and np.any(stand_ins):
        norms = solution.norms[places]
        spans = np.array([each for each in stand_ins if each.any()]) * norms
        contrasts = linalg.null_space(spans / np.linalg.norm(spans, axis=1)[:, None], rcond=SINGULAR).T * norms
        estimate, root = contrasts @ estimate, contrasts @ root
    if not len(estimate):
        return 0.0, 0
    sizes = np.linalg.norm(root, axis=1)
    if not sizes.all():
        return math.nan, len(estimate)
    if len(estimate) == 1:
        return float((estimate[0] / sizes[0]) ** 2), 1
    triangle = _packed_r((root / sizes[:, None]).T)
    if covariance.robust and np.abs(np.diag(triangle)).min() < SINGULAR:
        return math.nan, len(estimate)
    whitened = lapack.dtrtrs(triangle, estimate / sizes, trans=1)[0]
    return float(whitened @ whitened), len(estimate)


def gvif(name: str, solution: Solution) -> float:
    """Fox and Monette's generalised VIF; for one column, the usual VIF. Uncentred without an intercept."""
    places = solution.places[name]
    spread, precision = solution.r[solution.intercept :, places], solution.r_inverse[places].T
    return max(1.0, math.exp(min(_log_volume(spread) + _log_volume(precision), 700)))


def vif_per_column(name: str, solution: Solution) -> float:
    """GVIF^(1/df), which reads like the VIF of a single column."""
    return float(gvif(name, solution) ** (1 / len(solution.places[name])))


def _log_volume(columns: Floats) -> float:
    """log det(AᵀA)."""
    if columns.shape[1] == 1:
        return math.log(columns[:, 0] @ columns[:, 0])
    return 2 * float(np.log(np.abs(np.diag(_packed_r(columns)))).sum())


def _packed_r(tall: Floats) -> Floats:
    """R of a QR, with scraps below the diagonal. NumPy's wrapper costs more than a term's few columns do."""
    return np.asarray(lapack.dgeqrf(tall)[0][: tall.shape[1]])
