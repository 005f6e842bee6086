"""Linearity: would a curve in the fitted values, or in one predictor, explain what the model leaves over?

Two sets of columns are added to the model on trial, each with an F test: the square and cube of the fitted values
(Ramsey's RESET), and the next power of the one predictor that bends most. Where rows are replicated, the test of lack
of fit against pure error is reported too.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from mlr_core.base import text
from mlr_core.base.values import Floats, Positions
from mlr_core.data.preparing.encoding import coded_values
from mlr_core.model.checks.result import SEVERITY, Check, Sizes, Test, Verdict, passed
from mlr_core.model.fitting import FittedRows
from mlr_core.model.fitting.auxiliary import Bend, Projections, unexplained_parts

SHARES = Sizes(slight=0.01, plain=0.05, glaring=0.25)
"""The sizes of the share of the residual sum of squares that a curve would explain."""
FEWEST_PURE_ERROR_DF = 2
"""On one degree of freedom, pure error is the gap between two rows, and no yardstick."""
_MIN_NEW_SHARE = 1e-7


class CurveTest(NamedTuple):
    """The test of adding some columns to the model."""

    df: int = 0
    f: float = math.nan
    p: float = math.nan
    share: float = 0.0
    cautious_p: float = math.nan
    """The larger of p and its HC3 counterpart, so that neither a cone nor one stray row passes for a curve."""


def fitted_powers(rows: FittedRows) -> Floats:
    """RESET's columns, weighted: the fitted values squared and cubed."""
    fitted = rows.shifted_fitted()
    fitted /= np.abs(fitted).max() or 1
    square = fitted * fitted if rows.root_weights is None else fitted * fitted * rows.root_weights
    return np.array([square, square * fitted]).T


def check(rows: FittedRows, projections: Projections, powers: Floats, projected: Floats) -> Check:
    """Judge RESET and the strongest bend. `powers` are the `fitted_powers`, and `projected` is Qᵀ times them."""
    if not rows.column_space.has_terms:
        return Check("linearity", "unknown", "The model has no terms, so there is no line whose shape could be wrong.")
    bend, tried = _strongest_bend(projections)
    overall, single = _test_curves(rows, projections, powers, projected, bend)
    tests = [Test("reset", "RESET", "F", overall.f, overall.p)]
    verdicts = [SHARES.grade(overall.share, 2 * overall.cautious_p)]
    if bend is not None:
        name = f"Bend in {text.quoted(bend.term)}"
        if tried > 1:
            name += f", the strongest of {tried} (Bonferroni)"
        tests.append(Test("bend", name, "F", single.f, min(single.p * tried, 1.0)))
        verdicts.append(SHARES.grade(single.share, 2 * tried * single.cautious_p))
    against_pure_error = lack_of_fit(rows)
    if against_pure_error is not None:
        tests.append(against_pure_error)
    verdict = max(verdicts, key=SEVERITY.__getitem__)
    if not overall.df and not single.df:
        return _without_room_to_bend(rows, tuple(tests))
    if verdict == "ok":
        message = passed("The residuals show no curve to speak of", rows.n, overall.p, "RESET")
        return Check("linearity", "ok", message, tuple(tests))
    terms = (bend.term,) if bend is not None and verdicts[1] != "ok" else ()
    if terms and verdicts[1] == verdict and single.share >= overall.share / 2:
        message = _curve_message(f"The effect of {text.quoted(terms[0])} bends", single.share, verdict)
    else:
        message = _curve_message("The residuals curve along the fitted values", overall.share, verdict)
    return Check("linearity", verdict, message, tuple(tests), terms)


def _strongest_bend(projections: Projections) -> tuple[Bend | None, int]:
    """The power that would explain most, and how many there were to choose from."""
    unexplained_squares = projections.power_squares - np.square(projections.powers).sum(axis=0)
    usable = np.flatnonzero(unexplained_squares > _MIN_NEW_SHARE * projections.power_squares)
    if not len(usable):
        return None, 0
    explained = projections.power_residuals[usable] ** 2 / unexplained_squares[usable]
    return projections.bends[usable[np.argmax(explained)]], len(usable)


def _test_curves(
    rows: FittedRows, projections: Projections, powers: Floats, projected: Floats, bend: Bend | None
) -> tuple[CurveTest, CurveTest]:
    """Test RESET's columns, and the bend's. One pass takes out of both what the model's own columns hold."""
    bends = [] if bend is None else [bend]
    places = [projections.bends.index(tried) for tried in bends]
    unexplained = unexplained_parts(rows, projections, powers, projected, bends)
    overall = _test_columns(rows, unexplained[:, :2], np.einsum("ij,ij->j", powers, powers), projections.leverage)
    single = _test_columns(rows, unexplained[:, 2:], projections.power_squares[places], projections.leverage)
    return overall, single


def _test_columns(rows: FittedRows, columns: Floats, full_squares: Floats, leverage: Floats) -> CurveTest:
    """Test the addition of `columns`, from which the model's own columns have been taken out.

    `full_squares` are their sums of squares before that.
    """
    directions: list[Floats] = []
    for column, full in zip(columns.T, full_squares, strict=True):
        rest = column - sum((direction @ column) * direction for direction in directions)
        length = math.sqrt(rest @ rest)
        if length > _MIN_NEW_SHARE * math.sqrt(full):
            directions.append(rest / length)
    df = len(directions)
    df_residual = rows.df_residual - len(directions)
    if not df or df_residual < 1:
        return CurveTest()
    basis = np.array(directions)
    coordinates = basis @ rows.weighted_residuals
    residuals = rows.weighted_residuals - coordinates @ basis
    explained = float(coordinates @ coordinates)
    # A curve may fit exactly, and then only rounding is left to compare it with.
    rounding = 1e-24 * explained
    f = explained / df / (max(float(residuals @ residuals), rounding) / df_residual)
    # These are the HC3 scores of the added columns.
    basis *= residuals / np.maximum(1 - leverage - np.einsum("ij,ij->j", basis, basis), 1e-6)
    robust_f = coordinates @ np.linalg.lstsq(basis @ basis.T + rounding * np.eye(df), coordinates)[0] / df
    p, cautious_p = special.fdtrc(df, df_residual, [f, min(f, robust_f)]).tolist()
    return CurveTest(df, f, p, min(explained / rows.rss, 1.0), cautious_p)


def _without_room_to_bend(rows: FittedRows, tests: tuple[Test, ...]) -> Check:
    """The verdict where no power of a predictor, or of the fitted value, is new to the model."""
    if all(column.is_dummy for column in rows.column_space.columns):
        return Check("linearity", "ok", "Every group has a mean of its own, so there is no line to bend.", tests)
    return Check("linearity", "unknown", "The predictors take too few distinct values for a curve to show.", tests)


def _curve_message(finding: str, share: float, verdict: Verdict) -> str:
    harm = "are" if verdict == "fail" else "may be"
    return (
        f"{finding} (a curve would explain {text.percent(share)} of what the model leaves over), "
        f"so slopes and predictions {harm} too high in some ranges and too low in others."
    )


def lack_of_fit(rows: FittedRows) -> Test | None:
    """Do rows with the same settings agree better with each other than with the model?

    None with too few replicates, or where the model already has a coefficient for every setting.
    """
    settings = _settings(rows)
    distinct = int(settings.max()) + 1
    df = distinct - len(rows.column_space.columns)
    df_pure = rows.n - distinct
    if df < 1 or df_pure < FEWEST_PURE_ERROR_DF:
        return None
    weights = np.ones(rows.n) if rows.root_weights is None else rows.root_weights**2
    means = np.bincount(settings, weights * rows.residuals) / np.bincount(settings, weights)
    pure_error = float(weights @ (rows.residuals - means[settings]) ** 2)
    if pure_error <= 1e-20 * rows.rss:  # the replicates are copies
        return None
    f = max(rows.rss - pure_error, 0) / df / (pure_error / df_pure)
    return Test("lack_of_fit", "Lack of fit", f"F({df}, {df_pure})", f, float(special.fdtrc(df, df_pure, f)))


def _settings(rows: FittedRows) -> Positions:
    """Each row's number among the distinct values of the model's variables, told apart by a 64-bit hash."""
    design = rows.design
    key = np.zeros(rows.n, dtype=np.uint64)
    variables = dict.fromkeys(part.base for column in rows.column_space.columns for part, _ in column.parts)
    codings = [design.coding_of[variable] for variable in variables]
    for coding in sorted(codings, key=lambda coding: bool(coding.levels)):
        bits = (coded_values(design, coding, rows.block, rows.at) + 0.0).view(np.uint64)  # −0 is 0
        key = pd.util.hash_array(key + bits)
        if np.diff(np.sort(key)).all():  # measured values settle it within a column or two
            return np.arange(len(key))
    return pd.factorize(key)[0]
